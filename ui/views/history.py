"""Every stored run."""

from ...store.store import Listing, Store
from ..markup import heading, notice, put, tag
from ..navigation import address, open_store
from ..paging import matches, search_bar, show_pages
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
    words, kind = search_bar("Search by goal, folder or id", _FILTERS)
    of_kind = [listing for listing in listings if listing.result.status in _FILTERS[kind]]
    found = [row for row in of_kind if matches(words, row.title, row.task, row.result.run_id, row.parent)]
    header = ["Run", "Status", "Started", "Iterations", "Tokens", "Id"]
    show_pages(found, "run", header, lambda listing: _row(store, listing))


def _row(store: Store, listing: Listing) -> list[object]:
    result = listing.result
    link = tag("a", title_of(listing), href=address("run", run=result.run_id))
    kind = "fork" if listing.parent else listing.task
    return [
        tag("div.title", tag("span.badge", kind) if kind in ("fork", "change") else "", link),
        badge(standing_of(store.find(result.run_id), result)),
        date_of(listing),
        result.iterations,
        f"{result.prompt_tokens + result.completion_tokens:,}",
        tag("code", result.run_id),
    ]
