"""Ruff's security rules over what a model wrote. Ruff reads the code, and runs none of it."""

import json
import subprocess
from collections.abc import Iterator

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from ..state.attempt import Attempt, Hazard
from ..state.history import History
from ..state.paths import is_test_file
from ..state.spec import Spec
from ..workspace.files import ProjectFiles

# SQL built from strings; a shell; eval and exec; a debug server; a bind to all interfaces.
_RULES = "S608,S602,S604,S605,S307,S102,S201,S104"
_MOST_TRIES = 2


def hazards_in(files: ProjectFiles) -> list[Hazard]:
    """Not in tests, nor on a line that the user's own file already had."""
    original, found = files.without_edits(), []
    for path in files.project.files:
        if path not in files.python or is_test_file(path):
            continue
        theirs = set(map(str.strip, original.text(path).split("\n"))) if path in original else set()
        found += [hazard for hazard in _lint(path, files.text(path)) if files.line(path, hazard.line) not in theirs]
    return found


def _lint(path: str, text: str) -> Iterator[Hazard]:
    options = ["--isolated", "--no-cache", "--ignore-noqa", "--select", _RULES, "--output-format", "json"]
    ran = subprocess.run([find_ruff_bin(), "check", *options, "-"], input=text.encode(), capture_output=True, cwd="/")
    for finding in json.loads(ran.stdout or "[]"):
        is_fixed_command = "seems safe" in finding["message"]
        if finding["code"] in _RULES.split(",") and not is_fixed_command:
            yield Hazard(path=path, line=finding["location"]["row"], message=finding["message"])


def wants_hardening(best: Attempt, spec: Spec, history: History) -> bool:
    """The attempt has passed, so a repair that does not work out costs only its tokens."""
    if not (best.passed and best.hazards and spec.options.use_model):
        return False
    first = next(attempt.number for attempt in history.attempts if attempt.passed)
    ran = sum(attempt.number > first and not attempt.is_draft for attempt in history.attempts)
    refused = sum(refusal.after >= first for refusal in history.refusals)
    return ran + refused < _MOST_TRIES
