"""Requirements that are unreadable, misnamed, impossible or missing."""

import re
from collections.abc import Iterator

from ...dependencies.manifests import rewrite_unreadable
from ...dependencies.manifests.mixed_encoding import decode_mixed
from ...dependencies.packages import (
    WITH_PKG_RESOURCES,
    backport_of,
    is_standard,
    is_well_known,
    known_provider,
    real_name,
)
from ...dependencies.resolving import named_in
from ...state.replies import Edit, FeedbackResult
from ...state.requirements import is_requirement, name_of, names_of, parse_requirement, unpinned
from .case import Case, Proposal, requiring

_ASKS_FOR = re.compile(
    r"""pip3? install (?:-U |--upgrade )?[`'"]?([A-Za-z][\w.-]*\w(?:\[[\w,-]+\])?)"""
    r"""|(?i:optional dependency|requires?(?: the)?|install|Import|features you requested:) [`'"]?([A-Za-z][\w.-]*\w)"""
    r"""|^\s*[`'"]?([A-Za-z][\w.-]*\w)[`'"]? (?:package |library )?"""
    r"""(?:is not installed|is required|not found|must be installed)""",
    re.MULTILINE,
)


def unreadable_requirements(case: Case) -> Iterator[Proposal]:
    declared = case.dependencies.declared
    edits = []
    for path, text in rewrite_unreadable(case.files, declared).items() if declared.unreadable else ():
        if decode_mixed(case.files[path]).fault:  # deleting it first drops its old encoding
            edits += [Edit(path=path, action="delete"), Edit(path=path, action="create", replace=text)]
        else:
            edits.append(Edit(path=path, action="modify", find=case.files.text(path), replace=text))
    if edits:
        yield Proposal(FeedbackResult(root_cause=declared.unreadable[0], edits=edits))


def misnamed_requirements(case: Case) -> Iterator[Proposal]:
    """A module's name given for its distribution's, a standard module, or a name that nothing has or imports."""
    error, requirements = case.attempt.environment.error, case.attempt.project.requirements
    at_fault = named_in(error, requirements) if error else []
    if case.crash.exception in ("ImportError", "ModuleNotFoundError", "AttributeError", "SyntaxError"):
        blamed = " ".join([case.crash.message, *(frame.path for frame in case.crash.frames if not frame.own)])
        at_fault = [text for text in named_in(blamed, requirements) if real_name(name_of(text))]
    if not at_fault:
        return
    standard = [text for text in requirements if error and is_standard(name_of(text).replace("-", "_"))]
    renamed = {
        text: real for text in requirements if (real := real_name(name_of(text))) and (error or text in at_fault)
    }
    if any(text in standard or text in renamed for text in at_fault):
        causes = [f"{name_of(text)} is part of Python" for text in standard]
        causes += [f"the package for {name_of(text)} is {real}" for text, real in renamed.items()]
        yield requiring("; ".join(causes), list(renamed.values()), [name_of(text) for text in (*standard, *renamed)])
    elif "was not found in the" in error:
        imported = names_of(case.dependencies.imported())
        unknown = [name for name in map(name_of, at_fault) if f"{name} was not found" in error and name not in imported]
        if unknown:
            yield requiring(f"{', '.join(unknown)} does not exist, and nothing imports it", remove=unknown)


def other_requirements(case: Case) -> Iterator[Proposal]:
    """What the resolver, or a library's own list of extras, has shown to be worth trying."""
    for pins in case.diagnosis.workable:
        names = ", ".join(pins)
        if case.attempt.environment.error:
            yield requiring(f"the pinned versions conflict or have no wheel for this Python, but {names} will do", pins)
        else:
            yield requiring(f"a library asks for its optional dependency {names}", pins)


def missing_module(case: Case) -> Iterator[Proposal]:
    """Imported and not declared, or wanted by a library as an optional extra. No unknown name is added."""
    said = "\n".join([case.crash.message, *case.crash.causes])
    installed = case.attempt.environment.versions
    by_library = bool(case.crash.frames) and not case.crash.frames[-1].own
    if by_library:
        for wanted in _asked_for(said):
            if name_of(wanted) not in installed or parse_requirement(wanted).extras:
                yield requiring(f"a library asks for its optional dependency {wanted}", [_keeping_range(wanted, case)])
    for module in re.findall(r"No module named '([\w.]+)'", said):
        top = module.partition(".")[0]
        if backport := backport_of(top):
            yield requiring(f"{top} has left the standard library, and {name_of(backport)} provides it", [backport])
        elif module == "pkg_resources":
            cause = "pkg_resources no longer comes with Python's environments, nor with today's setuptools"
            yield requiring(cause, [WITH_PKG_RESOURCES])
        elif name := known_provider(module) or _listed_for_tests(top, case):
            undeclared = [other for other in case.dependencies.imported() if is_well_known(other)]
            missing = [text for text in dict.fromkeys([name, *undeclared]) if name_of(text) not in installed]
            if name in missing:
                yield requiring(f"{', '.join(missing)} is imported but not declared", missing)


def obsolete_test_tools(case: Case) -> Iterator[Proposal]:
    """A bound holds pytest or its plugins at a release that fails before it gets to the project."""
    attempt = case.attempt
    is_an_upgrade = case.spec.job.original_must_work  # whose old releases do run
    if attempt.execution is None or is_an_upgrade or any(frame.own for frame in case.crash.frames):
        return
    said = attempt.execution.stderr + attempt.execution.stdout
    if (attempt.tests and attempt.tests.passed) or not re.search(r"<site-packages>/_?pytest", said):
        return
    installed, freed = attempt.environment.versions, []
    for text in attempt.project.requirements:
        is_held = any(bound.operator in ("==", "<", "<=", "~=") for bound in parse_requirement(text).specifier)
        if is_held and name_of(text).partition("-")[0] == "pytest" and name_of(text) in installed:
            freed.append(f"{unpinned(text)}>={installed[name_of(text)]}")
    if freed:
        python = attempt.environment.python
        yield requiring(f"the release of pytest that the project asks for does not run on Python {python}", freed)


def _listed_for_tests(module: str, case: Case) -> str | None:
    listed = (name_of(text) for text in case.spec.vouched_for)
    return next((name for name in listed if name.replace("-", "_") == module.lower()), None)


def _asked_for(message: str) -> list[str]:
    """Only well-known names: the words around "install" are as often prose."""
    words = (next(filter(None, groups)) for groups in _ASKS_FOR.findall(message))
    names = (real_name(word) or word for word in words if is_requirement(word))
    return list(dict.fromkeys(name for name in names if is_well_known(name)))


def _keeping_range(wanted: str, case: Case) -> str:
    declared = (text for text in case.attempt.project.requirements if name_of(text) == name_of(wanted))
    return wanted + next((str(parse_requirement(text).specifier) for text in declared), "")
