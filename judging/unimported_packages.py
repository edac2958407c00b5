"""Packages that only execution shows a need for, as when pandas needs openpyxl, or tests need an extra."""

from collections.abc import Callable

from ..dependencies.existing import ExistingDependencies
from ..dependencies.locks.installing import environment_for
from ..dependencies.needs import dependencies_of, named_but_absent
from ..state.attempt import Attempt
from ..state.paths import is_whole_file
from ..state.project import Environment
from ..workspace.files import ProjectFiles
from .monitor import Monitor
from .ranking import Rank, rank
from .reach import reach_after

Validate = Callable[[ProjectFiles, Environment], Attempt]


def with_needed_extras(attempt: Attempt, files: ProjectFiles, monitor: Monitor, validate: Validate) -> Attempt:
    """For a user's project as it came. Its owner installs the extras without which its tests do not load."""
    tests, spec = attempt.tests, monitor.spec
    loads = tests and tests.collected and not any(map(is_whole_file, tests.having("failed")))
    if attempt.number > 1 or attempt.execution is None or spec.job.from_scratch or loads or not spec.judged_by_tests:
        return attempt
    extras = ExistingDependencies(files, spec).extras_in_use(attempt.environment.versions)
    if not extras or attempt.live or not spec.policy.finds_tests:
        return attempt
    files = files.of(ExistingDependencies(files.updated(extras=extras), spec).settled())
    tried = validate(files, environment_for(ExistingDependencies(files, spec), monitor.executor.environments))
    return tried if rank(tried) > rank(attempt) else attempt


def with_unimported_packages(attempt: Attempt, files: ProjectFiles, monitor: Monitor, validate: Validate) -> Attempt:
    """Tries a failed attempt with what the plan and the goal name, and keeps only those that take it further."""
    if attempt.passed or attempt.stage not in ("run", "finished"):
        return attempt
    if attempt.live and not (attempt.crash and attempt.crash.exception in ("ImportError", "ModuleNotFoundError")):
        return attempt
    needed = named_but_absent(files, monitor.spec, attempt.environment)

    def with_packages(packages: list[str]) -> Attempt:
        project = dependencies_of(dependencies_of(files, monitor.spec).changed(packages, []), monitor.spec).settled()
        return validate(files.of(project), monitor.executor.environments.prepare(project.requirements, ()))

    def merit(tried: Attempt) -> Rank:
        return rank(tried.model_copy(update={"reach": reach_after(attempt, tried, files, files)}))

    if not needed or merit(best := with_packages(needed)) <= rank(attempt):
        return attempt
    for package in list(needed):
        fewer = [other for other in needed if other != package]
        if fewer and not best.live and merit(leaner := with_packages(fewer)) >= merit(best):
            best, needed = leaner, fewer
    return best
