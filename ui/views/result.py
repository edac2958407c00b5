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
from ...runs.wording import Note, gave_no_usable_repair, has_passed, larger_budgets, worded
from ...state.attempt import Attempt
from ...state.errors import InputError
from ...state.run import Result, RunState
from ...state.shown import Clause, ReportedCheck
from ...store.runs import StoredRun
from ...store.store import Listing
from ...workspace.files import ProjectFiles, diff
from .. import panels, submissions
from ..field_names import in_the_apps_words
from ..fields import resume_fields
from ..launching import launch_once
from ..markup import Html, block, bullets, label, notice, put, table, tag
from ..previews import browse, show_file, zipped
from ..project_in_use import show_use
from ..summaries import meters, steps_of

_MOST_PREVIEWS = 8
_MOST_CHECKS = 500


def show(run: StoredRun, listing: Listing, refuted: bool) -> None:
    result, state = listing.result, run.state()
    if result.status not in ("verified", "failed"):
        put(notice("There is no result until the run has ended."))
        return
    masked = MaskedRun(run, state)
    result, shown = masked.mask.hide(result), masked.mask.hide(state)
    left, right = st.columns([5, 6], gap="large")
    with left:
        put(*verdict(result, shown, refuted))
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
        if summary := summary_of(shown, masked.blobs):
            put(label("For a pull request"))
            st.code(summary, language="markdown", wrap_lines=True)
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


def verdict(result: Result, state: RunState, refuted: bool) -> list[Html]:
    """`refuted` is for a verified run that a benchmark's grader failed."""
    found = worded(result, state.delivered, state)
    if refuted:
        lead = f"It passed SAGE's own checks, with the assurance '{result.assurance}', but failed the grader's."
        found = replace(found, title="False success", tone="bad", lead=lead, advice="")
    parts = [tag("h2", found.title), tag("p", found.lead)]
    for finding in result.findings:
        parts += [tag("p", tag("code", finding.where), " ", finding.what)]
        parts += [block(text) for text in (finding.input, finding.command) if text]
    if not (found.passed or result.findings):
        parts.append(
            tag("ul.checks", *(tag("li.bad.prose", in_the_apps_words(fault, state)) for fault in result.unmet))
        )
    if found.setting:
        parts.append(tag("p", found.setting))
    claims = [tag("li.good", f"It {claim}") for claim in found.claims]
    parts.append(tag("ul.checks", *claims, *(tag(f"li.{note.tone}", *_note(note)) for note in found.notes)))
    for statement in found.account:
        parts += [tag("p", statement.sentence), bullets(statement.items, "account")]
    if found.advice:
        parts.append(tag("p.muted", in_the_apps_words(found.advice)))
    return [
        tag(f"div.notice.verdict.{found.tone}", *parts),
        *(tag("div.notice.updated.setback", *_note(note)) for note in found.updated),
        *(notice(in_the_apps_words(warning, state), "setback") for warning in found.warnings),
    ]


def _note(note: Note) -> list[object]:
    reason = in_the_apps_words(note.reason) if note.outcome == "and" else note.reason
    return [tag("b", note.outcome), " ", tag("code", note.name), tag("div", reason)]


def _every_check(checks: list[ReportedCheck]) -> list[Html]:
    tones = {"passed": "good", "failed": "bad", "withdrawn": "setback", "skipped": ""}
    rows = []
    for check in checks[:_MOST_CHECKS]:
        outcome = tag(f"span.badge.{tones[check.outcome]}", check.outcome)
        rows.append([outcome, tag("div", tag("code", check.name), tag("div.muted", check.reason)), check.source])
    parts = [table(["Outcome", "Check", "Source"], rows, "outcomes")]
    if len(checks) > _MOST_CHECKS:
        parts.append(tag("p.muted", f"There are {len(checks):,} checks in all."))
    return parts


def _clauses(clauses: list[Clause]) -> list[Html]:
    tones = {"passed": "good", "failed": "bad", "untested": "setback"}
    rows = []
    for clause in clauses:
        words = tag("div", clause.text, tag("div.muted", ", ".join(clause.checks[:10])))
        rows.append([tag(f"span.badge.{tones[clause.outcome]}", clause.outcome), words])
    return [table(["Outcome", "Clause"], rows, "outcomes")] if rows[1:] else []


def _which_is_right(run: StoredRun, state: RunState, read: Callable[[], Choices]) -> None:
    tests, rulings = unsettled_tests(state) if state.stop_reason == "in_doubt" else [], []
    for number, test in enumerate(tests, 1):
        put(tag("p", "Which is right, the program or ", tag("code", test.check), "?"))
        sides, key = (
            {"program": "The program: drop the test", "test": "The test: repair the program"},
            f"right-{run.id}-{state.step}-{number}",
        )
        side = st.radio(
            f"Ruling {number}", sides, None, sides.__getitem__, key, horizontal=True, label_visibility="collapsed"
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
    is_stuck = state.stop_reason in (
        "needs_permission",
        "stalled",
        "gave_up",
        "no_usable_reply",
    ) or gave_no_usable_repair(state)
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
    if state.job.from_scratch and (lines := lines_to_run(state, run.blobs)):
        put(label("To run it"), block("\n".join(lines)))
    if tests := line_for_tests(state, run.blobs):
        put(label("To run its tests"), block(tests))
    wish = st.text_area("Next change", key=f"change-{run.id}", height=80, placeholder="What should be different?")
    clicked = st.button("Make the change", icon=":material/edit:")
    launch_once("change", clicked, lambda: submissions.next_change(run, wish, read()))


def _delivered(run: StoredRun, state: RunState, attempt: Attempt) -> None:
    output, checks, files, repairs = st.tabs(["Output", "Checks", "Files", "Repairs"])
    with output:
        show_use(attempt, run.blobs)
        put(*panels.output(attempt))
        _written(run, state, attempt)
    with checks:
        put(
            *_clauses(state.clauses),
            *(_every_check(state.checks) if state.checks else panels.checks(attempt, state.suite)),
        )
    with files:
        browse(delivered_files(state, run.blobs), f"result-{run.id}")
    with repairs:
        cards = []
        for step in state.history.repairs(attempt):
            cards += panels.repair(step.repair, f"Attempt {step.number}")
        changes = delivered_diff(state, run.blobs)
        if state.job.from_scratch:
            draft = state.history.lineage(attempt)[0]
            changes = diff(ProjectFiles(draft.project, run.blobs), ProjectFiles(attempt.project, run.blobs))
        put(*cards or [tag("p.muted", "No repair is part of this result.")], *panels.changes(changes))


def _written(run: StoredRun, state: RunState, attempt: Attempt) -> None:
    assert state.delivery is not None
    written = state.delivery.outputs or (attempt.execution.written if attempt.execution else {})
    for path, file in list(written.items())[:_MOST_PREVIEWS]:
        put(tag("div", "It wrote ", tag("code", path), tag("span.muted", f" {file.size:,} bytes")))
        show_file(path, run.blobs.get(file.digest))
    if len(written) > _MOST_PREVIEWS:
        put(tag("p.muted", f"It wrote {len(written):,} files in all."))
