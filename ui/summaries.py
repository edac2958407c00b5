"""A run at a glance: its title, its standing, its budget, its graph and its timeline."""

import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePath
from typing import NamedTuple

import streamlit as st

from ..bench.membership import BenchmarkRun
from ..runs.timeline import actor_of, entry_for
from ..runs.wording import PLAN_REJECTED, graded_status
from ..state.errors import InputError
from ..state.jobs import job_named
from ..state.run import Result, RunState, Usage
from ..store.runs import Step, StoredRun
from ..store.store import Listing, Store
from .diagram import draw
from .grading import is_refuted
from .markup import Html, tag
from .navigation import address

_LEGEND = (
    "A step is one visit to a box; a number on an arrow says how often it was followed, and a dashed one was not. "
    "An attempt is one run of the project. An iteration is one draft or repair, which the budget counts. "
    "Capitals name the roles of the repair loop."
)


class Standing(NamedTuple):
    words: str
    tone: str


NOT_STARTED = Standing("Not started", "")
CRASHED = Standing("Crashed", "bad")
_BY_STOP_REASON = {
    "assurance_too_low": Standing("Below required assurance", "bad"),
    "plan_rejected": Standing(PLAN_REJECTED, ""),
    "awaiting_answers": Standing("Awaiting answers", "setback"),
}
_UNDER_WAY = {"running": Standing("Running", "busy"), "waiting": Standing("Awaiting review", "setback")}


def standing_of(run: StoredRun, result: Result, part: BenchmarkRun | None = None) -> Standing:
    if is_refuted(result, part):
        return Standing("False success", "bad")
    if result.status != "verified" and result.stop_reason in _BY_STOP_REASON:
        return _BY_STOP_REASON[result.stop_reason]
    if result.status != "interrupted":
        return _UNDER_WAY.get(result.status) or Standing(*graded_status(result))
    activity = run.activity()
    if activity.pid:  # a process that is stopped clears its pid from the record; one that is killed cannot
        return CRASHED
    return Standing("Stopped", "setback") if activity.error or run.steps() else NOT_STARTED


def badge(standing: Standing) -> Html:
    return tag(f"span.badge.{standing.tone}", standing.words)


def listing_of(run: StoredRun, listings: Sequence[Listing]) -> Listing:
    for listing in listings:
        if listing.result.run_id == run.id:
            return listing
    raise InputError(f"Run {run.id} has been removed.")


def asked_for(store: Store, parameter: str) -> StoredRun:
    if not (prefix := st.query_params.get(parameter)):
        raise InputError("This address names no run; History lists them all.")
    return store.find(prefix)


def title_of(listing: Listing) -> str:
    if job_named(listing.task).needs_words:
        return listing.title
    folder = PurePath(listing.title)
    if not folder.is_absolute():  # a described bug
        return f"{listing.task.capitalize()}: {listing.title}"
    return f"{listing.task.capitalize()} {folder.name}"


def date_of(listing: Listing) -> str:
    return f"{datetime.fromtimestamp(listing.created):%Y-%m-%d %H:%M}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(round(seconds), 0), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def steps_of(run: StoredRun) -> list[Step]:
    """A run that was killed before its first checkpoint still has its request."""
    return run.steps() or [Step(datetime.now().astimezone(), run.start())]


def meters(listing: Listing, steps: Sequence[Step], result: Result) -> Html:
    options = steps[-1].state.options
    until = time.time() if result.status == "running" else steps[-1].time.timestamp()
    tokens = Usage(**result.model_dump(include=set(Usage.model_fields))).tokens
    return tag(
        "div.meters",
        _meter("Elapsed", duration(until - listing.created) if len(steps) > 1 or result.status == "running" else "-"),
        _meter("Iterations", result.iterations, options.max_iterations),
        _meter("Tokens", tokens, options.max_tokens),
        _meter("Model calls", result.model_calls),
    )


def _meter(name: str, used: int | str, budget: int = 0) -> Html:
    if not budget:
        return tag("div", tag("small", name), tag("b", used))
    bar = tag("div.bar", tag("div", style=f"width:{min(int(used) / budget, 1):.1%}"))
    return tag("div", tag("small", name), tag("b", f"{used:,}"), tag("span.muted", f" / {budget:,}"), bar)


def show_graph(states: Sequence[RunState], working_on: str = "") -> None:
    path = [state.node for state in states if state.node]
    picture = draw([*path, working_on], busy=True) if working_on else draw(path, entry_for(states[-1]).tone)
    # st.html drops SVG. The picture holds nothing of a run but the names of nodes and counts.
    st.markdown(tag("div.sage", picture, tag("p.muted.legend", _LEGEND)), unsafe_allow_html=True)


def timeline(run_id: str, states: Sequence[RunState], current: int | None = None, shared: int = -1) -> Html:
    """Each row leads to its step. Those up to `shared` are dimmed."""
    rows = []
    for state in states:
        entry = entry_for(state)
        setback = tag("em", entry.details[-1]) if entry.tone == "setback" and entry.details else ""
        cells = [tag("span.muted", state.step), tag("b", actor_of(state)), tag("span", entry.headline, setback)]
        marks = {"current": state.step == current, "shared": state.step <= shared}
        link = address("run", run=run_id, view="replay", step=state.step)
        rows.append(tag(f"a.{entry.tone}", *cells, class_if=marks, href=link))
    return tag("div.timeline", *rows)
