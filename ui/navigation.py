"""The pages, their addresses, and the store that they all read."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import streamlit as st

from ..config import Config
from ..store import store

if TYPE_CHECKING:
    from streamlit.navigation.page import Page

PAGES = {
    "start": "New run",
    "history": "History",
    "lessons": "Lessons",
    "benchmarks": "Benchmarks",
    "run": "Run",
    "compare": "Compare",
}
_MENU_ICONS = {
    "start": ":material/add_circle:",
    "history": ":material/history:",
    "lessons": ":material/school:",
    "benchmarks": ":material/bar_chart:",
}


def page(name: str) -> "Page":
    """Each is the function `show` of the view with its name, which is imported late because views link to pages."""
    return st.Page(
        import_module(f"{__package__}.views.{name}").show,
        title=PAGES[name],
        icon=_MENU_ICONS.get(name),
        url_path=name,
        default=name == "start",
        visibility="visible" if name in _MENU_ICONS else "hidden",
    )


def address(name: str, **query: object) -> str:
    return f"{name}?{urlencode(query)}"


def open_store() -> store.Store:
    config = Config.load()
    return _store_at(config.home, config.database_url, config)


@st.cache_resource(show_spinner=False)
def _store_at(home: Path, database_url: str | None, _config: Config) -> store.Store:
    """Streamlit keeps one for each value of the parameters whose names have no leading underscore."""
    return store.open_store(_config)
