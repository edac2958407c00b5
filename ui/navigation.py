"""The pages, their addresses, and the store that they all read."""

from importlib import import_module
from pathlib import Path
from typing import Literal
from urllib.parse import urlencode

import streamlit as st
from streamlit.navigation.page import Page

from ..config import Config
from ..store import store

PAGES = {  # A page with no icon is not in the menu.
    "start": ("New run", ":material/add_circle:"),
    "history": ("History", ":material/history:"),
    "lessons": ("Lessons", ":material/school:"),
    "benchmarks": ("Benchmarks", ":material/bar_chart:"),
    "run": ("Run", None),
    "compare": ("Compare", None),
}


def page(name: str) -> Page:
    """Each is the function `show` of the view with its name, which is imported late because views link to pages."""
    title, icon = PAGES[name]
    show = import_module(f"{__package__}.views.{name}").show
    visibility: Literal["visible", "hidden"] = "visible" if icon else "hidden"
    return st.Page(show, title=title, icon=icon, url_path=name, default=name == "start", visibility=visibility)


def address(name: str, /, **query: object) -> str:
    return f"{name}?{urlencode(query)}"


def open_store() -> store.Store:
    config = Config.load()
    return _store_at(config.home, config.database_url, config)


@st.cache_resource(show_spinner=False)
def _store_at(home: Path, database_url: str | None, _config: Config) -> store.Store:
    """Streamlit keeps one for each value of the parameters whose names have no leading underscore."""
    return store.open_store(_config)
