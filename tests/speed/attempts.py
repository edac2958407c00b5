"""Attempts of a pandas and matplotlib project, beside the paper's way and beside bare Python."""

import shutil
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median

from support import write
from support.scripted import code, edit, plan, repair

from .measuring import NO_TESTER, SAGE, Lab, show

ROUNDS = 3
PAIRS = 21
# Each fault comes after the imports and the chart, so that every attempt does the same work.
_WORK = """\
import matplotlib.pyplot as plt
import pandas as pd

sales = pd.DataFrame({"item": ["Tea", "Bun", "Jam", "Pie"] * 25, "amount": range(100)})
totals = sales.groupby("item")["amount"].sum()
totals.plot.bar()
plt.savefig("sales.png")
by_item = totals.to_dict()
"""


def _draft(faults: int) -> str:
    return _WORK + "".join(f"print({n}, by_item['item {n}'])\n" for n in range(faults))


def _by_python(lab: Lab, venv: Path, faults: int) -> float:
    folder = write(lab.new_folder(), {"main.py": _draft(faults)})
    return lab.measure(venv / "bin/python", "main.py", cwd=folder, exits=bool(faults), MPLBACKEND="Agg").seconds


def _papers_way(lab: Lab, venv: Path) -> float:
    shutil.rmtree(venv, ignore_errors=True)
    setting_up = lab.measure(sys.executable, "-m", "venv", venv).seconds
    setting_up += lab.measure(venv / "bin/python", "-m", "pip", "install", "pandas", "matplotlib").seconds
    return setting_up + sum(_by_python(lab, venv, faults) for faults in range(5))


def _sages_way(lab: Lab, attempts: int = 5, before_each_repair: Callable[[], object] = lambda: None) -> float:
    repairs = (repair(edit(f"'item {n}'", "'Tea'")) for n in range(attempts - 1))

    def feedback(request: object) -> object:
        before_each_repair()
        return next(repairs)

    planned = plan(requirements=["pandas", "matplotlib"])
    lab.endpoint.script(planner=planned, coder=code(_draft(attempts - 1)), feedback=feedback)
    goal = "Total the sales by item, and save a chart as sales.png"
    return lab.measure(SAGE, "run", goal, "--max-iterations", attempts, *NO_TESTER).seconds


def _five_attempts(lab: Lab, venv: Path) -> None:
    rounds = []
    for _ in range(lab.rounds(ROUNDS) + 1):  # the first fills the download caches of pip and uv
        shutil.rmtree(lab.folder / "cache", ignore_errors=True)
        rounds.append((_papers_way(lab, venv), _sages_way(lab), _sages_way(lab)))
    paper, new, known = map(median, zip(*rounds[1:], strict=True))
    for label, ours, target in (("new", new, 2), ("known", known, 4)):
        figure, against = f"{ours:.1f} s, {paper / ours:.1f} times faster", f"venv and pip: {paper:.1f} s"
        show(f"Five attempts, {label} environment", figure, against, f"{target} times", paper >= target * ours)


def _one_more_attempt(lab: Lab, venv: Path) -> None:
    """A whole turn of the loop. Bare Python runs between turns, while SAGE waits, so both meet the same machine."""
    pauses: list[tuple[float, float, float]] = []

    def run_bare() -> None:
        pauses.append((time.perf_counter(), _by_python(lab, venv, 1), time.perf_counter()))

    _sages_way(lab, lab.rounds(PAIRS) + 2, run_bare)
    bare = median(seconds for _, seconds, _ in pauses)
    turn = median(began - ended for (_, _, ended), (began, _, _) in pairwise(pauses))
    allowed = 1.1 * bare + 0.15
    target = f"1.1 times + 150 ms: {allowed:.2f} s"
    show("One more attempt", f"{turn:.2f} s", f"bare Python: {bare:.2f} s", target, turn <= allowed)


def measure(lab: Lab) -> None:
    _five_attempts(lab, lab.folder / "venv")
    _one_more_attempt(lab, lab.folder / "venv")
