"""A program that calls an outside service is tried against the stand-ins that its tests start."""

import re

from ..kinds.catalogue import KINDS
from ..kinds.program import usage_of
from ..state.execution import Remark
from ..state.paths import is_test_file
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from ..workspace.readme import LOAD_SETTINGS

_STARTS_A_STAND_IN = re.compile(r"httpserver|smtpd|http\.server|socketserver")
_GIVES_A_SETTING = re.compile(r"\benv ?=|setenv\(")
_STARTS_THE_PROGRAM = re.compile(r"\b(run|notebook|from_file)\(")


def has_stand_ins(files: ProjectFiles, spec: Spec) -> bool:
    manual = spec.manual
    if not (spec.policy.finds_tests and (manual.settings or manual.calls_outside or spec.job.from_scratch)):
        return False
    tests = _tests(files, spec)
    is_pointed_at_them = manual.settings or manual.calls_outside or _GIVES_A_SETTING.search(tests)
    return bool(is_pointed_at_them and _STARTS_A_STAND_IN.search(tests))


def leaves_its_service_uncalled(files: ProjectFiles, spec: Spec) -> bool:
    return not spec.facts.network and has_stand_ins(files, spec)


def needs_no_bare_run(files: ProjectFiles, spec: Spec) -> bool:
    """It could only fail for want of the service, and its tests start it anyway. The user may ask for one."""
    is_asked_for = spec.options.command or spec.options.expect_files or spec.options.expect_output
    if is_asked_for or KINDS[spec.kind].starts_without_its_service or not leaves_its_service_uncalled(files, spec):
        return False
    return bool(_STARTS_THE_PROGRAM.search(_tests(files, spec)))


def about_the_real_service(files: ProjectFiles, spec: Spec) -> Remark:
    """With no run of its own, it fails unless its tests pass."""
    start = usage_of(files, None, spec)[0].removesuffix(" --help")
    if spec.manual.examples and not KINDS[spec.kind].port(None):
        start = "; ".join(spec.manual.examples)
    how = f"put your own values in .env and run: {LOAD_SETTINGS}; {start}" if spec.manual.settings else f"run: {start}"
    text = f"The real service was not called, only the stand-ins of its tests. To call it, {how}"
    return Remark(kind="doubt" if needs_no_bare_run(files, spec) else "gap", text=text)


def _tests(files: ProjectFiles, spec: Spec) -> str:
    return "\n".join([*spec.suite.files.values(), *map(files.text, filter(is_test_file, files.python))])
