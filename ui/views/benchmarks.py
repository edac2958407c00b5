"""A stored benchmark: its figures, its charts, and its trials, each of which leads to its run."""

from collections.abc import Callable, Sequence

import streamlit as st

from ...bench import tables
from ...bench.ledger import Ledger
from ...bench.records import Records, Trial
from ...bench.report import Report, is_false_failure, is_false_success, is_regression, report_of
from ...state.text import counted, shorten, visible
from ...store.store import Store
from ..markup import Html, block, errors_as_sentences, heading, label, notice, put, table, tag
from ..navigation import address, open_store
from ..paging import matches, search_bar, show_pages, to_first_page

_FILTERS: dict[str, Callable[[Trial], bool]] = {
    "All": lambda trial: True,
    "Passed": lambda trial: trial.passed,
    "Failed": lambda trial: not trial.passed,
    "False successes": is_false_success,
    "False failures": is_false_failure,
    "Regressions": is_regression,
}
_SETBACKS = {"False success": is_false_success, "False failure": is_false_failure, "Regression": is_regression}
_TABS = ("Overview", "Tiers and faults", "Comparisons", "Trials")
_CHART_HEIGHT = 320


def show() -> None:
    store = open_store()
    ledger = Ledger(store.database)
    title, choice = st.columns([2, 1], vertical_alignment="bottom")
    with title:
        heading("Benchmarks", "The same tasks under each strategy, judged by a grader that the loop never sees.")
    if not (names := [setup.name for setup in ledger.setups()]):
        how = "Start one in a terminal. Its trials appear here as they are graded, and each opens its replay."
        put(notice(f"No benchmark is stored yet. {how}"), block("sage bench run"))
        return
    with choice:
        records = ledger.records(_chosen(names))
    report = report_of(records)
    missing = tag("span.badge.setback", tables.shortfall(report)) if report.missing else ""
    put(tag("div.facts", " · ".join(tables.facts(report)), missing))
    if not report.trials:
        return
    put(_headline(report))
    overview, groups, comparisons, trials = st.tabs(_TABS, key="tab", bind="query-params")
    with overview:
        _charts(report)
        costs = [tables.costs(report), *tables.verdicts(report), tables.iterations(report), tables.attempts(report)]
        _show_tables([tables.pass_rates(report), *tables.restorations(report, records), *costs])
    with groups:
        _show_tables(tables.by_group(report), "These tasks have no tiers and no kinds of fault.")
    with comparisons:
        _show_tables(tables.comparisons(report), "No two arms that are compared have a sample in common.")
    with trials:
        _trials(store, records)


def _chosen(names: Sequence[str]) -> str:
    """The address holds it, so that a benchmark that is still running does not take the place of the one on show."""
    name = st.query_params.setdefault("name", names[0])
    st.session_state.benchmark = name if name in names else None
    st.selectbox(
        "Benchmark",
        sorted(names),
        index=None if name not in names else 0,
        format_func=visible,
        key="benchmark",
        on_change=_switch_benchmark,
        label_visibility="collapsed",
    )
    return name


def _switch_benchmark() -> None:
    st.query_params.update(name=st.session_state.benchmark)
    to_first_page("trial")


def _headline(report: Report) -> Html:
    cards = []
    for arm in report.arms:
        if arm.trials:
            rate = arm.pass_at_k[0].rate
            name, figure = tag("small.title", arm.arm, title=arm.arm), tag("b", f"{rate.value:.0%}")
            interval = tag("span.muted", f" ({tables.interval(rate)})", title="pass@1, with its 95% interval")
            false_successes = tag("small", counted(arm.false_successes, "false success", "false successes"))
            regressions = tag("small", counted(arm.regressions, "regression"))
            cards.append(tag("div", name, figure, interval, false_successes, regressions))
    return tag("div.meters.headline", *cards)


def _show_tables(figures: list[tables.Table], if_none: str = "") -> None:
    for found in figures:
        notes = [tag("p.muted.note", line) for line in found.note.splitlines()]
        put(label(found.title), table(found.header, found.rows, "figures"), *notes)
    if not figures:
        put(tag("p.muted", if_none))


def _charts(report: Report) -> None:
    arms = [arm for arm in report.arms if arm.trials]
    left, right = st.columns(2, gap="large")
    with left:
        put(label("pass@1, in percent"))
        rates = [{"Arm": arm.arm, "Passed": 100 * arm.pass_at_k[0].rate.value} for arm in arms]
        st.bar_chart(rates, x="Arm", y="Passed", color="Arm", horizontal=True, sort=False, height=_CHART_HEIGHT)
    with right:
        put(label("Trials that passed within so many iterations, in percent"))
        points = [
            {"Arm": arm.arm, "Iterations": point.iterations, "Passed": 100 * point.rate}
            for arm in arms
            for point in arm.by_iteration
        ]
        st.bar_chart(points, x="Iterations", y="Passed", color="Arm", stack=False, height=_CHART_HEIGHT)


@st.fragment
def _trials(store: Store, records: Records) -> None:
    with errors_as_sentences():
        words, kind = search_bar("trial", "Search by task, arm or reason", _FILTERS)
        trials = filter(_FILTERS[kind], records.trials)
        found = [trial for trial in trials if matches(words, trial.task, trial.arm, trial.reason, trial.run_id)]
        header = ["Task", "Sample", "Arm", "Grader", "Why it failed"]
        header += ["Assurance", "Iterations", "Attempts", "Tokens", "Run"]
        show_pages(found, "trial", header, lambda trial: _row(store, trial))


def _row(store: Store, trial: Trial) -> list[object]:
    badges = [tag("span.badge.good", "Passed") if trial.passed else tag("span.badge.bad", "Failed")]
    for words, applies in _SETBACKS.items():
        if applies(trial):
            badges.append(tag("span.badge.setback", words))
    replay = tag("a", "Replay", href=address("run", run=trial.run_id, view="replay"))
    return [
        trial.task,
        trial.sample,
        trial.arm,
        tag("div.chips", *badges),
        shorten(trial.reason, 300),
        trial.assurance or tables.NOT_RECORDED,
        trial.iterations,
        tables.NOT_RECORDED if trial.attempts is None else trial.attempts,
        f"{trial.prompt_tokens + trial.completion_tokens:,}",
        replay if store.new_run(trial.run_id).exists() else tag("span.muted", "Removed"),
    ]
