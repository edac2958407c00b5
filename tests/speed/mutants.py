"""Planting a fault against each of ten clauses, against one run of the delivered tests."""

import json
import sys
from statistics import median

from support.acceptance import mutants, suite
from support.scripted import code, plan

from .measuring import SAGE, Lab, show

ROUNDS = 5
TARGET = 2
RATES = range(2, 12)
CLAUSES = [f"Zone {rate} costs {rate} a day" for rate in RATES]
PROGRAM = f"import sys\nrates = {dict(zip(RATES, RATES, strict=True))}\n"
PROGRAM += "zone, days = map(int, sys.argv[1:] or (2, 1))\nprint(rates[zone] * days)"
TESTS = [
    f'def test_zone_{rate}_for_{days}(run):\n    """Clause {number}"""\n'
    f"    assert run({rate}, {days}).stdout == '{rate * days}\\n'\n"
    for number, rate in enumerate(RATES, 1)
    for days in (0, 1, 7, 30)
]
FAULTS = [(number, f"{rate}: {rate}", f"{rate}: {rate + 1}") for number, rate in enumerate(RATES, 1)]
_SECONDS = """import sagecode, sys
steps = sagecode.history(sys.argv[1])
print(sum(after.seconds - before.seconds for before, after in zip(steps, steps[1:]) if after.node == "challenger"))"""


def _round(lab: Lab) -> tuple[float, float]:
    folder, home = lab.new_folder(), lab.new_folder()
    said = lab.measure(SAGE, "run", ". ".join(CLAUSES), "-o", folder, "--json", SAGE_HOME=home).said
    result = json.loads(said.splitlines()[-1])
    if (result["assurance"], result["model_calls"], result["mutants"]["caught"]) != ("tested", 4, len(FAULTS)):
        raise SystemExit(f"It was not tested in four calls:\n{said}")
    planting = float(lab.measure(sys.executable, "-c", _SECONDS, result["run_id"], SAGE_HOME=home).said)
    return planting, lab.measure(
        sys.executable, "-m", "pytest", "-q", cwd=folder, PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
    ).seconds


def measure(lab: Lab) -> None:
    answers = {"planner": plan() | {"clauses": CLAUSES}, "coder": code(PROGRAM), "tester": suite(*TESTS)}
    lab.endpoint.script(**answers, mutator=mutants(*FAULTS))
    rounds = [_round(lab) for _ in range(lab.rounds(ROUNDS) + 1)]
    planting, testing = map(median, zip(*rounds[1:], strict=True))  # the first builds the environments
    work, figure = (
        f"{len(FAULTS)} planted faults, in a run of four calls",
        f"{planting:.2f} s, {planting / testing:.2f} times",
    )
    show(work, figure, f"its {len(TESTS)} tests: {testing:.2f} s", f"{TARGET} times", planting <= TARGET * testing)
