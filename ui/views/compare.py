"""Two runs side by side."""

from dataclasses import dataclass

import streamlit as st

from ...bench.membership import BenchmarkRun, benchmark_runs
from ...runs.masked import MaskedRun
from ...state.run import RunState
from ...store.runs import StoredRun
from ...store.store import Listing
from ...workspace.files import ProjectFiles, diff
from ...workspace.handover import with_tests
from .. import panels
from ..grading import grading, is_refuted
from ..markup import Html, bullets, diff_block, errors_as_sentences, heading, label, put, tag
from ..navigation import address, open_store
from ..summaries import asked_for, badge, listing_of, meters, standing_of, steps_of, timeline, title_of
from ..verdict import verdict


@dataclass(frozen=True)
class _Column:
    name: str
    run: StoredRun
    listing: Listing
    part: BenchmarkRun | None


def show() -> None:
    store = open_store()
    runs, listings = [MaskedRun(asked_for(store, name)) for name in ("run", "other")], store.listings()
    pair = [listing_of(run, listings) for run in runs]
    names, shared = _relation(*pair)
    heading("Compare", f"The two runs are the same up to step {shared}." if shared >= 0 else "Two runs, side by side.")
    running = any(listing.result.status == "running" for listing in pair)
    parts = benchmark_runs(store, listings)
    left, right = [
        _Column(name, run, listing, parts.get(run.id)) for name, run, listing in zip(names, runs, pair, strict=True)
    ]
    st.fragment(_both, run_every=2 if running else None)(left, right, shared)


def _relation(left: Listing, right: Listing) -> tuple[tuple[str, str], int]:
    """The names of the columns, and the last step that the runs share, or -1."""
    for original, fork, names in ((left, right, ("Original", "Fork")), (right, left, ("Fork", "Original"))):
        parent, _, step = fork.parent.partition(":")
        if parent == original.result.run_id:
            return names, int(step)
    return ("First run", "Second run"), -1


def _both(left: _Column, right: _Column, shared: int) -> None:
    with errors_as_sentences():
        rows = zip(_side(left, shared), _side(right, shared), strict=True)
        cells = [tag("div", *cell) for row in rows for cell in row]
        put(tag("div.pair", *cells[:2], _changes(left, right), *cells[2:]))


def _changes(left: _Column, right: _Column) -> Html:
    before, after = (_final_files(column.run, column.run.state()) for column in (left, right))
    if before.project.base != after.project.base:
        found = tag("p.muted", "The runs began with different files, so there is no diff between them.")
    elif changes := diff(before, after):
        found = diff_block(changes)
    else:
        found = tag("p.muted", "Their files are the same.")
    return tag("div.both", label(f"Files, from the {left.name.lower()} to the {right.name.lower()}"), found)


def _final_files(run: StoredRun, state: RunState) -> ProjectFiles:
    if state.delivery is None:
        return ProjectFiles(state.project, run.blobs)
    return with_tests(ProjectFiles(state.attempt(state.delivery.attempt).project, run.blobs), state.delivery.tests)


def _side(column: _Column, shared: int) -> list[list[Html]]:
    """The cells of one column, so that like stands beside like."""
    run, listing, part = column.run, column.listing, column.part
    steps, result, state = steps_of(run), run.result(), run.state()
    model = "no model"
    if state.options.use_model:
        model = run.settings().endpoint.model or "default model"
    facts = tag("div.facts", badge(standing_of(run, result, part)), tag("code", run.id), tag("span", model))
    title = tag("h2.title", tag("a", title_of(listing), href=address("run", run=run.id)))
    states = [step.state for step in steps if step.state.step >= shared]
    return [
        [label(column.name), title, facts],
        [meters(listing, steps, result)],
        [grading(result, part)] if part else [],
        verdict(result, state, is_refuted(result, part)) if result.status in ("verified", "failed") else [],
        [label("Hints"), bullets(state.hints, "prose")] if state.hints else [],
        panels.output(state.delivered) if state.delivered else [],
        [label("Steps"), timeline(run.id, states, shared=shared)],
    ]
