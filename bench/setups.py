"""Deciding what a benchmark is, and which of its trials are still to run."""

import re
from collections.abc import Iterator, Sequence

from ..state.errors import InputError
from ..state.options import Options, Settings
from ..state.project import digest_of
from .arms import chosen_arms
from .ledger import Ledger
from .records import Setup, Suite
from .releases import Release
from .task import Task
from .trials import Sample

_MUST_MATCH = {
    "suite": "suite",
    "model": "model",
    "max_iterations": "--max-iterations",
    "max_tokens": "--max-tokens",
    "candidates": "--candidates",
    "conditions": "temperature, reasoning effort, role model or sandbox limit",
}


def setup_for(
    name: str | None,
    suite: Suite,
    tasks: Sequence[Task | Release],
    arms: Sequence[str],
    samples: int,
    model: str,
    budgets: Options,
    settings: Settings,
) -> Setup:
    """With no name it is named after all that defines it, so the same command finds it again."""
    # An endpoint may move between two sittings, as a local server's port does.
    unrelated = {"endpoint", "strong_endpoint", "request_timeout", "isolation", "chromium", "allow_sources", "sourcing"}
    unrelated |= {"branch", "branch_base", "timeout_is_given"}
    if settings.reasoning_effort is None:  # so that benchmarks stored without this field are still found
        unrelated.add("reasoning_effort")
    relevant = settings.model_dump(exclude=unrelated)
    strong = settings.strong_endpoint and settings.strong_endpoint.model
    setup = Setup(
        name=name or "",
        suite=suite,
        model=model,
        max_iterations=budgets.max_iterations,
        **budgets.model_dump(include={"max_tokens"}, exclude_unset=True),  # or the name would follow a run's default
        candidates=budgets.candidates,
        samples=samples,
        arms=list(arms),
        tasks=[task.label for task in tasks],
        conditions=digest_of(repr([relevant, strong]).encode())[:12],
    )
    if name is not None and not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", name):
        raise InputError("--name takes up to 64 letters, digits, dots and dashes.")
    # A benchmark with one draft keeps the name that it had before there were candidates.
    definition = setup.model_dump_json(exclude={"candidates"} if setup.candidates == 1 else None)
    return setup.model_copy(update={"name": name or f"{suite}-{digest_of(definition.encode())[:6]}"})


def extended(stored: Setup | None, asked: Setup) -> Setup:
    """A stored benchmark may gain tasks, arms and samples. Trials under other conditions are never pooled."""
    if stored is None:
        return asked
    changed = [label for field, label in _MUST_MATCH.items() if getattr(stored, field) != getattr(asked, field)]
    known = {task.name: task for task in stored.tasks}
    changed += [f"version of the task {task.name}" for task in asked.tasks if known.get(task.name, task) != task]
    if changed:
        raise InputError(f"The benchmark {stored.name} was run with another {changed[0]}; give a new --name.")
    grown = {
        "tasks": [*stored.tasks, *(task for task in asked.tasks if task.name not in known)],
        "arms": chosen_arms(stored.suite, [*stored.arms, *asked.arms]),
        "samples": max(stored.samples, asked.samples),
    }
    return stored.model_copy(update=grown)


def unfinished(setup: Setup, tasks: Sequence[Task | Release], settings: Settings, ledger: Ledger) -> Iterator[Sample]:
    """A whole sample of every task comes before the next, so that a benchmark cut short is still balanced."""
    for number in range(1, setup.samples + 1):
        for task in tasks:
            own = task.on_its_python(settings) if isinstance(task, Release) else settings
            sample = Sample(setup, task, number, own)
            if not set(sample.arms) <= set(sample.recorded(ledger)):
                yield sample
