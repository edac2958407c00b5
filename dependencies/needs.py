"""The way in to a project's dependencies."""

import re
from collections.abc import Iterable, Iterator

from ..source.imports import own_module_names
from ..state.execution import Crash
from ..state.project import Environment, Project
from ..state.requirements import is_requirement, is_suggestible, name_of, names_of, parse_requirement, unpinned
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .base import Dependencies, imported_distributions
from .manifests import read_declared
from .packages import is_standard, is_well_known, known_provider


def dependencies_of(files: ProjectFiles, spec: Spec) -> Dependencies:
    return spec.job.dependencies(files, spec)


def sourcing_changes(files: ProjectFiles) -> list[str]:
    """A run installs by the user's own sources and overrides, so it could not verify a project that has others."""
    original = files.updated(files={}, deleted=[], requires_dist=None)
    edited = files.updated(requires_dist=None)
    script = files.project.entry_point or None
    before, after = (read_declared(each, script, with_tests=True) for each in (original, edited))
    if len(after.unsupported) > len(before.unsupported):
        return after.unsupported
    if differing := sorted(before.sourcing.statements ^ after.sourcing.statements):
        return [f"A repair may not change where packages come from, nor an override, and this changes {differing[0]}."]
    return []


def unfamiliar_packages(project: Project, spec: Spec) -> Iterator[str]:
    """A warning for each package that SAGE or a model chose and that is not well known."""
    declared = names_of(spec.vouched_for)
    doubt = "Models invent names" if spec.job.from_scratch else "It is new to the project"
    for text in filter(is_requirement, project.requirements):
        if name_of(text) not in declared and not is_well_known(text):
            yield (
                f"{unpinned(text)} is not on SAGE's list of well-known packages. {doubt}, so check that it is the "
                "package you mean."
            )


def unknown_modules(crash: Crash | None, files: ProjectFiles, spec: Spec) -> Iterator[str]:
    """Why SAGE installed nothing for a module that is missing."""
    missing = re.match(r"No module named '(\w+)'", crash.message) if crash else None
    if missing is None:
        return
    module = missing[1]
    if not (is_standard(module) or known_provider(module) or module in own_module_names([*files, *spec.left_out])):
        yield (
            f"{module} is missing: the project has no such module, and it is not a well-known package, so SAGE "
            "installed nothing by that name. If a package provides it, add that to the project's requirements."
        )


def likely_needed(files: ProjectFiles, spec: Spec) -> list[str]:
    """The plan's well-known packages, which a draft will probably import."""
    if spec.plan is None or not spec.policy.infers_requirements:
        return []
    planned = dependencies_of(files, spec).corrected(list(filter(is_suggestible, spec.plan.requirements)))
    return list(filter(is_well_known, planned))


def needed_by_tests(files: ProjectFiles, paths: Iterable[str]) -> list[str]:
    """Only well-known packages: a name that a model made up for a test is never installed."""
    imported = imported_distributions(files, paths)
    return list(dict.fromkeys(["pytest", *filter(is_well_known, imported)]))


def named_but_absent(files: ProjectFiles, spec: Spec, installed: Environment) -> list[str]:
    """The well-known packages that a generated project's plan or goal names, and that it does not have."""
    if not (spec.job.from_scratch and spec.policy.infers_requirements):
        return []
    named = [word for word in re.findall(r"[A-Za-z][\w-]+", spec.goal) if is_suggestible(word) and is_well_known(word)]
    absent = {}
    for text in [*dependencies_of(files, spec).corrected(named), *likely_needed(files, spec)]:
        is_missing = name_of(text) not in installed.versions or bool(parse_requirement(text).extras)
        if is_missing and text not in files.project.requirements and name_of(text) not in files.project.dropped:
            absent[name_of(text)] = text
    return list(absent.values())[-6:]
