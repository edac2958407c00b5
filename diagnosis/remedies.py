"""Failures that only the sandbox causes. They are reported with the flag that lifts them, never "repaired"."""

import ast
import re

from ..authoring.goal import needs_network
from ..dependencies.packages import is_standard, real_name
from ..dependencies.programs import declared_by, is_packaged, needed_by
from ..dependencies.resolving import named_in
from ..kinds.entry import TESTS_AFTER
from ..source.syntax import nodes
from ..state.attempt import Attempt, Crash
from ..state.diagnosis import Failure
from ..state.options import Settings
from ..state.requirements import name_of
from ..state.run import RunState
from ..workspace.files import ProjectFiles
from ..workspace.handover import run_line


def remedy_for(failure: Failure, attempt: Attempt, files: ProjectFiles, state: RunState, settings: Settings) -> str:
    if failure.kind == "network" and not settings.allow_network and (not state.generated or needs_network(state.goal)):
        return "The sandbox has no network; --allow-network lifts that."
    if state.generated:  # a model's draft is more likely wrong than too big for the sandbox
        return ""
    if failure.kind == "install":
        flag = _build_flag(attempt, settings)
        return flag and f"{flag} {_developers_list(attempt, files, state)}".strip()
    if failure.kind in ("timeout", "limit"):
        return "" if _is_endless_loop(failure, files) else limit_flag(failure)
    if attempt.execution and attempt.execution.exit_code == 127 and failure.kind == "exit":
        return "The sandbox has no such command; check --command."
    if wanted := _wants_arguments(attempt, failure, state):
        return wanted
    return _withheld(attempt.crash, failure, files, state, settings) if attempt.crash else ""


def _wants_arguments(attempt: Attempt, failure: Failure, state: RunState) -> str:
    """A program that was given no arguments is not broken."""
    if state.options.command is not None or attempt.execution is None:
        return ""
    line = run_line(attempt.project.entry_point, state.command).removesuffix(TESTS_AFTER)
    said = attempt.execution.stderr + attempt.execution.stdout
    crash = attempt.crash or Crash()
    shows_usage = failure.kind == "exit" and re.search(r"^usage:", said, re.IGNORECASE | re.MULTILINE)
    if shows_usage or (crash.exception == "IndexError" and "argv[" in failure.source_line):
        return f'It needs arguments; give them, as in --command "{line} ARGUMENTS".'
    return ""


def left_out_as(path: str, state: RunState) -> str | None:
    """The file or folder of the user's that SAGE did not take, and that `path` is or lies in."""
    return next((name for name in state.left_out if path == name or path.startswith(f"{name}/")), None)


def _left_out_module(crash: Crash, state: RunState) -> str | None:
    missing = re.match(r"No module named '([\w.]+)'|cannot import name '(\w+)' from [^']*'([\w.]+)'", crash.message)
    if missing is None:
        return None
    stem = (missing[1] or f"{missing[3]}.{missing[2]}").replace(".", "/")
    return next((name for name in state.left_out if f"/{name.removesuffix('.py')}".endswith(f"/{stem}")), None)


def _hand_over(left: str) -> str:
    how = "take it off the ignore list, or copy it in" if "/" in left else f"--input {left} hands it over"
    return f"SAGE left out {left}, as it does ignored files, secrets and outside links; {how}."


def _build_flag(attempt: Attempt, settings: Settings) -> str:
    """Unless the package is only misnamed, which a rule mends."""
    error = attempt.environment.error
    names = map(name_of, named_in(error, attempt.project.requirements))
    needs_building = re.search("no usable wheels|building from source is disabled", error) and not settings.allow_build
    is_mistake = any(real_name(name) or is_standard(name) for name in names)
    return "Only wheels are installed; --allow-build builds from source." if needs_building and not is_mistake else ""


def _developers_list(attempt: Attempt, files: ProjectFiles, state: RunState) -> str:
    """A library's requirements.txt is often its author's frozen environment, and no user ever installed it."""
    source = next(iter(declared_by(files, state).sources), "")
    blamed = set(map(name_of, named_in(attempt.environment.error, attempt.project.requirements)))
    if not (is_packaged(files) and source.endswith(".txt") and blamed):
        return ""
    if blamed & set(map(name_of, needed_by(files, state))):
        return ""
    return (
        f"Nothing here imports {min(blamed)}: if {source} lists only a developer's tools, move it out of the folder, "
        "and SAGE reads the package's own list."
    )


def limit_flag(failure: Failure) -> str:
    flags = {
        "time limit": "--timeout",
        "memory": "--memory",
        "processes": "--max-processes",
        "file size": "--max-file-size",
    }
    return next((f"If it needs more, raise {flag}." for limit, flag in flags.items() if limit in failure.summary), "")


def _withheld(crash: Crash, failure: Failure, files: ProjectFiles, state: RunState, settings: Settings) -> str:
    """A variable or a file that the user's machine has and the sandbox does not."""
    quoted = re.findall(r"'([^']+)'", crash.message.partition("\n")[0])
    reads_environ = any(frame.path.endswith(("/os.py", "<frozen os>")) for frame in crash.frames[-1:])
    if crash.exception == "KeyError" and reads_environ and quoted:
        return f"The sandbox hides your variables; --env {quoted[0]} passes this one in."
    if name := _unset_variable(crash, failure, files, settings):
        return f"The sandbox hides your variables; --env {name} passes this one in."
    if left := _left_out_module(crash, state):
        return _hand_over(left)
    if not re.match(r"\[Errno (2|13|30)\]", crash.message) or not quoted:
        return ""
    path = quoted[0].removeprefix("./")
    if left := left_out_as(path, state):
        return _hand_over(left)
    if path.startswith(("/", "../", "<scratch>/home")) and settings.isolation != "none":
        return f"{path} is outside the project, and the sandbox shows nothing else; --no-isolation lifts that."
    return ""


def _unset_variable(crash: Crash, failure: Failure, files: ProjectFiles, settings: Settings) -> str | None:
    """One that the failing file reads with no default, and that the message or the failing line points to."""
    source = files.text(failure.frames[-1].path) if failure.frames else ""
    for target, name in re.findall(
        r"""(?:(\w+)\s*=\s*)?(?:os\.)?(?:getenv|environ\.get)\(\s*["'](\w+)["']\s*\)""", source
    ):
        is_none = "None" in crash.message and re.search(rf"\b{target or name}\b", failure.source_line)
        if name not in settings.pass_env and (name in crash.message or is_none):
            return str(name)
    return None


def _is_endless_loop(failure: Failure, files: ProjectFiles) -> bool:
    """A `while` with no way out is a bug, which no longer time limit would cure."""
    for frame in failure.frames if failure.kind == "timeout" else ():
        for loop in nodes(files.text(frame.path)):
            around = isinstance(loop, ast.While) and loop.lineno <= frame.line <= (loop.end_lineno or 0)
            if isinstance(loop, ast.While) and around and _cannot_end(loop):
                return True
    return False


def _cannot_end(loop: ast.While) -> bool:
    body = [node for statement in loop.body for node in ast.walk(statement)]
    calls = [node for node in (*body, *ast.walk(loop.test)) if isinstance(node, ast.Call)]
    if any(isinstance(node, ast.Break | ast.Return | ast.Raise | ast.Yield | ast.Await) for node in body):
        return False
    watched = {node.id for node in ast.walk(loop.test) if isinstance(node, ast.Name)}
    changed = {node.id for node in body if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    changed |= {
        name.id
        for node in body
        if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load)
        for name in ast.walk(node.value)
        if isinstance(name, ast.Name)
    }
    receivers = [ast.unparse(call.func).partition(".") for call in calls]
    harmless = all(
        (dot and first not in watched and first not in ("time", "sys", "os", "self"))
        or first in ("len", "print", "abs")
        for first, dot, _ in receivers
    )
    return harmless and not watched & changed
