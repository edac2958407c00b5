"""A step of a stored run as plain data, for exports."""

import shlex
from collections.abc import Sequence
from typing import Any

from ..diagnosis.evidence import from_the_probe
from ..diagnosis.failures import describe
from ..kinds.catalogue import kind_of
from ..state.call import Call
from ..state.diagnosis import Diagnosis
from ..state.paths import is_test_module
from ..state.run import RunState
from ..state.shown import Shown
from ..store.runs import StoredRun
from ..store.schema import FORMAT_VERSION
from ..workspace.files import Bodies, ProjectFiles, diff
from ..workspace.handover import handed_over, run_line, was_generated
from ..workspace.readme import COPY_SETTINGS, LOAD_SETTINGS
from .timeline import entry_for, project_at, step_diff
from .wording import use_of

_SMALL_PROJECT = 20


def delivered_files(state: RunState, bodies: Bodies) -> ProjectFiles:
    """What a finished run hands over."""
    assert state.delivery is not None
    return handed_over(state.attempt(state.delivery.attempt), state.delivery, state.spec, bodies)


def delivered_diff(state: RunState, bodies: Bodies) -> str:
    """What a finished run changes in the user's project. Format 1 stored no diff."""
    if state.diff or state.job.from_scratch or state.delivered is None:
        return state.diff
    return diff(ProjectFiles(state.job.as_given(state), bodies), ProjectFiles(state.delivered.project, bodies))


def diagnoses_of(state: RunState, bodies: Bodies) -> list[Diagnosis]:
    """Why the delivered attempt fails, one for each cause. The last attempt of a spent budget was never analysed."""
    attempt = state.delivered
    if attempt is None or attempt.passed or state.findings:
        return []
    if known := state.diagnosis(attempt.number):
        return known.each
    failure = describe(attempt, ProjectFiles(attempt.project, bodies))
    return [Diagnosis(attempt=attempt.number, failure=failure, evidence=list(from_the_probe(attempt)))]


def lines_to_run(state: RunState, bodies: Bodies) -> list[str]:
    """The commands that use the project, in its folder. The user knows how to install one of their own."""
    files = delivered_files(state, bodies)
    if not (state.job.from_scratch or was_generated(files)):
        entry_point = files.project.entry_point
        return [run_line(entry_point, state.command)] if state.command or entry_point else []
    requirements = "requirements.sage.txt" if "requirements.sage.txt" in files else "requirements.txt"
    install = [f"pip install -r {requirements}"] if files.get(requirements, b"").strip() else []
    install += [COPY_SETTINGS, LOAD_SETTINGS] if state.spec.manual.settings else []
    if state.command:
        return [*install, state.command]
    return [*install, *kind_of(state.spec).usage(files, use_of(state.delivered))]


def line_for_tests(state: RunState, bodies: Bodies) -> str:
    """The command that runs the delivered tests, if there are any."""
    if state.delivery is None:
        return ""
    if state.job.from_scratch:
        has_tests = "requirements-test.txt" in delivered_files(state, bodies)
        return "pip install -r requirements-test.txt && pytest" if has_tests else ""
    paths = [path for path, text in state.delivery.tests.items() if text is not None and is_test_module(path)]
    return shlex.join(["pytest", *paths]) if paths else ""


def project_texts(state: RunState, bodies: Bodies) -> dict[str, str]:
    """What SAGE wrote or changed and, of a small project, the user's own source too."""
    files = ProjectFiles(project_at(state), bodies)
    paths = {*files.project.files, *(files.python if len(files.python) <= _SMALL_PROJECT else ())}
    return {path: files.text(path) for path in sorted(paths) if path in files} | state.suite.files


def step_record(run: StoredRun, state: RunState, calls: Sequence[Call]) -> dict[str, Any]:
    whole = state.model_dump(mode="json", exclude={"attempts", "diagnoses", "references", "refusals"})
    produced = {
        "": ("task", "goal", "options", "inputs"),
        "planner": ("plan", "criteria"),
        "questions": ("answers", "plan"),
        "tester": ("suite",),
        "judge": ("suite", "criteria"),
        "review": ("plan", "criteria", "suite"),
        "intake": ("project", "command", "criteria"),
        "upgrader": ("upgrade", "project"),
        "coder": ("project",),
        "sandbox": ("environment",),
        "feedback": ("repair",),
        "challenger": ("challenge",),
        "confirm": ("delivery",),
        "knowledge": ("learnt",),
        "deliver": ("status", "output_dir", "unmet", "warnings", *Shown.model_fields, "changed_files", "pins"),
    }.get(state.node, ())
    record = {"format": FORMAT_VERSION, "run_id": run.id, "summary": entry_for(state).headline}
    record |= {name: whole[name] for name in ("step", "node", "iterations", "usage", "stop_reason", *produced)}
    if state.node == "validator":
        record["attempt"] = state.latest.model_dump(mode="json") | {"passed": state.latest.passed}
    if state.node == "analyser":
        record["diagnosis"] = state.diagnoses[-1].model_dump(mode="json")
    if changes := step_diff(state, run.blobs):
        record["diff"] = changes
    return record | {"calls": [call.model_dump(mode="json") for call in calls if call.step == state.step]}
