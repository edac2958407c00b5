"""Commands that should feel instant."""

import sys
from pathlib import Path
from statistics import median

from sagecode.state.options import Settings
from sagecode.state.run import Result, RunState
from sagecode.store.store import Store

from .measuring import SAGE, Lab, show

ROUNDS = 21


def home_with_runs(lab: Lab, count: int) -> Path:
    with Store(lab.new_folder()) as store, store.database.transaction():
        for number in range(count):
            run = store.new_run()
            result = Result(run_id=run.id, status="verified", warnings=["A warning of the usual length. " * 3])
            run.create(RunState(goal=f"Print the first {number} primes"), Settings(), result)
    return store.home


def measure(lab: Lab) -> None:
    home = home_with_runs(lab, 1000)
    commands = ([sys.executable, "-c", "import typer"], [SAGE, "--help"], [SAGE, "runs"])
    rounds = [
        [lab.measure(*command, SAGE_HOME=home).seconds for command in commands] for _ in range(lab.rounds(ROUNDS))
    ]
    typer, helping, listing = map(median, zip(*rounds, strict=True))
    for work, ours, target in (("`sage --help`", helping, 3), ("`sage runs`, 1,000 runs", listing, 6)):
        figure = f"{ours * 1000:.0f} ms, {ours / typer:.1f} times"
        show(work, figure, f"`import typer`: {typer * 1000:.0f} ms", f"{target} times", ours <= target * typer)
