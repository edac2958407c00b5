"""`sage check` of a small project whose environment exists, beside `uv run`."""

import sys
from statistics import median

from support import write
from uv import find_uv_bin

from .measuring import SAGE, Lab, show
from .peer import PROJECT, RIGHT, WRONG

ROUNDS = 21
MOST_SECONDS_MORE = 0.7
_PYPROJECT = '[project]\nname = "orders"\nversion = "1"\nrequires-python = ">=3.11"\n'


def measure(lab: Lab) -> None:
    files = {path: text.replace(WRONG, RIGHT) for path, text in PROJECT.items()} | {"pyproject.toml": _PYPROJECT}
    # Each has a copy of its own, since uv leaves a lock and an environment in the folder.
    ours, theirs = write(lab.new_folder(), files), write(lab.new_folder(), files)
    rounds = []
    for _ in range(lab.rounds(ROUNDS) + 1):  # the first builds the environments
        checking = lab.measure(SAGE, "check", ours)
        running = lab.measure(find_uv_bin(), "run", "python", "main.py", cwd=theirs, UV_PYTHON=sys.executable)
        rounds.append((checking.seconds, running.seconds))
    check, uv = map(median, zip(*rounds[1:], strict=True))
    figure, against = f"{check:.2f} s, {check - uv:.2f} s more", f"`uv run python main.py`: {uv:.2f} s"
    show("`sage check`, small project", figure, against, f"{MOST_SECONDS_MORE} s more", check - uv <= MOST_SECONDS_MORE)
