"""The README of a generated project."""

import textwrap

from ..state.attempt import Attempt
from ..state.shown import ReportedCheck, Shown
from ..state.text import one_line, shorten, visible

_MEANINGS = {
    "ran": "**Ran.** Nothing showed that its results are right, so read them before you rely on them.",
    "agreed": "**Agreed.** Independent drafts gave the same results, but no test confirmed them.",
    "tested": "**Tested.** It passed tests or expected values that could have failed.",
}
_AS_PLANNED = "As it was planned:"


def is_by_sage(readme: str) -> bool:
    return readme.startswith("# Goal\n\n    ")


def interface_in(readme: str) -> str:
    return textwrap.dedent(readme.partition(f"\n{_AS_PLANNED}\n")[2].partition("\n## ")[0]).strip()


def readme_for(
    goal: str, interface: str, attempt: Attempt, shown: Shown | None, steps: list[str], has_tests: bool
) -> str:
    """Indented blocks keep what users and models wrote as text, whatever markup it holds."""
    python = ".".join(attempt.environment.python.split(".")[:2])
    parts = ["# Goal", _indented(goal)]
    if attempt.passed:
        parts.append(f"SAGE ran these files on Python {python}, in a clean environment, and they passed its checks.")
    else:
        parts.append("**Not verified.** This is the best attempt that SAGE made, and it did not pass its checks.")
    if shown and shown.assurance in _MEANINGS:
        parts.append(_MEANINGS[shown.assurance])
    parts += ["## Run it", _indented("\n".join(["python3 -m venv .venv && . .venv/bin/activate", *steps]))]
    if interface:
        parts += ["## Use it", _AS_PLANNED, _indented(interface)]
    if has_tests:
        parts += ["## Test it", _indented("pip install -r requirements-test.txt && pytest")]
    if shown:
        parts += ["## Checks", _indented("\n".join(map(_line, shown.checks[:100])))]
    return "\n\n".join(parts) + "\n"


def _line(check: ReportedCheck) -> str:
    line = f"{check.outcome:<9}  {one_line(check.name)}"
    return f"{line} ({shorten(' '.join(check.reason.split()), 300)})" if check.reason else line


def _indented(text: str) -> str:
    return "\n".join(f"    {line}".rstrip() for line in visible(text).split("\n"))
