"""SAGE's messages name flags. On a page, they name the fields that do the same."""

import re
from collections.abc import Iterable

from ..state.account import HEADINGS
from ..state.run import RunState

LABELS = {
    "model": "Model",
    "base_url": "Endpoint",
    "hint": "Hint for the model",
    "max_iterations": "Iterations",
    "max_tokens": "Tokens",
    "tester_model": "Model for tests",
    "strong_model": "Stronger model",
    "strong_base_url": "Endpoint of the stronger model",
    "reasoning_effort": "Reasoning effort",
    "request_timeout": "Seconds for one model call",
    "timeout": "Seconds for one execution",
    "memory_mb": "Memory, in MB",
    "max_processes": "Processes",
    "max_file_mb": "Largest file, in MB",
    "python": "Python version",
    "pass_env": "Variables to pass in",
    "allow_network": "Let the program use the network",
    "allow_build": "Give builds the network and more time",
    "allow_sources": "Install from the sources that the project names",
    "command": "Command that runs it",
    "inputs": "Input files",
    "expect_output": "Text it must print",
    "expect_files": "Files it must write",
    "require": "Required assurance",
    "candidates": "Candidates",
    "migrate_tests": "Let rules migrate your tests",
    "bug": "What is wrong, if it does not crash",
    "no_model": "Use no model, only rules and lessons",
}
_OTHER_FLAGS = {
    "memory_mb": "memory",
    "max_file_mb": "max-file-size",
    "pass_env": "env",
    "inputs": "input",
    "expect_files": "expect-file",
}
FIELDS = {f"--{_OTHER_FLAGS.get(name, name.replace('_', '-'))}": label for name, label in LABELS.items()}
# The app never lifts the isolation or writes to a folder of the user's.
IN_A_TERMINAL = {
    "--no-isolation": "--no-isolation (in a terminal only)",
    "--apply": "--apply (in a terminal only)",
    "--branch": "--branch (in a terminal only)",
    "--json": "the Checks tab",
}
_FLAG = (
    r"""(?<![\w-])(?P<flag>--[a-z][a-z-]*)(?: (?P<value>"[^"]*"|\d+\b|(?:ran|partial)\b|\S+(?= passes | hands )))?"""
)
_QUOTED = ('"[^"]*"', "`[^`]*`", "It said: .*")


def in_the_apps_words(message: str, state: RunState | None = None) -> str:
    """What the run's program, its user or a server said is left alone, since a flag there is not SAGE's."""
    theirs = sorted({text for text in _their_words(state) if "--" in text} if state else (), key=len, reverse=True)
    return re.sub("|".join([*map(re.escape, theirs), *_QUOTED, _FLAG]), _field, message)


def _field(found: re.Match[str]) -> str:
    flag, value = found["flag"], found["value"]
    if flag == "--require" and value in HEADINGS:
        value = f"“{HEADINGS[value]}”"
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
