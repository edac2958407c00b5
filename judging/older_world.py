"""What new releases break though the project passes, going by how it ran under the releases that worked."""

from ..dependencies.needs import dependencies_of
from ..state.attempt import Attempt
from ..state.check import Check, Criterion
from ..state.execution import Frame
from ..state.history import History
from ..state.text import some_of
from ..workspace.files import ProjectFiles
from .idle_code import lines_gone_idle
from .missing_names import missing_names
from .monitor import Monitor
from .references import working_reference
from .removal_warnings import unanswered_warnings
from .worlds import World

_EVIDENCE = {"releases": missing_names, "removals": unanswered_warnings, "idle code": lines_gone_idle}


def against_the_older_world(attempt: Attempt, files: ProjectFiles, history: History, monitor: Monitor) -> Attempt:
    """Each finding is an unmet check, so it is repaired, or holds its package back."""
    reference = working_reference(attempt, history)
    if not (attempt.passed and reference and reference.environment and monitor.spec.job.only_repairs):
        return attempt
    then = World(files.of(history.attempt(reference.attempt).project), reference.environment, monitor)
    now = World(files, attempt.environment, monitor)
    # A repair answers for the program that failed, and an upgrade for all the code.
    paths = set(now.paths if reference.before_upgrade else dependencies_of(files, monitor.spec).files_in_use())
    checks = list(attempt.checks)
    for kind, evidence in _EVIDENCE.items():
        found: dict[Frame, str] = {place: text for place, text in evidence(then, now) if place.path in paths}
        if found:
            criterion = Criterion.model_validate({"kind": kind, "source": "smoke"})
            detail = some_of([f"{place.path}:{place.line}: {text}" for place, text in found.items()], 10)
            checks.append(Check(criterion=criterion, met=False, detail=detail, places=list(found)[:10]))
    return attempt.model_copy(update={"checks": checks})
