"""From a button to a run in its own process, once however often the button is clicked."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

import streamlit as st

from ..runs import background
from .markup import errors_as_sentences, put
from .model_downloads import downloads_for, warning_of
from .navigation import page


@dataclass
class _Launches:
    """Kept in one plain object, because a second click can stop the script at any use of the session state."""

    place: str
    pending: dict[str, Future[str]] = field(default_factory=dict)
    warned_of: dict[str, list[str]] = field(default_factory=dict)
    """By button, the downloads that wait for the user's consent."""
    lock: threading.Lock = field(default_factory=threading.Lock)


def arrive_at(place: str) -> None:
    if "launches" not in st.session_state or st.session_state.launches.place != place:
        st.session_state.launches = _Launches(place)


def launch_once(name: str, clicked: bool, job: Callable[[], background.Launch]) -> None:
    """Call it wherever the button is drawn. It goes to the run, or says there why the run did not start.

    Keep the fields out of `st.form`, which would hold their edits back from the button that agrees to a download.
    """
    launches: _Launches = st.session_state.launches
    with st.container(), errors_as_sentences():
        agreed = st.session_state.get(f"download-for-{name}", False)
        with launches.lock:
            if (clicked or agreed) and name not in launches.pending:
                _launch_or_ask(launches, name, job, agreed)
            started = launches.pending.get(name)
        if started is None:
            if models := launches.warned_of.get(name):
                put(warning_of(models))
                st.button("Download it and go on", key=f"download-for-{name}", icon=":material/download:")
            return
        with st.spinner("Starting…"):
            failed = started.exception()
        if failed or started.result() == st.query_params.get("run"):
            launches.pending.pop(name, None)
        st.switch_page(page("run"), query_params={"run": started.result()})


def _launch_or_ask(launches: _Launches, name: str, job: Callable[[], background.Launch], agreed: bool) -> None:
    """The job is read afresh, since the form may have changed after the warning."""
    warned_of = launches.warned_of.pop(name, [])
    action = job()
    models = downloads_for(action)
    if models and not (agreed and models == warned_of):
        launches.warned_of[name] = models
    else:
        launches.pending[name] = background.RunProcess(action).started
