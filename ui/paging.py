"""Long lists, searched and shown a page at a time. The address holds the choices, so that Back returns to them.

Their keys begin with the list's noun, or a search would follow the user to the next list.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import streamlit as st

from ..state.text import counted
from .markup import put, table, tag

Item = TypeVar("Item")
PAGE_SIZE = 25


def to_first_page(noun: str) -> None:
    st.session_state[f"{noun}-page"] = 1


def search_field(noun: str, placeholder: str) -> str:
    return st.text_input(
        "Search",
        placeholder=placeholder,
        key=f"{noun}-search",
        bind="query-params",
        on_change=lambda: to_first_page(noun),
        label_visibility="collapsed",
    )


def search_bar(noun: str, placeholder: str, filters: Iterable[str]) -> tuple[str, str]:
    with st.container(horizontal=True, vertical_alignment="center"):
        words = search_field(noun, placeholder)
        kind = st.segmented_control(
            "Show",
            list(filters),
            default="All",
            required=True,
            key=f"{noun}-filter",
            bind="query-params",
            on_change=lambda: to_first_page(noun),
            label_visibility="collapsed",
        )
    return words, kind or "All"


def matches(words: str, *fields: str) -> bool:
    text = " ".join(fields).casefold()
    return all(word in text for word in words.casefold().split())


def show_pages(items: Sequence[Item], noun: str, header: list[str], row: Callable[[Item], list[object]]) -> None:
    """Only the items on the page are turned into rows."""
    body, pages = st.container(), math.ceil(len(items) / PAGE_SIZE)
    with st.container(horizontal=True, vertical_alignment="center"):
        put(tag("span.muted", counted(len(items), noun)))
        # As wide as its content, it measures itself and drops the numbers of the other pages.
        page = st.pagination(pages, key=f"{noun}-page", bind="query-params", width=400) if pages > 1 else 1
    if items:
        with body:
            put(table(header, map(row, items[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]), f"{noun}s"))
