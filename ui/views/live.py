"""A run as it happens."""

import time

import streamlit as st

from ...runs.masked import MaskedRun
from ...runs.timeline import project_at
from ...state.run import RunState
from ...store.runs import Activity, StoredRun
from ...store.store import Listing
from ...workspace.files import ProjectFiles
from .. import panels
from ..field_names import in_the_apps_words
from ..markup import Html, block, errors_as_sentences, label, put, tag
from ..previews import browse
from ..summaries import duration, meters, show_graph, steps_of, timeline
from . import review

_DOING = {
    "planner": "Planning the project",
    "tester": "Writing tests",
    "questions": "Reading your answers",
    "review": "Reading your decision",
    "intake": "Reading the folder",
    "upgrader": "Choosing newer releases",
    "coder": "Writing code",
    "tools": "Carrying out the model's tool calls",
    "sandbox": "Preparing the environment",
    "validator": "Running the project",
    "judge": "Reviewing a repair, or settling a dispute",
    "challenger": "Planting faults",
    "analyser": "Gathering evidence",
    "feedback": "Choosing a repair",
    "confirm": "Running it again, from clean",
    "knowledge": "Keeping what it learnt",
    "deliver": "Delivering the project",
}


def show(run: StoredRun, listing: Listing) -> None:
    running = listing.result.status == "running"
    st.fragment(_board, run_every=0.7 if running else None)(run, listing)


def _board(run: StoredRun, listing: Listing) -> None:
    with errors_as_sentences():
        masked = MaskedRun(run)
        steps, result, activity = steps_of(masked), run.result(), run.activity()
        states = [step.state for step in steps]
        state, running, waiting = states[-1], result.status == "running", result.status == "waiting"
        working_on = ("questions" if state.awaits_answers else "review") if waiting else ""
        # A node's checkpoint is written a moment before the next node reports.
        if running and activity.since > steps[-1].time.timestamp():
            working_on = activity.node
        left, right = st.columns([5, 6], gap="large")
        with left:
            show_graph(states, working_on)
            put(label("Steps, the latest first"), timeline(run.id, states[::-1]))
        with right:
            put(meters(listing, steps, result), *(_now(activity, run.settings().timeout) if running else []))
            if waiting and state.awaits_answers:
                review.ask(run, run.state())
            elif waiting:
                review.show(run, run.state())
            else:
                _work_so_far(masked, state)


def _now(activity: Activity, limit: float) -> list[Html]:
    spent = duration(time.time() - activity.since) if activity.since else ""
    if activity.node == "validator":
        spent += f" of at most {duration(limit)}"
    doing = tag("div", tag("b", _DOING.get(activity.node, "Starting")), tag("span.muted", f" {spent}"))
    status = tag("div.notice.busy", doing, in_the_apps_words(activity.note))
    return [status, block(activity.text, "stream")] if activity.text else [status]


def _work_so_far(run: StoredRun, state: RunState) -> None:
    progress, code, plan = st.tabs(["Progress", "Code", "Plan"])
    planned = panels.plan(state) or panels.request(state)
    with progress:
        put(*(_latest(state) if state.attempts else planned))
    with code:
        browse(ProjectFiles(project_at(state), run.blobs), f"live-{run.id}")
    with plan:
        put(*planned, *panels.tests(state.suite))


def _latest(state: RunState) -> list[Html]:
    attempt = state.latest
    failure = panels.failure(state.diagnosis(attempt.number))
    return [*failure, *panels.repair(state.repair), *panels.checks(attempt, state.suite), *panels.output(attempt)]
