"""Failures that only the sandbox causes. They are reported with the flag that lifts them, never "repaired"."""

import re

from ..dependencies.packages import is_standard, real_name
from ..dependencies.resolving import named_in
from ..sandbox.isolation import choose_isolation
from ..source.loops import is_in_endless_loop
from ..state.attempt import Attempt
from ..state.diagnosis import Failure
from ..state.execution import Crash
from ..state.options import Settings
from ..state.requirements import name_of
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from ..workspace.handover import run_line
from .missing_settings import missing_setting
from .stand_ins import mentions, refused_stand_in, unreachable_address

_LIMIT_FLAGS = {
    "time": "--timeout",
    "memory": "--memory",
    "processes": "--max-processes",
    "file size": "--max-file-size",
}


def with_remedy(failure: Failure, attempt: Attempt, files: ProjectFiles, spec: Spec, settings: Settings) -> Failure:
    return failure.model_copy(update={"remedy": _remedy(failure, attempt, files, spec, settings)})


def _remedy(failure: Failure, attempt: Attempt, files: ProjectFiles, spec: Spec, settings: Settings) -> str:
    crash = None if spec.job.original_must_work and attempt.number > 1 else attempt.crash  # the settings have served
    if crash and (about := _about_the_dotenv(crash, failure, files, spec, settings)):
        return about
    is_meant_to_connect = not spec.job.from_scratch or "://" in spec.goal or bool(spec.plan and spec.plan.needs_network)
    if failure.kind == "network" and is_meant_to_connect and _is_cut_off(attempt.crash or Crash(), settings):
        return "The sandbox has no network; --allow-network lifts that."
    if name := missing_setting(attempt, failure, files, spec, settings):
        return f"The sandbox hides your variables; --env {name} passes this one in."
    # A model's draft is more likely wrong than too big for the sandbox.
    return "" if spec.job.from_scratch else _for_a_user(failure, attempt, files, spec, settings)


def _for_a_user(failure: Failure, attempt: Attempt, files: ProjectFiles, spec: Spec, settings: Settings) -> str:
    if attempt.environment.refused:
        return "SAGE does not repair this, since it would then install something that the project did not ask for."
    if failure.kind == "install":
        return _build_flag(attempt, settings)
    if failure.kind == "timeout" and any(is_in_endless_loop(files.text(f.path), f.line) for f in failure.frames):
        return ""  # a bug, which no longer time limit would cure
    if failure.kind in ("timeout", "limit"):
        return limit_flag(attempt)
    if attempt.execution and attempt.execution.exit_code == 127 and failure.kind == "exit":
        return "The sandbox has no such command; check --command."
    if wanted := _wants_arguments(attempt, failure, spec):
        return wanted
    return _withheld(attempt.crash, spec, settings) if attempt.crash else ""


def _about_the_dotenv(crash: Crash, failure: Failure, files: ProjectFiles, spec: Spec, settings: Settings) -> str:
    stand_ins = spec.stand_ins
    if settings.allow_network or settings.isolation == "none":
        names = (name for name, _ in stand_ins.settings if name not in settings.pass_env)
        name = next((name for name in names if mentions(crash.in_full, name) and crash.exception != "NameError"), None)
        return f"A run that can reach the network gets no .env; --env {name} passes this one in." if name else ""
    if name := unreachable_address(failure, crash, stand_ins):
        return f"The sandbox cannot reach the address in {name}; --allow-network with --env {name} lifts that."
    name = refused_stand_in(crash, files, stand_ins)
    if name is None or name in settings.pass_env:
        return ""
    return f"{name} had a made-up value in place of the one in your .env; export it, and --env {name} passes it in."


def _is_cut_off(crash: Crash, settings: Settings) -> bool:
    """Only Landlock denies a socket. Elsewhere that error is the program's own, as for a port below 1024."""
    if settings.allow_network:
        return False
    isolation = choose_isolation(settings.isolation)
    return isolation == "landlock" or (isolation == "bubblewrap" and crash.exception != "PermissionError")


def _wants_arguments(attempt: Attempt, failure: Failure, spec: Spec) -> str:
    """A program that was given no arguments is not broken."""
    if spec.options.command is not None or attempt.execution is None:
        return ""
    line = run_line(attempt.project.entry_point, spec.program_only().command)
    said = attempt.execution.stderr + attempt.execution.stdout
    crash = attempt.crash or Crash()
    # A smoke check shows the usage on purpose.
    is_refusal = failure.kind == "exit" and attempt.execution.use is None
    shows_usage = is_refusal and re.search(r"^usage:", said, re.IGNORECASE | re.MULTILINE)
    if shows_usage or (crash.exception == "IndexError" and "argv[" in failure.source_line):
        return f'It needs arguments; give them, as in --command "{line} ARGUMENTS".'
    return ""


def _left_out_module(crash: Crash, spec: Spec) -> str | None:
    missing = re.match(r"No module named '([\w.]+)'|cannot import name '(\w+)' from [^']*'([\w.]+)'", crash.message)
    if missing is None:
        return None
    stem = (missing[1] or f"{missing[3]}.{missing[2]}").replace(".", "/")
    return next((name for name in spec.left_out if f"/{name.removesuffix('.py')}".endswith(f"/{stem}")), None)


def _hand_over(left: str) -> str:
    how = "take it off the ignore list, or copy it in" if "/" in left else f"--input {left} hands it over"
    return f"SAGE left out {left}, as it does ignored files, secrets and outside links; {how}."


def _build_flag(attempt: Attempt, settings: Settings) -> str:
    """Unless the package is only misnamed, which a rule mends."""
    error = attempt.environment.error
    names = map(name_of, named_in(error, attempt.project.requirements))
    needs_building = re.search(r"Failed to build .* from source", error) and not settings.allow_build
    is_mistake = any(real_name(name) or is_standard(name) for name in names)
    advice = "--allow-build gives a build the network and more time, whatever its size."
    return advice if needs_building and not is_mistake else ""


def limit_flag(attempt: Attempt) -> str:
    limit = attempt.execution.limit_kind if attempt.execution and not attempt.rejected else None
    return f"If it needs more, raise {_LIMIT_FLAGS[limit]}." if limit else ""


def _withheld(crash: Crash, spec: Spec, settings: Settings) -> str:
    """A file that the user's machine has and the sandbox does not."""
    quoted = re.findall(r"'([^']+)'", crash.message.partition("\n")[0])
    if left := _left_out_module(crash, spec):
        return _hand_over(left)
    if not re.match(r"\[Errno (2|13|30)\]", crash.message) or not quoted:
        return ""
    path = quoted[0].removeprefix("./")
    if left := spec.left_out_as(path):
        return _hand_over(left)
    if path.startswith(("/", "../", "<scratch>/home")) and settings.isolation != "none":
        return f"{path} is outside the project, and the sandbox shows nothing else; --no-isolation lifts that."
    return ""
