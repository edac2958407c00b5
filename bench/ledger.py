"""Benchmarks in the store. A trial is recorded once, however often it is run."""

import time
from dataclasses import dataclass

from ..state.errors import InputError
from ..store.database import Database
from .records import Records, Setup, Trial


@dataclass(frozen=True)
class Ledger:
    database: Database

    def setups(self) -> list[Setup]:
        """The latest first."""
        rows = self.database.query("SELECT setup FROM benchmarks ORDER BY updated DESC")
        return [Setup.model_validate_json(text) for (text,) in rows]

    def save(self, setup: Setup) -> None:
        self.database.execute(
            "INSERT INTO benchmarks VALUES (?, ?, ?) "
            "ON CONFLICT (name) DO UPDATE SET updated = excluded.updated, setup = excluded.setup",
            *(setup.name, time.time(), setup.model_dump_json()),
        )

    def record(self, name: str, trial: Trial) -> None:
        self.database.execute(
            "INSERT INTO trials VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            *(name, trial.task, trial.sample, trial.arm, trial.model_dump_json()),
        )

    def trials_of(self, name: str, task: str, sample: int) -> dict[str, Trial]:
        rows = self.database.query(
            "SELECT arm, trial FROM trials WHERE benchmark = ? AND task = ? AND sample = ?", name, task, sample
        )
        return {arm: Trial.model_validate_json(text) for arm, text in rows}

    def records(self, name: str | None = None) -> Records:
        """By default, of the latest benchmark."""
        setups = self.setups()
        setup = next((setup for setup in setups if name in (None, setup.name)), None)
        if setup is None:
            known = f"the stored ones are {', '.join(setup.name for setup in setups[:10])}"
            raise InputError(
                f"There is no benchmark {name!r}; {known}."
                if setups
                else "No benchmark is stored yet; `sage bench run` starts one."
            )
        rows = self.database.query("SELECT trial FROM trials WHERE benchmark = ?", setup.name)
        trials = [Trial.model_validate_json(text) for (text,) in rows]
        return Records(setup=setup, trials=sorted(trials, key=lambda trial: (trial.task, trial.sample, trial.arm)))
