"""One run: its heading, what can be done with it now, and the choice of view."""

from collections.abc import Sequence

import streamlit as st

from ...bench.membership import benchmark_runs
from ...runs import background
from ...store.runs import StoredRun
from ...store.store import Listing
from ..field_names import in_the_apps_words
from ..fields import resume_fields
from ..grading import grading, is_refuted
from ..launching import launch_once
from ..markup import Html, errors_as_sentences, notice, put, tag
from ..navigation import address, open_store
from ..summaries import CRASHED, NOT_STARTED, Standing, asked_for, badge, date_of, listing_of, standing_of, title_of
from . import live, replay, result

_VIEWS = ("live", "replay", "result")


def show() -> None:
    store = open_store()
    run, listings = asked_for(store, "run"), store.listings()
    listing = listing_of(run, listings)
    ended = listing.result.status in ("verified", "failed")
    part = benchmark_runs(store, listings).get(run.id)
    standing, active = standing_of(run, listing.result, part), not ended and run.is_active()
    view = _chosen_view(ended)
    with st.container(horizontal=True, vertical_alignment="center", key="masthead"):
        facts = [
            badge(standing),
            tag("code", run.id),
            tag("span", date_of(listing)),
            *_relatives(run, listing, listings),
        ]
        put(tag("h1.title", title_of(listing), title=listing.title), tag("div.facts", *facts))
        stop = active and st.button("Stop", icon=":material/stop_circle:")
        interrupted = listing.result.status == "interrupted"
        resume = interrupted and not active and st.button("Resume", type="primary", icon=":material/resume:")
        _view_switch(view)
    with st.container(key="watch"):  # apart from the notices, one of which a late turn of it could erase
        if not ended:  # a rerun that nobody asked for can swallow a click
            _watch(run, standing, active)
    with st.container(key="notices"), errors_as_sentences():
        if part:
            put(grading(listing.result, part))
        if interrupted:
            put(_interruption(run, standing))
            _resume(run, resume)
        if stop:
            background.stop(run)
    if view == "result":
        result.show(run, listing, is_refuted(listing.result, part))
    else:
        (live if view == "live" else replay).show(run, listing)


def _resume(run: StoredRun, clicked: bool) -> None:
    with st.expander("Correct the endpoint, model, key or other options", expanded=bool(run.activity().error)):
        choices = resume_fields(f"resume-{run.id}", run.state(), run.settings())
        clicked |= st.button("Go on with these", icon=":material/resume:", disabled=run.is_active())
    launch_once("resume", clicked, lambda: background.Resume(run.id, choices()))


def _chosen_view(ended: bool) -> str:
    """Unless the address names one, the view follows the run: live, then the result."""
    if (view := st.query_params.get("view", "")) in _VIEWS:
        return view
    if "step" in st.query_params:
        return "replay"
    return "result" if ended else "live"


def _view_switch(view: str) -> None:
    """Streamlit may report a change to the view that is shown, which is no choice. So each view has its own switch."""
    key = f"view_switch-{view}"

    def switch() -> None:
        if (chosen := st.session_state.get(key, view)) != view:
            st.query_params["view"] = chosen

    st.container(key="view_switch", width="content").segmented_control(
        "View",
        _VIEWS,
        default=view,
        format_func=str.capitalize,
        key=key,
        required=True,
        on_change=switch,
        label_visibility="collapsed",
    )


def _relatives(run: StoredRun, listing: Listing, listings: Sequence[Listing]) -> list[Html]:
    own, (parent, _, step) = listing.result.run_id, listing.parent.partition(":")
    links = []
    if any(other.result.run_id == parent for other in listings):
        links.append(tag("a", f"Fork of {parent} at step {step}", href=address("run", run=parent, step=step)))
        links.append(tag("a", "Compare with the original", href=address("compare", run=parent, other=own)))
    source = run.settings().source_dir
    for earlier in [other.result.run_id for other in listings if source and other.result.output_dir == source][:1]:
        if earlier != own:
            links.append(tag("a", f"Goes on from {earlier}", href=address("run", run=earlier)))
    forks = [other.result.run_id for other in listings if other.parent.startswith(f"{own}:")]
    return links + [tag("a", f"Compare with fork {f}", href=address("compare", run=own, other=f)) for f in forks]


def _interruption(run: StoredRun, standing: Standing) -> Html:
    if standing == NOT_STARTED:
        return notice("It has not begun. If no batch or benchmark is going to take it up, Resume starts it here.")
    error = in_the_apps_words(run.activity().error)
    cause = "Its process ended without warning." if standing == CRASHED else "It was stopped."
    lines = [tag("div", error or cause), tag("div", "Nothing is lost: Resume goes on from the last step.")]
    return tag("div.notice.bad", *lines, role="alert") if error else tag("div.notice.setback", *lines, role="status")


@st.fragment(run_every=1)
def _watch(run: StoredRun, standing: Standing, active: bool) -> None:
    """Draws the page again when the run ends, crashes or is taken up, by whatever process."""
    with errors_as_sentences():
        if (standing_of(run, run.result()), run.is_active()) != (standing, active):
            st.rerun()
