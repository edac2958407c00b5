"""What verified repairs have taught."""

from ...state.lesson import PLACEHOLDERS
from ...store.lessons import Lessons, RatedLesson
from ..markup import chips, heading, notice, put, tag
from ..navigation import address, open_store
from ..paging import matches, search_field, show_pages

_MOST_RUNS = 3


def show() -> None:
    heading("Lessons", "What verified repairs taught about libraries. SAGE tries these before it asks a model.")
    book = Lessons(open_store().database)
    known = book.all()
    if not known:
        put(notice("There are no lessons yet. Verified repairs of library and dependency faults add them."))
        return
    words = search_field("lesson", "Search by error, library or change")
    found = [rated for rated in known if _is_found(rated, words)]
    if any(rated.lesson.rewrite for rated in found):
        put(tag("p.muted", PLACEHOLDERS))
    header = ["Failure", "Change", "Seen with", "Worked", "Failed", "Standing", "Worked in", "Id"]
    show_pages(found, "lesson", header, lambda rated: _row(rated, book.worked_in(rated.id)))
    put(tag("p.muted", "To forget one: ", tag("code", "sage lessons --forget ID")))


def _is_found(rated: RatedLesson, words: str) -> bool:
    """By some of its words, or by a whole pasted error."""
    lesson = rated.lesson
    is_its_error = matches(" ".join([lesson.exception, *lesson.terms]), words)
    return is_its_error or matches(words, rated.id, lesson.signature, lesson.change)


def _row(rated: RatedLesson, runs: list[str]) -> list[object]:
    lesson = rated.lesson
    links = [tag("div", tag("a", run_id, href=address("run", run=run_id))) for run_id in runs[:_MOST_RUNS]]
    return [
        lesson.signature,
        tag("code", lesson.change),
        chips(f"{name} {version}" for name, version in lesson.versions.items()),
        rated.worked,
        rated.failed,
        tag("span.badge.good", "In use") if rated.standing > 0 else tag("span.badge", "No longer used"),
        tag("div", *links) if links else tag("span.muted", "Removed"),
        tag("code", rated.id),
    ]
