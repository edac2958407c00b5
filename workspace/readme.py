"""The README of a generated project."""

import re
import shlex
import textwrap
from collections.abc import Sequence

from ..state.account import HEADINGS, MEANINGS, account_of
from ..state.attempt import Attempt
from ..state.manual import DOTENV_EXAMPLE, Manual, Setting
from ..state.run import Delivery
from ..state.shown import ReportedCheck, Shown
from ..state.text import one_line, shorten, visible

_EARLIER_MEANINGS = {
    "ran": "**Ran.** Nothing showed that its results are right, so read them before you rely on them.",
    "agreed": "**Agreed.** Independent drafts gave the same results, but no test confirmed them.",
    "tested": "**Tested.** It passed tests or expected values that could have failed.",
}
_AS_PLANNED = "As it was planned:"
_TITLE = "# What it does"
_NEW_ENVIRONMENT = "python3 -m venv .venv && . .venv/bin/activate"
_TESTING = "pip install -r requirements-test.txt && pytest"
_ABOUT_POSTGRES = (
    "The tests start a PostgreSQL of their own, so its programs must be installed (`apt install postgresql`)."
)
THEN_CHANGED = "\n\nThen changed: "
COPY_SETTINGS = f"[ -e .env ] || cp {DOTENV_EXAMPLE} .env"
LOAD_SETTINGS = "set -a; . ./.env; set +a"


def is_by_sage(readme: str) -> bool:
    return readme.startswith(("# Goal\n\n    ", f"{_TITLE}\n"))


def interface_in(readme: str) -> str:
    return textwrap.dedent(readme.partition(f"\n{_AS_PLANNED}\n")[2].partition("\n## ")[0]).strip()


def dotenv_example(settings: Sequence[Setting]) -> str:
    """A shell reads it, and so does python-dotenv."""
    lines = ["# Copy this file to .env, and put in your own values. Keep .env out of version control."]
    for setting in settings:
        about = " ".join(filter(None, [setting.purpose, "(secret: replace this example)" if setting.secret else ""]))
        lines += ["", *([f"# {about}"] if about else []), f"{setting.name}={shlex.quote(setting.example)}"]
    return "\n".join(lines) + "\n"


def readme_for(goal: str, attempt: Attempt, delivery: Delivery, steps: list[str], has_tests: bool) -> str:
    """`steps` are the line that installs it, and those that start it."""
    manual, (installing, *starting) = delivery.manual or Manual(), steps
    parts = [_TITLE, *map(_as_text, manual.description.split("\n"))]
    if delivery.shown and delivery.shown.assurance == "none":
        parts.append("**It did not pass its checks:** see the end of this page.")
    parts += ["## Install it", _indented(f"{_NEW_ENVIRONMENT}\n{installing}")]
    if manual.settings:
        parts += ["## Settings", "\n".join(map(_about_a_setting, manual.settings))]
        parts += ["Copy the examples, put your own values in `.env`, and load them in each terminal that you use:"]
        parts += [_indented(f"{COPY_SETTINGS}\n{LOAD_SETTINGS}")]
    parts += ["## Run it", _indented("\n".join(starting))]
    if ran := [example for example in delivery.examples if example.exit_code == 0]:
        shown = "\n\n".join(f"$ {one.command}\n{one.output}".rstrip() for one in ran)
        parts += ["## Examples", "This is what they printed, in this order, in a fresh copy:", _indented(shown)]
    if unrun := [line for line in manual.examples if line not in {one.command for one in ran}]:
        why = "need the real service, so they were not tried" if manual.calls_outside else "could not be tried"
        parts += ["" if ran else "## Examples", f"These {why}:", _indented("\n".join(unrun))]
    if has_tests:
        has_postgres = any(setting.is_postgres for setting in manual.settings)
        parts += ["## Test it", _indented(_TESTING), _ABOUT_POSTGRES if has_postgres else ""]
    parts += ["## What was asked", _indented(goal)]
    parts += ["What follows is about the last change." if attempt.repair and THEN_CHANGED in goal else ""]
    parts += _verdict(attempt, delivery.shown)
    return "\n\n".join(filter(None, parts)) + "\n"


def _about_a_setting(setting: Setting) -> str:
    needs = "Its database must exist; `createdb NAME` makes one." if setting.is_postgres else ""
    secret = "It is a secret, so replace the example." if setting.secret else ""
    purpose = f"{_as_text(setting.purpose.rstrip('.'))}." if setting.purpose else ""
    return " ".join(filter(None, [f"- `{setting.name}`:", purpose, secret, needs])).removesuffix(":")


def earlier_readme(
    goal: str, interface: str, attempt: Attempt, shown: Shown | None, steps: list[str], has_tests: bool
) -> str:
    """A stored run of an earlier release exports the files that it delivered."""
    parts = ["# Goal", _indented(goal), *_verdict(attempt, shown)]
    parts += ["## Run it", _indented("\n".join([_NEW_ENVIRONMENT, *steps]))]
    if interface:
        parts += ["## Use it", _AS_PLANNED, _indented(interface)]
    if has_tests:
        parts += ["## Test it", _indented(_TESTING)]
    if shown:
        parts += ["## Checks", _indented("\n".join(map(_line, shown.checks[:100])))]
    return "\n\n".join(filter(None, parts)) + "\n"


def _verdict(attempt: Attempt, shown: Shown | None) -> list[str]:
    python = ".".join(attempt.environment.python.split(".")[:2])
    passed = f"SAGE ran these files on Python {python}, in a clean environment, and they passed its checks."
    failed = "This is the best attempt that SAGE made, and it did not pass its checks."
    if not (shown and shown.clauses):  # an earlier release's run
        meaning = _EARLIER_MEANINGS.get(shown.assurance, "") if shown else ""
        return [passed if attempt.passed else f"**Not verified.** {failed}", meaning]
    heading = f"**{HEADINGS[shown.assurance]}.**"
    parts = [f"{heading} {failed}"] if shown.assurance == "none" else [f"{heading} {MEANINGS[shown.assurance]}", passed]
    for statement in account_of(shown):
        parts += [statement.sentence, _indented("\n".join(f"- {' '.join(item.split())}" for item in statement.items))]
    return parts


def _as_text(prose: str) -> str:
    return re.sub(r"[][\\`*_<>&|~#]", r"\\\g<0>", one_line(prose).strip())


def _line(check: ReportedCheck) -> str:
    line = f"{check.outcome:<9}  {one_line(check.name)}"
    return f"{line} ({shorten(' '.join(check.reason.split()), 300)})" if check.reason else line


def _indented(text: str) -> str:
    """Indented blocks keep what users and models wrote as text, whatever markup it holds."""
    return "\n".join(f"    {line}".rstrip() for line in visible(text).split("\n"))
