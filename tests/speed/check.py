"""`sage check` of a small project whose environment exists, beside `uv run`, and of a large suite, beside pytest."""

import os
import sys
from statistics import median

from support import write
from uv import find_uv_bin

from .measuring import SAGE, Lab, show
from .peer import PROJECT, RIGHT, WRONG

ROUNDS = 21
MOST_SECONDS_MORE = 0.7
MOST_TIMES_PYTEST = 1.5
_CALL = "import sys, sagecode; assert sagecode.check(sys.argv[1]).status == 'verified'"
_PYPROJECT = '[project]\nname = "orders"\nversion = "1"\nrequires-python = ">=3.11"\n'


def measure(lab: Lab) -> None:
    files = {path: text.replace(WRONG, RIGHT) for path, text in PROJECT.items()} | {"pyproject.toml": _PYPROJECT}
    # Each has a copy of its own, since uv leaves a lock and an environment in the folder.
    ours, theirs = write(lab.new_folder(), files), write(lab.new_folder(), files)
    rounds = []
    for _ in range(lab.rounds(ROUNDS) + 1):  # the first builds the environments
        checking = lab.measure(SAGE, "check", ours)
        running = lab.measure(find_uv_bin(), "run", "python", "main.py", cwd=theirs, UV_PYTHON=sys.executable)
        calling = lab.measure(sys.executable, "-c", _CALL, ours)
        rounds.append((checking.seconds, calling.seconds, running.seconds))
    check, call, uv = map(median, zip(*rounds[1:], strict=True))
    for name, seconds in {"`sage check`": check, "`sagecode.check`, with its import": call}.items():
        figure, against = f"{seconds:.2f} s, {seconds - uv:.2f} s more", f"`uv run python main.py`: {uv:.2f} s"
        show(
            f"{name}, small project", figure, against, f"{MOST_SECONDS_MORE} s more", seconds - uv <= MOST_SECONDS_MORE
        )


def measure_a_large_suite(lab: Lab) -> None:
    """In processor time. Neither side has bytecode of the tests, as in a fresh checkout."""
    tests = "from calc import add\n" + "".join(
        f"def test_{n}():\n    assert add({n}, 1) == {n + 1}\n" for n in range(100)
    )
    files = {f"tests/test_{number}.py": tests for number in range(50)}
    folder = write(lab.new_folder(), files | {"calc.py": "def add(a, b):\n    return a + b\n"})
    pytest = (sys.executable, "-B", "-m", "pytest", "-q")

    def seconds_of(*command: object) -> float:
        before = os.times()
        lab.measure(*command, cwd=folder, PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)
        after = os.times()
        return after.children_user + after.children_system - before.children_user - before.children_system

    checking = (SAGE, "check", folder, "--command", "python -m pytest -q")
    rounds = [(seconds_of(*checking), seconds_of(*pytest)) for _ in range(lab.rounds(5) + 1)]
    check, bare = map(median, zip(*rounds[1:], strict=True))
    figure, met = f"{check:.1f} s, {check / bare:.2f} times", check <= MOST_TIMES_PYTEST * bare
    show(
        "`sage check`, 5,000 tests, processor time", figure, f"pytest: {bare:.1f} s", f"{MOST_TIMES_PYTEST} times", met
    )
