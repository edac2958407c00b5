"""What verified repairs have taught."""

import streamlit as st

from ...store.lessons import Lessons, RatedLesson
from ..markup import chips, heading, notice, put, tag
from ..navigation import open_store
from ..paging import matches, show_pages


def show() -> None:
    heading("Lessons", "What verified repairs taught about libraries. SAGE tries these before it asks a model.")
    known = Lessons(open_store().database).all()
    if not known:
        put(notice("There are no lessons yet. Verified repairs of library and dependency faults add them."))
        return
    words = st.text_input("Search", placeholder="Search by error, library or change", label_visibility="collapsed")
    found = [rated for rated in known if matches(words, rated.id, rated.lesson.signature, rated.lesson.change)]
    show_pages(found, "lesson", ["Failure", "Change", "Seen with", "Worked", "Failed", "Standing", "Id"], _row)
    put(tag("p.muted", "To forget one: ", tag("code", "sage lessons --forget ID")))


def _row(rated: RatedLesson) -> list[object]:
    lesson = rated.lesson
    return [
        lesson.signature,
        tag("code", lesson.change),
        chips(f"{name} {version}" for name, version in lesson.versions.items()),
        rated.worked,
        rated.failed,
        tag("span.badge.good", "In use") if rated.standing > 0 else tag("span.badge", "No longer used"),
        tag("code", rated.id),
    ]
