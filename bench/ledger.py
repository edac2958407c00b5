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
        sql = """INSERT INTO benchmarks VALUES (?, ?, ?)
            ON CONFLICT (name) DO UPDATE SET updated = excluded.updated, setup = excluded.setup"""
        self.database.execute(sql, setup.name, time.time(), setup.model_dump_json())

    def record(self, name: str, trial: Trial) -> None:
        sql = "INSERT INTO trials VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        self.database.execute(sql, name, trial.task, trial.sample, trial.arm, trial.model_dump_json())

    def trials_of(self, name: str, task: str, sample: int) -> dict[str, Trial]:
        sql = "SELECT arm, trial FROM trials WHERE benchmark = ? AND task = ? AND sample = ?"
        rows = self.database.query(sql, name, task, sample)
        return {arm: Trial.model_validate_json(text) for arm, text in rows}

    def misjudged(self) -> list[tuple[str, Trial]]:
        """The trials whose two verdicts differ, each with the name of its benchmark."""
        # By their text, as `record` writes it, because parsing every trial would slow `sage runs`.
        sql = "SELECT benchmark, trial FROM trials WHERE trial LIKE ? OR trial LIKE ?"
        rows = self.database.query(sql, '%"verified":true,"passed":false%', '%"verified":false,"passed":true%')
        return [(name, Trial.model_validate_json(text)) for name, text in rows]

    def records(self, name: str | None = None) -> Records:
        """By default, of the latest benchmark."""
        setups = self.setups()
        if not setups:
            raise InputError("No benchmark is stored yet; `sage bench run` starts one.")
        setup = setups[0] if name is None else next((setup for setup in setups if setup.name == name), None)
        if setup is None:
            known = ", ".join(setup.name for setup in setups[:10])
            raise InputError(f"There is no benchmark {name!r}; the stored ones are {known}.")
        rows = self.database.query("SELECT trial FROM trials WHERE benchmark = ?", setup.name)
        trials = [Trial.model_validate_json(text) for (text,) in rows]
        return Records(setup=setup, trials=sorted(trials, key=lambda trial: trial.identity))
