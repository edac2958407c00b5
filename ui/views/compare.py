"""Two runs side by side."""

from collections.abc import Sequence
from itertools import chain

import streamlit as st

from ...state.run import RunState
from ...store.runs import StoredRun
from ...store.store import Listing
from ...workspace.files import ProjectFiles, diff
from ...workspace.handover import with_tests
from .. import panels
from ..markup import Html, bullets, diff_block, errors_as_sentences, heading, label, put, tag
from ..navigation import address, open_store
from ..summaries import asked_for, badge, listing_of, meters, standing_of, steps_of, timeline, title_of
from .result import verdict


def show() -> None:
    store = open_store()
    runs, listings = [asked_for(store, "run"), asked_for(store, "other")], store.listings()
    pair = [listing_of(run, listings) for run in runs]
    parent, _, step = pair[1].parent.partition(":")
    shared = int(step) if parent == runs[0].id else -1
    heading("Compare", f"The two runs are the same up to step {shared}." if shared >= 0 else "Two runs, side by side.")
    running = any(listing.result.status == "running" for listing in pair)
    st.fragment(_both, run_every=2 if running else None)(runs, pair, shared)


def _both(runs: Sequence[StoredRun], listings: Sequence[Listing], shared: int) -> None:
    with errors_as_sentences():
        sides = [_side(run, listing, shared) for run, listing in zip(runs, listings, strict=True)]
        cells = chain.from_iterable(zip(*sides, strict=True))
        put(tag("div.pair", *(tag("div", *cell) for cell in cells)))
        before, after = (_final_files(run, run.state()) for run in runs)
        if before.project.base == after.project.base:
            changes = diff(before, after)
            same = tag("p.muted", "Their files are the same.")
            put(label("From the left run's files to the right's"), diff_block(changes) if changes else same)


def _final_files(run: StoredRun, state: RunState) -> ProjectFiles:
    if state.delivery is None:
        return ProjectFiles(state.project, run.blobs)
    return with_tests(ProjectFiles(state.attempt(state.delivery.attempt).project, run.blobs), state.delivery.tests)


def _side(run: StoredRun, listing: Listing, shared: int) -> list[list[Html]]:
    """The cells of one column, so that like stands beside like."""
    steps, result, state = steps_of(run), run.result(), run.state()
    model = "no model"
    if state.options.use_model:
        model = run.settings().endpoint.model or "default model"
    facts = tag("div.facts", badge(standing_of(run, result)), tag("code", run.id), tag("span", model))
    title = tag("h2.title", tag("a", title_of(listing), href=address("run", run=run.id)))
    states = [step.state for step in steps if step.state.step >= shared]
    return [
        [title, facts],
        [meters(listing, steps, result)],
        verdict(result, state) if result.status in ("verified", "failed") else [],
        [label("Hints"), bullets(state.hints, "prose")] if state.hints else [],
        panels.output(state.delivered) if state.delivered else [],
        [label("Steps"), timeline(run.id, states, shared=shared)],
    ]
