"""Packages that a draft needs without importing them, as pandas needs openpyxl. Execution shows which those are."""

from collections.abc import Callable

from ..dependencies.needs import dependencies_of, named_but_absent
from ..state.attempt import Attempt
from ..state.project import Environment
from ..workspace.files import ProjectFiles
from .monitor import Monitor
from .ranking import Rank, rank
from .reach import reach_after

Validate = Callable[[ProjectFiles, Environment], Attempt]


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
