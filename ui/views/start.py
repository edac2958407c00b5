"""The first page: a goal to build, a folder to fix, or the demonstration."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ...bench.membership import benchmark_runs
from ...config import Config
from ...state.options import Options, Settings
from .. import submissions
from ..advice import FIELDS
from ..kind_field import choose_kind
from ..launching import launch_once
from ..markup import chips, heading, label, put, tag
from ..navigation import address, open_store
from ..summaries import badge, standing_of, title_of

EXAMPLES = {
    "Sales chart": "Make up a year of daily sales, print the total for each month, and save a bar chart as sales.png.",
    "Word counts": "Count the words of a sample paragraph, print the ten commonest, and write all counts to words.csv.",
    "Library database": "Create a SQLite database of books and loans with sample rows, and print the overdue loans.",
    "Maze solver": "Generate a 15 by 15 maze from a fixed seed, solve it, and print it with the shortest path marked.",
}
_ABOUT_CANDIDATES = "Up to this many drafts, while the result is in doubt. Usually one, and five for a built-in model."
_REQUIREMENTS = {
    "ran": "Ran: it passes a clean run",
    "agreed": "Agreed: drafts give the same results",
    "tested": "Tested: it passes real checks",
}
Form = Callable[[], tuple[Options, Settings]]


def show() -> None:
    heading("What should it do?", "SAGE writes a Python project, runs it in isolation, and repairs it until it passes.")
    main, side = st.columns([2, 1], gap="large")
    with side:
        _demonstration()
        _recent()
    with main:
        build, fix = st.tabs(["Build from a goal", "Fix a folder"])
        with build:
            _build()
        with fix:
            _fix()


def _has_typed_goal() -> bool:
    return st.session_state.goal.strip() not in ("", *EXAMPLES.values())


def _use_example() -> None:
    if not _has_typed_goal():  # the click can arrive together with the text, before the examples are disabled
        st.session_state.goal = EXAMPLES.get(st.session_state.example, "")
    st.session_state.example = None


def _build() -> None:
    goal = st.text_area(
        "Goal", key="goal", height=120, placeholder="Say in plain words what the program should do and produce."
    )
    st.pills(
        "Examples",
        list(EXAMPLES),
        key="example",
        on_change=_use_example,
        disabled=_has_typed_goal(),
        label_visibility="collapsed",
    )
    uploads = st.file_uploader("Input files, which the program may read", accept_multiple_files=True)
    files = [(file.name, file.getvalue()) for file in uploads]
    with st.container(key="uploaded"):
        if uploads:
            put(label("The program will find them as"), chips(submissions.safely_named(files)))
    more = st.container()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        clicked = st.button("Build it", key="build", type="primary", icon=":material/play_arrow:")
        review = st.toggle("Let me review the plan and tests first")
    with more:
        form = _options("build", review=review)
    launch_once("build", clicked, lambda: submissions.build(goal, *form(), files))


def _fix() -> None:
    folder = st.text_input("Folder or script", placeholder="~/projects/report")
    st.caption("SAGE repairs a copy. Your folder stays as it is.")
    bug = st.text_area(
        "What is wrong, if it does not crash",
        height=80,
        placeholder="What you did, what happened and what should have. A test that shows it is written first.",
    )
    command = st.text_input("Command that runs it", placeholder="Found by itself, or for example: pytest -q")
    more = st.container()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        clicked = st.button("Fix it", type="primary", icon=":material/build:")
        no_model = st.toggle("Use no model, only rules and lessons")
    with more:
        form = _options("fix", use_model=False if no_model else None, command=command.strip() or None)
    launch_once("fix", clicked, lambda: submissions.fix(folder, *form(), bug))


def _options(key: str, **chosen: Any) -> Form:
    """What it returns reads the fields, and may refuse them, so it waits for the click."""
    config = Config.load()
    usual, endpoint = Options(), config.endpoint(None, None)
    with st.expander("Expectations, model and budget"):
        left, right = st.columns(2)
        files = left.text_area("Files it must write", key=f"{key}-files", height=70, placeholder="One on each line")
        texts = right.text_area("Text it must print", key=f"{key}-texts", height=70, placeholder="One on each line")
        no_model = chosen.get("use_model") is False
        usual_model, usual_url = endpoint.model or "Chosen for you", endpoint.base_url or "A model on this machine"
        model = left.text_input("Model", key=f"{key}-model", placeholder=usual_model, disabled=no_model)
        url = right.text_input("Endpoint", key=f"{key}-url", placeholder=usual_url, disabled=no_model)
        first, second, third = st.columns(3)
        iterations = _number(first, "Iterations", f"{key}-iterations", usual.max_iterations)
        tokens = _number(second, "Tokens", f"{key}-tokens", usual.max_tokens, step=10_000)
        seconds = _number(third, "Seconds for one execution", f"{key}-time", Settings().timeout)
        left, right = st.columns(2)
        chosen["require"] = left.selectbox(
            "Required assurance",
            list(_REQUIREMENTS),
            index=None,
            format_func=_REQUIREMENTS.__getitem__,
            key=f"{key}-require",
            placeholder=f"Usually {usual.require}",
        )
        chosen["kind"] = choose_kind(f"{key}-kind", unset="Planned for you" if key == "build" else "Detected")
        if key == "build":
            drafts = right.number_input(
                "Candidates", value=None, step=1, placeholder="As usual", help=_ABOUT_CANDIDATES
            )
            chosen |= {"without": ["candidates"]} if drafts == 1 else {"candidates": drafts}
        network = st.checkbox("Let the program use the network", key=f"{key}-network")
        sources = key == "fix" and st.checkbox(FIELDS["--allow-sources"])
    if not (no_model or endpoint.base_url or endpoint.model or url or model):
        st.caption("No key or endpoint is set, so SAGE runs a model on this machine, which is slow.")

    def read() -> tuple[Options, Settings]:
        submissions.check_range("Iterations", iterations, 1, 1000)
        submissions.check_range("Tokens", tokens, 1, 10**12)
        submissions.check_range("Seconds for one execution", seconds, 1, 10**6)
        submissions.check_range("Candidates", chosen.get("candidates"), 1, 20)
        expectations = {"expect_files": submissions.expected_files(files), "expect_output": submissions.lines_of(texts)}
        filled = chosen | expectations | {"max_iterations": iterations, "max_tokens": tokens}
        # A field that is empty gives way to the project's [tool.sage].
        options = Options(**{name: value for name, value in filled.items() if value is not None})
        limits: dict[str, Any] = {"timeout": seconds} if seconds else {}
        return options, config.settings(
            url.strip(),
            submissions.unquoted(model),
            use_model=options.use_model,
            allow_network=network,
            allow_sources=sources,
            **limits,
        )

    return read


def _number(place: DeltaGenerator, label: str, key: str, usual: float, step: int = 1) -> int | None:
    return place.number_input(label, value=None, step=step, key=key, placeholder=f"Usually {usual:,.0f}")


def _demonstration() -> None:
    with st.container(border=True):
        story = (
            "A small bundled project has two faults. SAGE really runs and repairs it, "
            "and you can step through each repair. It needs no key and calls no model."
        )
        put(tag("h2", "See it repair a project"), tag("p.muted", story))
        clicked = st.button("Run the demonstration", icon=":material/science:", width="stretch")
        launch_once("demonstration", clicked, submissions.demonstration)


def _recent() -> None:
    store = open_store()
    rows = []
    listings = store.listings()
    of_benchmarks = benchmark_runs(store, listings)
    for listing in [listing for listing in listings if listing.result.run_id not in of_benchmarks][:6]:
        run = store.find(listing.result.run_id)
        standing = badge(standing_of(run, listing.result))
        rows.append(tag("a", tag("span", title_of(listing)), standing, href=address("run", run=run.id)))
    if rows:
        put(label("Recent runs"), tag("div.recent", *rows))
