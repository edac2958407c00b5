"""A folder becomes a project."""

import shlex

from ..dependencies.assumptions import assumptions
from ..dependencies.programs import declared_by, with_requirements
from ..judging.criteria import distinct, expectations
from ..judging.oracle import belongs_to_the_tests, runs_tests
from ..state.run import RunState, Update
from ..workspace.handover import RECORD_NAME, read_record
from .services import Services


def intake(state: RunState, services: Services) -> Update:
    """Find what the project needs, what it must do, and which of its files no repair may touch."""
    files = services.files(state.project)
    record = read_record(files.get(RECORD_NAME))
    declared = declared_by(files, state)
    project = with_requirements(state.project, state, services.blobs)
    recorded = (
        expectations(record.expect_files, record.expect_output)
        if state.options.command in (None, record.command)
        else []
    )
    # A change is first run as it stands, so its new expectations wait for the planner.
    asked = [] if state.task == "change" else expectations(state.options.expect_files, state.options.expect_output)
    tests = [path for path in files if belongs_to_the_tests(path, files)]
    names_a_test = not set(tests).isdisjoint(word.removeprefix("./") for word in shlex.split(state.command))
    tests_judge = (runs_tests(state.command) or names_a_test) and not (
        state.task == "change" and "test" in state.goal.lower()
    )
    notes = [*declared.notes, *assumptions(services.files(project), state)]
    if any(path.endswith(".py") for path in tests) and not state.command:
        notes.append('The project has tests, which were not run; --command "pytest -q" makes them the judge.')
    return {
        "project": project,
        "criteria": distinct([*asked, *recorded]),
        "protected": sorted({*state.protected, *record.inputs, *(path for path in tests if tests_judge)}),
        "vouched_for": declared.requirements,
        "iterations": int(state.task != "change"),
        "warnings": state.warned(*notes),
    }
