"""A stored run, step by step. It reads checkpoints, and runs nothing."""

import time
from collections.abc import Sequence

import streamlit as st

from ...judging.layout import generated_tests
from ...judging.ranking import current
from ...runs.masked import MaskedRun
from ...runs.timeline import actor_of, entry_for, project_at, rulings_of_step, step_diff
from ...state.paths import file_of
from ...state.run import RunState
from ...store.runs import StoredRun
from ...store.store import Listing
from ...workspace.files import Bodies, ProjectFiles, diff
from .. import panels
from ..field_names import in_the_apps_words
from ..markup import Html, bullets, label, put, tag
from ..previews import browse
from ..project_in_use import show_use
from ..summaries import show_graph, steps_of, timeline
from . import fork

_SECONDS_A_STEP = 1.5


def show(run: StoredRun, listing: Listing) -> None:
    masked = MaskedRun(run)
    states = [step.state for step in steps_of(masked)]
    number = _current_step(run.id, len(states) - 1)
    state = states[number]
    forking = _controls(run.id, states, number)
    left, right = st.columns([5, 6], gap="large")
    with left:
        show_graph(states[: number + 1])
        put(label("Steps"), timeline(run.id, states, current=number))
    with right:
        _details(masked, state)
    if forking:
        fork.show(run, steps_of(run)[number].state)
    elif f"due-{run.id}" in st.session_state:
        st.set_page_config(run_every=_SECONDS_A_STEP)


def _current_step(run_id: str, last: int) -> int:
    """The address is the one record of the step, so a reload or a copied link shows the same."""
    try:
        number = max(0, min(int(st.query_params.get("step", "0")), last))
    except ValueError:
        number = 0
    if time.monotonic() >= st.session_state.get(f"due-{run_id}", float("inf")):
        number = min(number + 1, last)
        _go(run_id, number, playing=number < last)
    return number


def _go(run_id: str, number: int, playing: bool = False) -> None:
    st.query_params["step"] = str(number)
    if playing:
        st.session_state[f"due-{run_id}"] = time.monotonic() + _SECONDS_A_STEP / 2  # later than the click's own rerun
    else:
        st.session_state.pop(f"due-{run_id}", None)


def _controls(run_id: str, states: Sequence[RunState], number: int) -> bool:
    """Whether a fork was asked for."""
    last, playing = len(states) - 1, f"due-{run_id}" in st.session_state

    def button(name: str, icon: str, target: int, disabled: bool, play: bool = False) -> None:
        st.button(name, icon=f":material/{icon}:", on_click=_go, args=(run_id, target, play), disabled=disabled)

    with st.container(horizontal=True, vertical_alignment="center", key="controls"):
        button("Previous", "chevron_left", number - 1, number == 0)
        if playing:
            button("Pause", "pause", number, False)
        else:
            button("Play", "play_arrow", 0 if number == last else number, last == 0, play=True)
        button("Next", "chevron_right", number + 1, number == last)
        with st.container(gap=None, key="scrubber"):
            st.session_state.slider = number
            st.slider(
                "Step",
                0,
                max(last, 1),
                key="slider",
                on_change=lambda: _go(run_id, st.session_state.slider),
                label_visibility="collapsed",
                disabled=last == 0,
            )
            put(tag("div.ticks", *map(_tick, states)))
        return st.button("Fork from here", icon=":material/fork_right:", on_click=_go, args=(run_id, number))


def _tick(state: RunState) -> Html:
    return tag(f"span.{entry_for(state).tone}", title=f"{state.step}: {actor_of(state)}")


def _details(run: StoredRun, state: RunState) -> None:
    entry = entry_for(state)
    place = tag("small", f"Step {state.step} · {actor_of(state)}")
    details = [] if state.node in ("judge", "validator") else entry.details  # their first tab has these in full
    lines = [tag("div", in_the_apps_words(line, state)) for line in details]
    put(tag(f"div.notice.step.{entry.tone}", place, tag("b", entry.headline), *lines))
    happened, files, output, calls = st.tabs(["What happened", "Files", "Checks and output", "Prompt and reply"])
    hints = [label("Your hints"), bullets(state.hints, "prose")] if state.hints else []
    with happened:
        put(*(_by_the_user if state.by_user else _what_happened)(state, run.blobs), *hints)
        if state.node == "validator":
            show_use(state.latest, run.blobs)
    with files:
        edited = [edit.path for edit in state.repair.result.edits] if state.repair else []
        if same := [attempt.number for attempt in state.attempts if attempt.project == project_at(state)]:
            put(label(f"Files of attempt {same[-1]}"))
        browse(ProjectFiles(project_at(state), run.blobs), f"replay-{run.id}", edited)
    with output:
        ran = [*panels.checks(state.latest, state.suite), *panels.output(state.latest)] if state.attempts else []
        put(*ran or [tag("p.muted", "Nothing has run yet.")])
    with calls:
        put(*panels.calls([call for call in run.calls() if call.step == state.step]))


def _by_the_user(state: RunState, bodies: Bodies) -> list[Html]:
    return panels.changes(step_diff(state, bodies)) or panels.request(state)


def _what_happened(state: RunState, bodies: Bodies) -> list[Html]:
    match state.node:
        case "planner" | "questions" | "review":
            return [*panels.plan(state), *panels.tests(state.suite)]
        case "tester":
            on_the_original = panels.checks(state.attempt(1), state.suite) if state.attempts else []
            return [*panels.tests(state.suite), *on_the_original] or [tag("p.muted", "It goes on without them.")]
        case "judge":
            return _rulings(state, bodies)
        case "intake":
            return panels.criteria(state)
        case "coder" | "feedback" | "upgrader":
            return _repairing(state, bodies)
        case "sandbox":
            return panels.environment(state.environment)
        case "challenger":
            return panels.planted_faults(state.challenge)
        case "validator" | "analyser":
            return _attempt(state, bodies)
    return _ending(state)


def _ending(state: RunState) -> list[Html]:
    if state.delivered:
        return panels.checks(state.delivered, state.suite)
    if state.node == "confirm" and state.attempts:
        return [*panels.checks(state.latest, state.suite), *panels.output(state.latest)]
    return panels.request(state)


def _attempt(state: RunState, bodies: Bodies) -> list[Html]:
    attempt = state.latest
    found = panels.evidence(state.diagnoses[-1]) if state.node == "analyser" else panels.checks(attempt, state.suite)
    return [*found, *panels.output(attempt), *_repair_tried(state, bodies, "The repair under test")]


def _repair_tried(state: RunState, bodies: Bodies, title: str) -> list[Html]:
    """The repair that led to the latest attempt, if one did, and what it changed."""
    attempt = state.latest
    if attempt.repair is None:
        return []
    before = ProjectFiles(state.attempt(attempt.repair.base).project, bodies)
    return [*panels.repair(attempt.repair, title), *panels.changes(diff(before, before.of(attempt.project)))]


def _rulings(state: RunState, bodies: Bodies) -> list[Html]:
    files = ProjectFiles(state.project, bodies)
    files = files.with_text(generated_tests(files, state.spec))
    parts, rulings = [], rulings_of_step(state)
    for ruling in rulings:
        path = file_of(ruling.check)
        parts += panels.ruling(ruling, files.text(path) if path in files else "")
    is_refused = any(ruling.about == "repair" and ruling.outcome == "upheld" for ruling in rulings)
    if is_refused and state.attempts and state.latest.rejected:
        parts += _repair_tried(state, bodies, "The refused repair")
    return parts


def _repairing(state: RunState, bodies: Bodies) -> list[Html]:
    if state.refused and (refused := state.refusals[-1].repair):
        before = ProjectFiles(state.attempt(refused.base).project, bodies)
        return [*panels.repair(refused, "The refused repair"), *panels.proposed_edits(refused, before)]
    done = panels.changes(step_diff(state, bodies))
    if state.node == "feedback":
        done = panels.proposed_edits(state.repair, ProjectFiles(project_at(state), bodies))
    if state.refused:
        done = [tag("p", "No repair could be read from the model's replies. “Prompt and reply” has them.")]
    failure = panels.failure(state.diagnosis(state.repair.base)) if state.repair else []
    if state.node == "feedback" and not state.repair:
        failure = panels.failure(state.diagnosis(current(state.attempts, state.options).number))
    return [*panels.repair(state.repair), *done, *failure]
