"""Every stored run."""

import streamlit as st

from ...bench.membership import BenchmarkRun, benchmark_runs
from ...store.store import Listing, Store
from ..grading import is_refuted
from ..markup import heading, notice, put, tag
from ..navigation import address, open_store
from ..paging import matches, search_bar, show_pages, to_first_page
from ..summaries import badge, date_of, standing_of, title_of

_FILTERS = {
    "All": ("running", "waiting", "interrupted", "verified", "failed"),
    "Passed": ("verified",),
    "Failed": ("failed",),
    "Unfinished": ("running", "waiting", "interrupted"),
}


def show() -> None:
    heading("History", "Every run in this store, whether the app or the command line started it.")
    store = open_store()
    listings = store.listings()
    if not listings:
        put(notice("There are no runs yet. Start one, or the demonstration, under New run."))
        return
    words, kind = search_bar("run", "Search by goal, folder or id", _FILTERS)
    parts = benchmark_runs(store, listings)
    found = [row for row in listings if _status(row, parts.get(row.result.run_id)) in _FILTERS[kind]]
    if words:
        subjects = store.subjects()
        found = [row for row in found if _matches(words, row, subjects.get(row.result.run_id, ""))]
    own = [listing for listing in found if listing.result.run_id not in parts]
    if parts:
        label = f"Include the runs of benchmarks ({len(found) - len(own):,})"
        if not st.toggle(label, key="benchmarks", bind="query-params", on_change=to_first_page, args=["run"]):
            found = own
    header = ["Run", "Status", "Started", "Iterations", "Tokens", "Id"]
    show_pages(found, "run", header, lambda listing: _row(store, listing, parts.get(listing.result.run_id)))


def _status(listing: Listing, part: BenchmarkRun | None) -> str:
    return "failed" if is_refuted(listing.result, part) else listing.result.status


def _matches(words: str, listing: Listing, subject: str) -> bool:
    return matches(words, subject, listing.title, listing.task, listing.result.run_id, listing.parent)


def _row(store: Store, listing: Listing, part: BenchmarkRun | None) -> list[object]:
    result = listing.result
    link = tag("a", title_of(listing), href=address("run", run=result.run_id))
    kind = "fork of {} at step {}".format(*listing.parent.split(":")) if listing.parent else listing.task
    if part:
        kind = f"{part.benchmark}: {part.label}"
    return [
        tag("div.title", tag("span.badge", kind) if part or listing.parent or kind == "change" else "", link),
        badge(standing_of(store.find(result.run_id), result, part)),
        date_of(listing),
        result.iterations,
        f"{result.prompt_tokens + result.completion_tokens:,}",
        tag("code", result.run_id),
    ]
