"""How a run ended: what was verified, what the program wrote, and what to do next."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from ...runs.background import Resume
from ...runs.choices import Choices
from ...runs.exports import delivered_diff, delivered_files, line_for_tests, lines_to_run
from ...runs.masked import MaskedRun
from ...runs.resuming import outdates_a_verdict
from ...runs.rulings import unsettled_tests
from ...runs.upgrade_summary import summary_of
from ...runs.wording import gave_no_usable_repair, has_passed, larger_budgets
from ...state.attempt import Attempt
from ...state.errors import InputError
from ...state.run import RunState
from ...store.runs import StoredRun
from ...store.store import Listing
from ...workspace.files import ProjectFiles, diff
from .. import panels, submissions
from ..fields import resume_fields
from ..launching import launch_once
from ..markup import block, label, notice, put, rendered, tag
from ..previews import browse, show_file, zipped
from ..project_in_use import show_use
from ..summaries import meters, steps_of
from ..verdict import every_check, verdict

_MOST_PREVIEWS = 8
_SIDES = {"program": "The program: drop the test", "test": "The test: repair the program"}
_STUCK = ("needs_permission", "stalled", "gave_up", "no_usable_reply")


def show(run: StoredRun, listing: Listing, refuted: bool) -> None:
    result, state = listing.result, run.state()
    if result.status not in ("verified", "failed"):
        put(notice("There is no result until the run has ended."))
        return
    masked = MaskedRun(run, state)
    result, shown = masked.mask.hide(result), masked.mask.hide(state)
    left, right = st.columns([5, 6], gap="large")
    with left:
        summary, told = summary_of(shown, masked.blobs), verdict(result, shown, refuted)
        put(*([told[0], rendered(summary)] if summary else told))
        question = st.container()
        with st.container(horizontal=True):
            if state.delivery and state.job.delivers:
                st.download_button(
                    "Download the project" if has_passed(result) else "Download the best attempt",
                    lambda: zipped(delivered_files(state, run.blobs), state.spec),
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
        if summary:
            st.expander("As Markdown, for a pull request").code(summary, language="markdown", wrap_lines=True)
        above = st.container()
        choices = Choices if refuted else _other_options(run, state)
        with question:
            _which_is_right(run, state, choices)
        with above:
            _larger_budget(run, state, choices)
        if state.delivery and state.job.delivers:
            _next_change(run, state, choices)
        elif result.diff:
            put(label("To keep the new tests"), block(f"sage export {run.id} --format patch | patch -p1 --binary"))
            put(*panels.changes(result.diff))
    with right:
        put(meters(listing, steps_of(run), result))
        if state.delivery:
            _delivered(masked, shown, shown.attempt(state.delivery.attempt))


def _which_is_right(run: StoredRun, state: RunState, read: Callable[[], Choices]) -> None:
    tests, rulings = unsettled_tests(state) if state.stop_reason == "in_doubt" else [], []
    for number, test in enumerate(tests, 1):
        put(tag("p", "Which is right, the program or ", tag("code", test.check), "?"))
        key = f"right-{run.id}-{state.step}-{number}"
        side = st.radio(
            f"Ruling {number}", _SIDES, None, _SIDES.__getitem__, key, horizontal=True, label_visibility="collapsed"
        )
        rulings += [f"{test.check}={side}"] if side else []
    if tests:
        clicked = st.button("Go on with this ruling", type="primary", icon=":material/gavel:", disabled=not rulings)
        launch_once("ruling", clicked, lambda: Resume(run.id, replace(read(), right=rulings)))


def _larger_budget(run: StoredRun, state: RunState, read: Callable[[], Choices]) -> None:
    def job() -> Resume:
        choices = read()
        larger = {state.stop_reason: larger_budgets(state.options)[state.stop_reason]}
        return Resume(run.id, replace(choices, options=larger | dict(choices.options)))

    if state.stop_reason in ("max_iterations", "max_tokens") and not gave_no_usable_repair(state):
        launch_once("budget", st.button("Go on with a larger budget", icon=":material/resume:"), job)


def _other_options(run: StoredRun, state: RunState) -> Callable[[], Choices]:
    """What it returns reads its fields, which count for every button on the page."""
    is_stuck = state.stop_reason in _STUCK or gave_no_usable_repair(state)
    first = "Model" if state.assurance == "none" else "Expectations"
    if state.stop_reason == "needs_permission":
        first = "Sandbox"
    with st.expander("Go on with other options", expanded=is_stuck):
        read = resume_fields(f"result-{run.id}", state, run.settings(), first)
        clicked = st.button("Go on with these", icon=":material/resume:")

    def job() -> Resume:
        choices = read()
        if not choices:
            raise InputError("Change an option first: with the same ones it would end the same way.")
        if state.status == "verified" and not outdates_a_verdict(choices):
            raise InputError("It has passed, so no model would be asked. Ask for a change, or fork from a step.")
        return Resume(run.id, choices)

    launch_once("options", clicked, job)
    return read


def _next_change(run: StoredRun, state: RunState, read: Callable[[], Choices]) -> None:
    if state.output_dir:
        put(label("Delivered to"), block(state.output_dir))
    if (source := run.settings().source_dir) and not run.settings().apply:
        put(tag("p.muted", "Your folder, ", tag("code", source), ", is unchanged."))
    if lines := lines_to_run(state, run.blobs):
        put(label("To run it"), block("\n".join(lines)))
    if tests := line_for_tests(state, run.blobs):
        put(label("To run its tests"), block(tests))
    wish = st.text_area("Next change", key=f"change-{run.id}", height=80, placeholder="What should be different?")
    clicked = st.button("Make the change", icon=":material/edit:")
    launch_once("change", clicked, lambda: submissions.next_change(run, wish, read()))


def _delivered(run: StoredRun, state: RunState, attempt: Attempt) -> None:
    """Of the user's own project, what changed comes first."""
    changes = delivered_diff(state, run.blobs)
    names = ["Output", "Checks", "Files"]
    names.insert(0 if changes else len(names), "Changes")
    tabs = dict(zip(names, st.tabs(names), strict=True))
    with tabs["Output"]:
        show_use(attempt, run.blobs)
        put(*panels.output(attempt))
        _written(run, state, attempt)
    with tabs["Checks"]:
        checks = every_check(state.checks) if state.checks else panels.checks(attempt, state.suite)
        put(*panels.planted_faults(state.challenge), label("Checks"), *checks)
    with tabs["Files"]:
        browse(delivered_files(state, run.blobs), f"result-{run.id}")
    with tabs["Changes"]:
        cards = []
        for step in state.history.repairs(attempt):
            cards += panels.repair(step.repair, f"Attempt {step.number}")
        if state.job.from_scratch:
            draft = state.history.lineage(attempt)[0]
            changes = diff(ProjectFiles(draft.project, run.blobs), ProjectFiles(attempt.project, run.blobs))
        put(*panels.changes(changes), *cards or [tag("p.muted", "No repair is part of this result.")])


def _written(run: StoredRun, state: RunState, attempt: Attempt) -> None:
    assert state.delivery is not None
    written = state.delivery.outputs or (attempt.execution.written if attempt.execution else {})
    aside = "" if state.delivery.outputs or not state.job.delivers else ", in SAGE's run only: not in the download"
    for path, file in list(written.items())[:_MOST_PREVIEWS]:
        put(tag("div", "It wrote ", tag("code", path), tag("span.muted", f" {file.size:,} bytes{aside}")))
        show_file(path, run.blobs.get(file.digest))
    if len(written) > _MOST_PREVIEWS:
        put(tag("p.muted", f"It wrote {len(written):,} files in all."))
