"""The commands in a project's README that worked before somebody's change, and fail after it."""

import shlex
from collections.abc import Collection, Iterator

from ..kinds.catalogue import kind_of
from ..state.attempt import Attempt
from ..state.check import Check, Criterion
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from .examples import run_lines
from .monitor import Monitor

_MOST_COMMANDS = 8
_SECONDS_EACH = 3
_OUT_OF_TIME = (None, 124)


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
    lines = [*own, *(f'cd "$(mktemp -d)" && {line}' for line in own if line.split()[0] in installed)]
    bounded = [shlex.join(["timeout", str(_SECONDS_EACH), "bash", "-c", f"exec < /dev/null; {line}"]) for line in lines]
    now = run_lines(bounded, attempt, files, monitor)
    if now is None or all(example.exit_code in (0, *_OUT_OF_TIME) for example in now.examples):
        return
    then = run_lines(bounded, earlier, base, monitor)
    for line, old, new in zip(lines, then.examples if then else [], now.examples, strict=False):
        if old.exit_code == 0 and new.exit_code not in (0, *_OUT_OF_TIME):
            ending = shorten(" ".join(new.output.split()[-60:]), 400)
            detail = f"the README's command worked before, and now ends with exit code {new.exit_code}: {ending}"
            yield Check(criterion=Criterion(kind="example", subject=line, source="user"), met=False, detail=detail)
            return  # the later ones may rest on it


def _code_lines(files: ProjectFiles) -> list[str]:
    from markdown_it import MarkdownIt  # it takes long to load

    blocks = (token for token in MarkdownIt().parse(files.text("README.md")) if token.type in ("fence", "code_block"))
    return [line.strip().removeprefix("$ ") for block in blocks for line in block.content.splitlines()]


def _starts_it(line: str, files: ProjectFiles, installed: Collection[str]) -> bool:
    match line.split():
        case ["python" | "python3", "-m", module, *_]:
            path = module.replace(".", "/")
            return any(f"{root}{path}{end}" in files for root in ("", "src/") for end in (".py", "/__main__.py"))
        case ["python" | "python3", script, *_]:
            return script in files
        case [program, *_]:
            return program in installed
    return False
