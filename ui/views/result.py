"""How a run ended: what was verified, what the program wrote, and what to do next."""

import streamlit as st

from ...runs.background import Resume
from ...runs.exports import delivered_files
from ...runs.steering import Steering
from ...runs.verdict import STOP_REASONS, confirmed_by
from ...state.attempt import Attempt
from ...state.run import Result, RunState
from ...store.runs import StoredRun
from ...store.store import Listing
from ...workspace.files import ProjectFiles, diff
from .. import panels, submissions
from ..launching import launch_once
from ..markup import Html, block, label, notice, put, tag
from ..previews import browse, show_file, zipped
from ..summaries import meters, steps_of

_MOST_PREVIEWS = 8


def show(run: StoredRun, listing: Listing) -> None:
    result, state = listing.result, run.state()
    if result.status not in ("verified", "failed"):
        put(notice("There is no result until the run has ended."))
        return
    left, right = st.columns([5, 6], gap="large")
    with left:
        put(*verdict(result, state))
        with st.container(horizontal=True):
            if state.delivery:
                st.download_button(
                    "Download the project" if state.status == "verified" else "Download the best attempt",
                    lambda: zipped(delivered_files(state, run.blobs)),
                    f"sage-{run.id}.zip",
                    "application/zip",
                    on_click="ignore",
                    type="primary",
                    icon=":material/download:",
                )
            replay = {"view": "replay", "step": "0"}
            st.button(
                "Replay it step by step", icon=":material/replay:", on_click=st.query_params.update, args=[replay]
            )
        _larger_budget(run, state)
        if state.delivery:
            _next_change(run, state)
    with right:
        put(meters(listing, steps_of(run), result))
        if state.delivery:
            _delivered(run, state, state.attempt(state.delivery.attempt))


def verdict(result: Result, state: RunState) -> list[Html]:
    attempt = state.delivered
    if attempt and result.status == "verified":
        place = "with no isolation" if result.isolation == "none" else f"isolated by {result.isolation}"
        title = "It works as it is" if result.stop_reason == "already_works" else "Verified"
        tone, lead = "good", f"It passed a clean run on Python {attempt.environment.python}, {place}."
        claims = [f"It {claim}" for claim in ["exits 0", *confirmed_by(attempt)]]
        warnings = list(result.warnings)
        if state.assurance != "tested":
            warnings.insert(
                0, "Not checked: whether its results are right. Read them, or give text that it must print."
            )
    else:
        tone, title, claims, warnings = "bad", "Not verified", result.unmet, result.warnings
        lead = f"It stopped because {STOP_REASONS.get(result.stop_reason, 'it failed')}."
        if attempt and claims:
            lead += " What is wrong with its best attempt:"
    checks = tag("ul.checks", *(tag(f"li.{tone}", claim) for claim in claims))
    summary = tag(f"div.notice.verdict.{tone}", tag("h2", title), tag("p", lead), checks)
    return [summary, *(notice(warning, "setback") for warning in warnings)]


def _larger_budget(run: StoredRun, state: RunState) -> None:
    options = state.options
    larger = {
        "max_iterations": Steering(max_iterations=min(options.max_iterations + 5, 1000)),
        "max_tokens": Steering(max_tokens=max(options.max_tokens * 2, 20_000)),
    }
    if state.stop_reason in larger:
        clicked = st.button("Go on with a larger budget", icon=":material/resume:")
        launch_once("budget", clicked, lambda: Resume(run.id, larger[state.stop_reason]))


def _next_change(run: StoredRun, state: RunState) -> None:
    if state.output_dir:
        put(label("Delivered to"), block(state.output_dir))
    with st.form(f"change-{run.id}", border=False):
        wish = st.text_area("Next change", height=80, placeholder="What should be different?")
        clicked = st.form_submit_button("Make the change", icon=":material/edit:")
    launch_once("change", clicked, lambda: submissions.next_change(run, wish))


def _delivered(run: StoredRun, state: RunState, attempt: Attempt) -> None:
    output, files, repairs = st.tabs(["Output", "Files", "Repairs"])
    with output:
        put(*panels.output(attempt))
        _written(run, state, attempt)
    with files:
        browse(delivered_files(state, run.blobs), f"result-{run.id}")
    with repairs:
        cards = []
        for step in state.history.lineage(attempt):
            cards += panels.repair(step.repair, f"Attempt {step.number}")
        changes = diff(ProjectFiles(state.attempt(1).project, run.blobs), ProjectFiles(attempt.project, run.blobs))
        put(*cards or [tag("p.muted", "No repair is part of this result.")], *panels.changes(changes))


def _written(run: StoredRun, state: RunState, attempt: Attempt) -> None:
    assert state.delivery is not None
    written = state.delivery.outputs or (attempt.execution.written if attempt.execution else {})
    for path, file in list(written.items())[:_MOST_PREVIEWS]:
        put(tag("div", "It wrote ", tag("code", path), tag("span.muted", f" {file.size:,} bytes")))
        show_file(path, run.blobs.get(file.digest))
    if len(written) > _MOST_PREVIEWS:
        put(tag("p.muted", f"It wrote {len(written):,} files in all."))
