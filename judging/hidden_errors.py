"""Errors in an execution whose exit code says that all went well."""

import re

from ..sandbox.tracebacks import parse_crash
from ..state.execution import Crash, Death, Execution
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .oracle import has_a_crashed_thread

TRACEBACK = "Traceback (most recent call last)"
_ENDED_FROM_OUTSIDE = ("BrokenPipeError", "KeyboardInterrupt")
_CODES_OF_SIGNALS = range(120, 256)
"""120 is Python's for output that nobody reads any more."""
_READS_AN_EXIT_CODE = re.compile(r"\$\?|(^|[;&|(\n])\s*(!|if|while|until)\s")
_ENDS_A_PROCESS = re.compile(r"(?<![&<>])&(?![&>])|\b(p?kill|killall|timeout)\s")
"""A server in the background is killed by the command, or with it."""


def hidden_error(execution: Execution, files: ProjectFiles, spec: Spec) -> Crash | None:
    """A process that died, as in `a.py; pytest`, or an exception that the program only printed."""
    if not spec.policy.looks_past_the_exit_code:
        return None
    crashes = [_crash_of(death, execution, spec.command) for death in execution.deaths]
    # Tests raise errors on purpose, which the code under test may log. A thread's crash has a check of its own.
    if execution.tests is None and not has_a_crashed_thread(execution):
        crashes += [_printed(text, execution, files, spec) for text in (execution.stderr, execution.stdout)]
    return next((crash for crash in crashes if crash and crash.exception not in _ENDED_FROM_OUTSIDE), None)


def _crash_of(death: Death, execution: Execution, command: str) -> Crash | None:
    """A program may refuse bad input on purpose, and a shell script, or a line that reads `$?`, may be testing that."""
    if death.crash:
        return death.crash
    module = death.script.removesuffix(".py").removesuffix("/__main__").removeprefix("src/").replace("/", ".")
    is_named = death.script not in ("", "-", "-c") and (death.script in command or f"-m {module}" in command)
    is_ignored = is_named and not execution.exit_code and not _READS_AN_EXIT_CODE.search(command)
    if is_ignored and death.exit_code < 0 and not _ENDS_A_PROCESS.search(command):
        return Crash(exception="SystemExit", message=f"{death.script} was killed by a signal")
    if is_ignored and death.exit_code > 0 and death.exit_code not in _CODES_OF_SIGNALS:
        return Crash(exception="SystemExit", message=f"{death.script} exited with code {death.exit_code}")
    return None


def _printed(text: str, execution: Execution, files: ProjectFiles, spec: Spec) -> Crash | None:
    """Only one that passed through the project's own lines, which one that it quotes from a log did not."""
    crash = parse_crash(text) if TRACEBACK in text else None
    if crash is None or not any(frame.path in files for frame in crash.frames):
        return None
    is_expected = any("Traceback" in wanted or crash.exception in wanted for wanted in spec.binding("output"))
    had_no_answers = crash.exception == "EOFError" and execution.use is not None
    return None if is_expected or had_no_answers else crash
