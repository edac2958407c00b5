"""The commands in a project's README, as evidence: those that crash, and those that a change has broken."""

import shlex
from collections.abc import Collection, Iterator
from itertools import dropwhile

from ..kinds.catalogue import kind_of
from ..kinds.launching import with_remark
from ..state.attempt import Attempt
from ..state.check import Check, Criterion
from ..state.execution import Crash
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from .examples import run_lines
from .monitor import Monitor

_MOST_COMMANDS = 8
_SECONDS_EACH = 3
_OUT_OF_TIME = (None, 124)
_FAULTS_IN_THE_CODE = ("NameError", "UnboundLocalError", "AttributeError", "TypeError", "SyntaxError")


def with_readme_tried(attempt: Attempt, files: ProjectFiles, monitor: Monitor) -> Attempt:
    """For a project whose smoke check did no real work. Later commands may rest on the first that fails."""
    execution = attempt.execution
    if not (execution and "README.md" in files and any(remark.kind == "shallow" for remark in execution.remarks)):
        return attempt
    own = dict.fromkeys(line for line in _code_lines(files) if _starts_it(line, files, ()))
    lines = sorted(own, key=_may_hold_a_placeholder)[:_MOST_COMMANDS]
    if (session := run_lines(_bounded(lines), attempt, files, monitor)) is None:
        return attempt
    checks = list(attempt.checks)
    for line, ran in zip(lines, session.examples, strict=True):
        criterion = Criterion(kind="example", subject=line, source="user")
        if ran.exit_code == 0:
            checks.append(Check(criterion=criterion, met=True))
        if ran.exit_code in (0, *_OUT_OF_TIME):
            continue
        crash = next((death.crash for death in session.execution.deaths if death.crash), None)
        has_crashed = "Traceback (most recent call last)" in ran.output
        if crash and crash.place and has_crashed and _is_the_codes_fault(crash) and not _may_hold_a_placeholder(line):
            detail = shorten(f"the README's command crashed with {crash.exception}: {crash.message}", 400)
            detail += f" ({crash.place.path}:{crash.place.line})"
            checks.append(Check(criterion=criterion, met=False, detail=detail, places=[crash.place]))
        else:
            ending = shorten(ran.output.rpartition("\n")[2], 200) or "no message"
            gap = f"The README's command `{shorten(line, 200)}` ends with exit code {ran.exit_code} here: {ending}"
            execution = with_remark(execution, "gap", gap)
        break
    return attempt.model_copy(update={"checks": checks, "execution": execution})


def _is_the_codes_fault(crash: Crash) -> bool:
    """Any other may be for want of a file, a key, an extra or a service that the README's reader would have."""
    if crash.exception == "ImportError":
        return crash.message.startswith("cannot import name")
    return crash.exception in _FAULTS_IN_THE_CODE and "NoneType" not in crash.message


def _may_hold_a_placeholder(line: str) -> bool:
    return any(word.isupper() or word.startswith(("<", "[", "{", "$")) for word in _command_in(line))


def _command_in(line: str) -> list[str]:
    """Its words, after any variables that it sets."""
    return list(dropwhile(lambda word: "=" in word, line.split()))


def broken_commands(attempt: Attempt, files: ProjectFiles, monitor: Monitor) -> Iterator[Check]:
    """A service's smoke check has started it already."""
    earlier = monitor.earlier[0]
    base = files.of(earlier.project)
    if "README.md" not in files or "README.md" not in base or earlier.environment.error:
        return
    if kind_of(monitor.spec).port(attempt.use):
        return
    laid_out = monitor.program(base, earlier.environment.python).installed
    installed = {path.removeprefix("bin/") for path in laid_out if path.startswith("bin/")}
    still_there = _code_lines(files)
    own = [line for line in _code_lines(base) if line in still_there and _starts_it(line, base, installed)]
    own = own[:_MOST_COMMANDS]
    lines = [*own, *(f'cd "$(mktemp -d)" && {line}' for line in own if _command_in(line)[0] in installed)]
    now = run_lines(_bounded(lines), attempt, files, monitor)
    if now is None or all(example.exit_code in (0, *_OUT_OF_TIME) for example in now.examples):
        return
    then = run_lines(_bounded(lines), earlier, base, monitor)
    for line, old, new in zip(lines, then.examples if then else [], now.examples, strict=False):
        if old.exit_code == 0 and new.exit_code not in (0, *_OUT_OF_TIME):
            ending = shorten(" ".join(new.output.split()[-60:]), 400)
            detail = f"the README's command worked before, and now ends with exit code {new.exit_code}: {ending}"
            yield Check(criterion=Criterion(kind="example", subject=line, source="user"), met=False, detail=detail)
            return  # the later ones may rest on it


def _bounded(lines: list[str]) -> list[str]:
    return [shlex.join(["timeout", str(_SECONDS_EACH), "bash", "-c", f"exec < /dev/null; {line}"]) for line in lines]


def _code_lines(files: ProjectFiles) -> list[str]:
    from markdown_it import MarkdownIt  # it takes long to load

    blocks = (token for token in MarkdownIt().parse(files.text("README.md")) if token.type in ("fence", "code_block"))
    return [line.strip().removeprefix("$ ") for block in blocks for line in block.content.splitlines()]


def _starts_it(line: str, files: ProjectFiles, installed: Collection[str]) -> bool:
    match _command_in(line):
        case ["python" | "python3", "-m", module, *_]:
            path = module.replace(".", "/")
            return any(f"{root}{path}{end}" in files for root in ("", "src/") for end in (".py", "/__main__.py"))
        case ["python" | "python3", script, *_]:
            return script in files
        case [program, *_]:
            return program in installed
    return False
