"""The field in which a project's kind is chosen."""

import streamlit as st

from ..state.options import KindName

_LABELS: dict[KindName, str] = {
    "script": "Script: runs and ends",
    "cli": "Command-line tool",
    "interactive": "Interactive: asks at the terminal",
    "library": "Library",
    "service": "Service: an HTTP API",
    "web": "Web page",
    "dashboard": "Streamlit dashboard",
    "notebook": "Notebook",
    "game": "Game, with pygame",
}


def choose_kind(key: str | None, current: KindName | None = None, unset: str = "") -> KindName | None:
    """With no `current` one, the field may stay empty, and then reads `unset`."""
    names = list(_LABELS)
    index = names.index(current) if current else None
    return st.selectbox("Kind", names, index, format_func=_LABELS.__getitem__, key=key, placeholder=unset)
