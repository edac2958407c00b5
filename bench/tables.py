"""A report in words and cells, so that the terminal and the app say the same."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..state.text import counted
from .records import Records, Trial
from .report import LEVELS, ArmReport, Comparison, Group, Report, is_false_success
from .statistics import Estimate
from .verdict_report import GRADES, VerdictReport

_BOUND = "* Every task gave the same value, so resampling says nothing; this is an exact bound for that many tasks."
NOT_RECORDED = "not recorded"
_USUAL_K = (1, 2, 3, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def facts(report: Report) -> list[str]:
    setup = report.setup
    sizes = [counted(len(setup.tasks), "task"), counted(setup.samples, "sample")]
    limit = f"at most {counted(setup.max_iterations, 'iteration')}"
    candidates = [f"up to {setup.candidates} candidates"] if setup.candidates > 1 else []
    return [f"{setup.suite} suite", *filter(None, [setup.model]), *sizes, limit, *candidates]


def shortfall(report: Report) -> str:
    wanted = counted(report.missing + report.trials, "trial")
    return f"Missing: {report.missing:,} of {wanted}. None counts as a failure." if report.missing else ""


def interval(rate: Estimate, sign: str = "") -> str:
    footnote_mark = "*" if rate.method == "bound" else ""
    return f"{rate.low * 100:{sign}.0f} to {rate.high * 100:{sign}.0f}{footnote_mark}"


def percent(rate: Estimate) -> str:
    return f"{rate.value:.1%} ({interval(rate)})"


def pass_rates(report: Report) -> Table:
    most = max((len(arm.pass_at_k) for arm in report.arms), default=0)
    shown = [k for k in range(1, most + 1) if k in _USUAL_K or k == most]
    rows = [
        [arm.arm, f"{arm.passed}/{arm.trials}", str(arm.missing), *(_pass_at(k, arm, report) for k in shown)]
        for arm in report.arms
    ]
    note = "In brackets, the 95% interval from resampling tasks; with few tasks it tends to be too narrow."
    header = ["Arm", "Passed", "Missing", *(f"pass@{k}" for k in shown)]
    return Table("Pass rate", header, rows, _with_footnote(note, rows))


def _pass_at(k: int, arm: ArmReport, report: Report) -> str:
    if k > len(arm.pass_at_k):
        return "-"
    found = arm.pass_at_k[k - 1]
    if found.tasks < len(report.setup.tasks):
        return f"{percent(found.rate)}, {counted(found.tasks, 'task')}"
    return percent(found.rate)


def costs(report: Report) -> Table:
    rows = [
        [
            arm.arm,
            f"{arm.false_successes} of {arm.verified}",
            f"{arm.regressions} of {arm.first_drafts_passed}",
            "-" if arm.tokens_per_success is None else f"{arm.tokens_per_success:,.0f}",
            "-" if arm.seconds_per_success is None else f"{arm.seconds_per_success:,.1f}",
        ]
        for arm in report.arms
    ]
    note = (
        "False successes: of the trials that SAGE verified, those that the grader failed. "
        "Regressions: of the first drafts that passed, those whose delivery did not. "
        "Tokens and seconds include what the failed trials spent."
    )
    header = ["Arm", "False successes", "Regressions", "Tokens", "Seconds"]
    return Table("Mistakes, and the cost of one success", header, rows, note)


def verdicts(report: Report) -> list[Table]:
    """Where SAGE's verdict was not the grader's, in each direction."""
    if report.verdicts:
        return _grades(report.verdicts)
    rows = [
        [arm.arm, f"{arm.false_failures} of {arm.passed}", f"{arm.first_drafts_lost} of {arm.first_drafts_passed}"]
        for arm in report.arms
    ]
    note = (
        "False failures: of the deliveries that the grader passed, those that SAGE did not verify. "
        "First drafts lost: of those that passed, the ones whose trial ended wrong, or was not verified."
    )
    header = ["Arm", "False failures", "First drafts lost"]
    return [_by_assurance(report), Table("Right programs that were failed", header, rows, note)]


def _grades(found: VerdictReport) -> list[Table]:
    right, wrong, false_successes = sum(found.right.values()), sum(found.wrong.values()), len(found.wrong_with_exit_0)
    counts = [
        ["Right", *(str(found.right[grade]) for grade in GRADES), f"{right - len(found.right_with_exit_1)} of {right}"],
        ["Wrong", *(str(found.wrong[grade]) for grade in GRADES), f"{false_successes} of {wrong}"],
    ]
    note = "A version is right if the hidden grader passed it. Only tested and partial exit 0."
    if found.exit_0:
        share = f"{false_successes} of {found.exit_0} ({false_successes / found.exit_0:.0%})"
        note += f"\nWrong among all that exit 0: {share}. That depends on the mix: {wrong} wrong to {right} right."
    tables = [Table("Grades", ["Versions", *GRADES, "Exit 0"], counts, note)]
    lists = {
        "Wrong, with exit 0": found.wrong_with_exit_0,
        "Right, with exit 1": found.right_with_exit_1,
        "References that the grader failed, and slips that it passed": found.mislabelled,
    }
    for title, versions in lists.items():
        if rows := [[f"{one.task} {one.version}", str(one.sample), one.grade, one.run_id] for one in versions]:
            tables.append(Table(title, ["Version", "Sample", "Grade", "Run"], rows))
    return tables


def _by_assurance(report: Report) -> Table:
    has_unrecorded = any(level.assurance is None for arm in report.arms for level in arm.by_assurance)
    rows = []
    for arm in report.arms:
        cells = {level.assurance: f"{level.false_successes} of {level.verified}" for level in arm.by_assurance}
        otherwise = NOT_RECORDED if None in cells else "0 of 0"
        row = [arm.arm, *(cells.get(level, otherwise) for level in LEVELS)]
        rows.append([*row, cells.get(None, "0 of 0")] if has_unrecorded else row)
    header = ["Arm", *LEVELS, "Unknown level"] if has_unrecorded else ["Arm", *LEVELS]
    note = "Of the trials that SAGE verified at each level, those that the grader failed."
    return Table("False successes by assurance", header, rows, note)


def restorations(report: Report, records: Records) -> list[Table]:
    """Only the releases suite has them."""
    if report.setup.suite != "releases":
        return []
    totals = [
        [arm.arm, str(arm.passed_without_pin), str(arm.passed_with_pin), str(arm.trials - arm.passed)]
        for arm in report.arms
    ]
    note = "Restored: at least as many tests pass as in the release's own time. A pin holds a library back."
    header = ["Release", "Arm", "Tests", "Result", "Pins"]
    return [
        Table("Releases restored", ["Arm", "Migrated", "With a pin", "Not restored"], totals, note),
        Table("Each release", header, [_restoration(trial) for trial in records.trials]),
    ]


def _restoration(trial: Trial) -> list[str]:
    if trial.passed:
        result = "pinned" if trial.pins else "migrated"
    else:
        result = "false success" if is_false_success(trial) else "not restored"
    tests = f"{trial.tests_passed or 0} of {trial.tests_wanted}"
    return [trial.task, trial.arm, tests, result, ", ".join(trial.pins or ["-"])]


def iterations(report: Report) -> Table:
    arms = [arm for arm in report.arms if arm.by_iteration]
    header = ["Arm", *(str(point.iterations) for arm in arms[:1] for point in arm.by_iteration)]
    rows = [[arm.arm, *(f"{point.rate:.0%}" for point in arm.by_iteration)] for arm in arms]
    note = "The share of trials that passed within so many iterations. A repair without the model adds none."
    return Table("Success by iteration", header, rows, note)


def attempts(report: Report) -> Table:
    arms = [arm for arm in report.arms if arm.trials]
    limits = next(([str(point.attempts) for point in arm.by_attempt] for arm in arms if arm.by_attempt), ["Attempts"])
    rows = []
    for arm in arms:
        rates = [f"{point.rate:.0%}" for point in arm.by_attempt or []]
        rows.append([arm.arm, *(rates or [NOT_RECORDED] * len(limits))])
    note = (
        "The share of trials that passed within so many attempts. Each version of the project that was run is one: "
        "a draft, a further candidate, or a repair by a rule, a lesson or the model."
    )
    return Table("Success by attempt", ["Arm", *limits], rows, note)


def _groupings(report: Report) -> dict[str, dict[str, list[Group]]]:
    """By title and arm, for the labels that the tasks have."""
    both = {
        "Success by tier": {arm.arm: arm.by_tier for arm in report.arms},
        "Success by kind": {arm.arm: arm.by_kind for arm in report.arms},
    }
    return {title: groups for title, groups in both.items() if any(groups.values())}


def _share(group: Group) -> str:
    return f"{group.rate.value:.0%} ({group.passed}/{group.trials})" if group.rate else "-"


def by_group(report: Report) -> list[Table]:
    tables = []
    for title, arms in _groupings(report).items():
        header = ["Arm", *(group.name for group in arms[report.arms[0].arm])]
        tables.append(Table(title, header, [[arm, *map(_share, groups)] for arm, groups in arms.items()]))
    return tables


def comparisons(report: Report) -> list[Table]:
    """One for each baseline. The last carries the note for them all."""
    rows: dict[str, list[list[str]]] = {}
    for comparison in report.comparisons:
        rows.setdefault(comparison.baseline, []).append(_compared(comparison))
    note = (
        "Paired by task, over the samples that both arms have. The difference is in percentage points, with its 95% "
        "interval. p is from Wilcoxon's exact two-sided signed-rank test, not corrected for the number of comparisons; "
        "it cannot fall below 0.05 unless six tasks differ, so trust it over an interval that rests on fewer. "
        "An A12 above 0.5 favours the arm."
    )
    note = _with_footnote(note, [row for own in rows.values() for row in own])
    header = ["Arm", "Tasks", "Won-lost", "Difference", "p", "A12"]
    last = next(reversed(rows), None)
    return [Table(f"Against {name}", header, own, note if name == last else "") for name, own in rows.items()]


def _compared(comparison: Comparison) -> list[str]:
    test, difference = comparison.wilcoxon, comparison.difference
    return [
        comparison.arm,
        str(comparison.tasks),
        f"{comparison.tasks_better}-{comparison.tasks_worse}",
        f"{difference.value * 100:+.1f} ({interval(difference, '+')})",
        "<0.001" if test.p_value < 0.001 else f"{test.p_value:.3f}",
        f"{comparison.a12:.2f}",
    ]


def _with_footnote(note: str, rows: Sequence[Sequence[str]]) -> str:
    is_marked = any("*" in cell for row in rows for cell in row[1:])
    return f"{note}\n{_BOUND}" if is_marked else note
