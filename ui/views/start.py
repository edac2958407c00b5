"""The first page: a form for each job, and the demonstrations."""

import streamlit as st

from ...bench.membership import benchmark_runs
from ...config import Config
from ...runs.choices import Choices
from ...state.options import Options, Settings
from .. import demonstrations, submissions
from ..field_names import LABELS
from ..fields import GRADES, Form, choose_kind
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


def show() -> None:
    heading("What should it do?", "SAGE writes a Python project, runs it in isolation, and repairs it until it passes.")
    main, side = st.columns([2, 1], gap="large")
    with side:
        _demonstration()
        _recent()
    with main:
        forms = {
            "Build from a goal": _build,
            "Fix a folder": _fix,
            "Change": _change,
            "Upgrade": _upgrade,
            "Check": _check,
            "Audit": _audit,
        }
        for tab, form in zip(st.tabs(list(forms)), forms.values(), strict=True):
            with tab:
                form()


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
    form = Form("build")
    _options(form, is_new=True)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        clicked = st.button("Build it", key="build", type="primary", icon=":material/play_arrow:")
        review = st.toggle("Let me review the plan and tests first")
    launch_once("build", clicked, lambda: submissions.build(goal, form.choices(review=review), files))


def _fix() -> None:
    folder = st.text_input("Folder or script", placeholder="~/projects/report")
    st.caption("SAGE repairs a copy. Your folder stays as it is.")
    bug = st.text_area(
        LABELS["bug"],
        height=80,
        placeholder="What you did, what happened and what should have. A test that shows it is written first.",
    )
    form, more = Form("fix"), st.container()
    form.text(more, "command", None, "Found by itself, or for example: pytest -q")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        clicked = st.button("Fix it", type="primary", icon=":material/build:")
        no_model = st.toggle(LABELS["no_model"])
    with more:
        _options(form, is_new=False, no_model=no_model)
    use_model = False if no_model else None
    launch_once("fix", clicked, lambda: submissions.on_folder("fix", folder, form.choices(use_model=use_model), bug))


def _change() -> None:
    folder = st.text_input("Folder to change", placeholder="~/projects/report")
    st.caption("SAGE changes a copy. Your folder stays as it is.")
    wish = st.text_area("What should be different", height=80)
    clicked = st.button("Change it", type="primary", icon=":material/edit:")
    launch_once("change", clicked, lambda: submissions.on_folder("change", folder, Choices(), wish))


def _upgrade() -> None:
    folder = st.text_input("Folder to upgrade", placeholder="~/projects/report")
    st.caption("SAGE upgrades a copy, and compares what it does before and after. Your folder stays as it is.")
    packages = st.text_input("Packages", placeholder="All of them, or for example: pandas numpy").split()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        clicked = st.button("Upgrade it", type="primary", icon=":material/upgrade:")
        no_model = st.toggle("Migrate by rules alone")
    choices = Choices.of(use_model=False if no_model else None)
    launch_once("upgrade", clicked, lambda: submissions.on_folder("upgrade", folder, choices, packages=packages))


def _check() -> None:
    folder = st.text_input("Folder to check", placeholder="~/projects/report")
    st.caption("SAGE installs a copy and runs it, with its tests. It changes nothing, and calls no model.")
    clicked = st.button("Check it", type="primary", icon=":material/checklist:")
    launch_once("check", clicked, lambda: submissions.on_folder("check", folder, Choices()))


def _audit() -> None:
    folder = st.text_input("Git work tree", placeholder="~/projects/shop")
    since = st.text_input("Compare with", placeholder="HEAD, or a branch such as main")
    claim = st.text_area("What the change is to do", height=80, placeholder="By default, its commits' messages.")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        clicked = st.button("Audit it", type="primary", icon=":material/fact_check:")
        no_model = st.toggle("Go only by the project's own tests")
    choices = Choices.of(since=since.strip() or None, use_model=not no_model)
    launch_once("audit", clicked, lambda: submissions.on_folder("audit", folder, choices, claim))


def _options(form: Form, is_new: bool, no_model: bool = False) -> None:
    """A field that is left empty gives way to the project's [tool.sage]."""
    usual, endpoint = Options(), Config.load().endpoint(None, None)
    panel = st.expander("Expectations, model and budget")
    with panel:
        left, right = st.columns(2)
        form.lines(left, "expect_files", "One on each line")
        form.lines(right, "expect_output", "One on each line")
        form.text(left, "model", None, endpoint.model or "Chosen for you", disabled=no_model)
        form.text(right, "base_url", None, endpoint.base_url or "A model on this machine", disabled=no_model)
        limits = {"max_iterations": usual.max_iterations, "max_tokens": usual.max_tokens, "timeout": Settings().timeout}
        for column, (name, limit) in zip(st.columns(3), limits.items(), strict=True):
            form.number(column, name, None, placeholder=f"Usually {limit:,.0f}")
        left, right = st.columns(2)
        form.select(left, "require", GRADES, None, "Partly tested for new behaviour")
        form.typed["kind"] = choose_kind(f"{form.key}-kind", unset="Planned for you" if is_new else "Detected")
        form.permission(panel, "allow_network")
        if is_new:
            form.number(right, "candidates", None, placeholder="As usual", help=_ABOUT_CANDIDATES)
        else:
            form.permission(panel, "allow_sources")
    if not (no_model or endpoint.base_url or endpoint.model or {"base_url", "model"} & form.typed.keys()):
        st.caption("No key or endpoint is set, so SAGE runs a model on this machine, which is slow.")


def _demonstration() -> None:
    with st.container(border=True):
        story = (
            "A small bundled project has two faults. SAGE really runs and repairs it, "
            "and you can step through each repair. It needs no key and calls no model."
        )
        put(tag("h2", "See it repair a project"), tag("p.muted", story))
        clicked = st.button("Run the demonstration", icon=":material/science:", width="stretch")
        launch_once("demonstration", clicked, demonstrations.repair)
        story = "Are the tests of a change any good? SAGE plants faults in the new code, and sees which they catch."
        put(tag("p.muted", story))
        clicked = st.button("See it plant faults", icon=":material/pest_control:", width="stretch")
        launch_once("planted faults", clicked, demonstrations.audit)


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
