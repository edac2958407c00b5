"""The README of a generated project."""

import textwrap

from ..state.account import HEADINGS, MEANINGS, account_of
from ..state.attempt import Attempt
from ..state.shown import ReportedCheck, Shown
from ..state.text import one_line, shorten, visible

_EARLIER_MEANINGS = {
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
    passed = f"SAGE ran these files on Python {python}, in a clean environment, and they passed its checks."
    failed = "This is the best attempt that SAGE made, and it did not pass its checks."
    if shown and shown.clauses:
        heading = f"**{HEADINGS[shown.assurance]}.**"
        parts += (
            [f"{heading} {failed}"] if shown.assurance == "none" else [f"{heading} {MEANINGS[shown.assurance]}", passed]
        )
        for statement in account_of(shown):
            parts += [
                statement.sentence,
                _indented("\n".join(f"- {' '.join(item.split())}" for item in statement.items)),
            ]
    else:  # an earlier release's run, which exports the files that it delivered
        parts.append(passed if attempt.passed else f"**Not verified.** {failed}")
        parts.append(_EARLIER_MEANINGS.get(shown.assurance, "") if shown else "")
    parts += ["## Run it", _indented("\n".join(["python3 -m venv .venv && . .venv/bin/activate", *steps]))]
    if interface:
        parts += ["## Use it", _AS_PLANNED, _indented(interface)]
    if has_tests:
        parts += ["## Test it", _indented("pip install -r requirements-test.txt && pytest")]
    if shown:
        parts += ["## Checks", _indented("\n".join(map(_line, shown.checks[:100])))]
    return "\n\n".join(filter(None, parts)) + "\n"


def _line(check: ReportedCheck) -> str:
    line = f"{check.outcome:<9}  {one_line(check.name)}"
    return f"{line} ({shorten(' '.join(check.reason.split()), 300)})" if check.reason else line


def _indented(text: str) -> str:
    return "\n".join(f"    {line}".rstrip() for line in visible(text).split("\n"))
