"""Every stored run."""

import streamlit as st

from ...store.store import Listing, Store
from ..markup import heading, notice, put, tag
from ..navigation import address, open_store
from ..paging import matches, show_pages
from ..summaries import badge, date_of, standing_of, title_of

_FILTERS = {
    "All": ("running", "waiting", "interrupted", "verified", "failed"),
    "Verified": ("verified",),
    "Not verified": ("failed",),
    "Unfinished": ("running", "waiting", "interrupted"),
}


def show() -> None:
    heading("History", "Every run in this store, whether the app or the command line started it.")
    store = open_store()
    listings = store.listings()
    if not listings:
        put(notice("There are no runs yet. Start one, or the demonstration, under New run."))
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        words = st.text_input("Search", placeholder="Search by goal, folder or id", label_visibility="collapsed")
        kind = st.segmented_control("Show", list(_FILTERS), default="All", required=True, label_visibility="collapsed")
    found = [
        listing
        for listing in listings
        if listing.result.status in _FILTERS[kind or "All"]
        and matches(words, listing.title, listing.task, listing.result.run_id, listing.parent)
    ]
    header = ["Run", "Status", "Started", "Iterations", "Tokens", "Id"]
    show_pages(found, "run", header, lambda listing: _row(store, listing))


def _row(store: Store, listing: Listing) -> list[object]:
    result = listing.result
    link = tag("a", title_of(listing), href=address("run", run=result.run_id))
    kind = "fork" if listing.parent else "change" if listing.task == "change" else ""
    return [
        tag("div.title", *[tag("span.badge", kind)] * bool(kind), link),
        badge(standing_of(store.find(result.run_id), result)),
        date_of(listing),
        result.iterations,
        f"{result.prompt_tokens + result.completion_tokens:,}",
        tag("code", result.run_id),
    ]
