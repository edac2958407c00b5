"""SAGE's messages name flags. On a page, they name the fields that do the same."""

import re
from collections.abc import Iterable

from ..state.run import RunState

FIELDS = {
    "--model": "Model",
    "--base-url": "Endpoint",
    "--hint": "Hint for the model",
    "--max-iterations": "Iterations",
    "--max-tokens": "Tokens",
    "--tester-model": "Model for tests",
    "--strong-model": "Stronger model",
    "--strong-base-url": "Endpoint of the stronger model",
    "--reasoning-effort": "Reasoning effort",
    "--request-timeout": "Seconds for one model call",
    "--timeout": "Seconds for one execution",
    "--memory": "Memory, in MB",
    "--max-processes": "Processes",
    "--max-file-size": "Largest file, in MB",
    "--python": "Python version",
    "--env": "Variables to pass in",
    "--allow-network": "Let the program use the network",
    "--allow-build": "Build packages that have no wheel",
    "--allow-sources": "Install from the sources that the project names",
    "--command": "Command that runs it",
    "--input": "Input files",
    "--expect-output": "Text it must print",
    "--expect-file": "Files it must write",
    "--candidates": "Candidates",
    "--migrate-tests": "Let rules migrate your tests",
    "--bug": "What is wrong, if it does not crash",
    "--no-model": "Use no model, only rules and lessons",
}
# The app never lifts the isolation or writes to a folder of the user's.
IN_A_TERMINAL = {
    "--no-isolation": "--no-isolation (in a terminal only)",
    "--apply": "--apply (in a terminal only)",
    "--branch": "--branch (in a terminal only)",
    "--json": "the Checks tab",
}
_FLAG = r"""(?<![\w-])(?P<flag>--[a-z][a-z-]*)(?: (?P<value>"[^"]*"|\d+\b|\S+(?= passes | hands )))?"""
_QUOTED = ('"[^"]*"', "`[^`]*`", "It said: .*")


def in_the_apps_words(message: str, state: RunState | None = None) -> str:
    """What the run's program, its user or a server said is left alone, since a flag there is not SAGE's."""
    theirs = sorted({text for text in _their_words(state) if "--" in text} if state else (), key=len, reverse=True)
    return re.sub("|".join([*map(re.escape, theirs), *_QUOTED, _FLAG]), _field, message)


def _field(found: re.Match[str]) -> str:
    flag, value = found["flag"], found["value"]
    if flag in FIELDS:
        return f"{value} under “{FIELDS[flag]}”" if value else f"“{FIELDS[flag]}”"
    return found[0].replace(flag, IN_A_TERMINAL[flag], 1) if flag in IN_A_TERMINAL else found[0]


def _their_words(state: RunState) -> Iterable[str]:
    yield from state.hints
    yield from (ruling.reason for ruling in state.suite.rulings)
    yield from (found.failure.summary for diagnosis in state.diagnoses for found in diagnosis.each)
    for attempt in state.attempts:
        yield from map(str, attempt.checks)
        yield from (check.name for check in (attempt.use.checks if attempt.use else ()))
        if attempt.crash:
            yield attempt.crash.message.partition("\n")[0]
