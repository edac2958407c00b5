"""From a button to a run in its own process, once however often the button is clicked."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

import streamlit as st

from ..runs import background
from .markup import errors_as_sentences
from .navigation import page


@dataclass
class _Launches:
    """Kept in one plain object, because a second click can stop the script at any use of the session state."""

    place: str
    pending: dict[str, Future[str]] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


def arrive_at(place: str) -> None:
    if "launches" not in st.session_state or st.session_state.launches.place != place:
        st.session_state.launches = _Launches(place)


def launch_once(name: str, clicked: bool, job: Callable[[], background.Launch]) -> None:
    """Call it wherever the button is drawn. It goes to the run, or says there why the run did not start."""
    launches: _Launches = st.session_state.launches
    with st.container(), errors_as_sentences():
        with launches.lock:
            if clicked and name not in launches.pending:
                launches.pending[name] = background.launch(job())
            started = launches.pending.get(name)
        if started is None:
            return
        with st.spinner("Starting…"):
            failed = started.exception()
        if failed or started.result() == st.query_params.get("run"):
            launches.pending.pop(name, None)
        st.switch_page(page("run"), query_params={"run": started.result()})
