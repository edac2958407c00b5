"""A stored version of an application, put where a run expects its first draft."""

from collections.abc import Mapping

from ..dependencies.needs import dependencies_of
from ..kinds.catalogue import KINDS
from ..state.options import Options
from ..state.project import Project
from ..state.replies import PlannedFile
from ..state.run import RunState
from ..state.suite import Suite
from ..state.text import decode
from ..workspace.files import Bodies, ProjectFiles
from .expectations import ApplicationTests
from .task import Task, main_file

_ONLY_THE_GOAL = (
    "The program is used only as the goal says. Rely on no command, route, name, wording, layout or file of its own "
    "that the goal does not give."
)


def planning_options(task: Task, options: Options) -> Options:
    """For a run that pauses once it has a plan, and before any test is written."""
    assert isinstance(task.checks, ApplicationTests)
    return options.model_copy(update={"kind": task.checks.kind, "review": True, "without": [*options.without, "tests"]})


def hint_for_the_planner(task: Task) -> str:
    """It names the files and shows no code, so the plan is the same for a right version and a wrong one."""
    return f"It is written already, as {', '.join(_sources(task.reference))}. {_interface(task)}"


def with_fitted_plan(planned: RunState, task: Task, options: Options) -> RunState:
    """A stored program has not followed the planner's own decisions as a coder would, so no test may rest on them."""
    assert planned.plan is not None
    fitted = {
        "files": [PlannedFile(path=path) for path in _sources(task.reference)],
        "entry_point": _entry_point(task),
        "interface": _interface(task),
        **{name: [] for name in ("assumptions", "questions", "settings", "parts", "functions")},
    }
    plan = planned.plan.model_copy(update=fitted)
    return planned.model_copy(update={"plan": plan, "options": options, "hints": [], "suite": Suite(pending=True)})


def with_draft(state: RunState, version: Mapping[str, bytes], bodies: Bodies) -> RunState:
    """Its requirements follow from its imports, like those of any draft."""
    assert state.plan is not None
    empty = ProjectFiles(Project(base=state.project.base, entry_point=state.plan.entry_point), bodies)
    files = empty.with_text({path: decode(version[path], path) for path in _sources(version)})
    files = files.updated(added=KINDS[state.kind].packages(files))
    return state.model_copy(update={"project": dependencies_of(files, state.spec).settled(), "iterations": 1})


def _sources(version: Mapping[str, bytes]) -> list[str]:
    return sorted(version.keys() - {"requirements.txt"})


def _entry_point(task: Task) -> str:
    assert isinstance(task.checks, ApplicationTests)
    return main_file(task.checks.kind) if KINDS[task.checks.kind].entry_suffix else ""


def _interface(task: Task) -> str:
    return f"{_ONLY_THE_GOAL} Besides that, tests may use this:\n{task.interface}" if task.interface else _ONLY_THE_GOAL
