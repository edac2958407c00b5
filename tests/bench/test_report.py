"""The benchmark's statistics, its report and its files. Every trial here is made up."""

import csv
import io
import json
import random
from fractions import Fraction
from itertools import combinations, product
from pathlib import Path

import pytest
from pytest import approx
from scipy import stats
from support import REPOSITORY
from support.bench_records import records, trial

from sagecode.bench import tables
from sagecode.bench.formats import read_records, records_json
from sagecode.bench.report import report_of
from sagecode.bench.statistics import a12, estimate, pass_at_k, signed_rank_test
from sagecode.cli.bench_report import show_report
from sagecode.state.errors import InputError


def test_the_statistics_match_published_examples():
    # The description of the Python package pass-at-k 0.0.1.
    assert (pass_at_k(8, 3, 1), pass_at_k(8, 3, 5)) == approx((0.375, 0.9821), abs=5e-5)

    # Corn heights, in https://docs.scipy.org/doc/scipy/reference/generated/scipy.stats.wilcoxon.html
    corn = signed_rank_test([6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75])
    assert (corn.statistic, corn.p_value) == (24, approx(0.041259765625))

    # Hollander and Wolfe's depression scores under R's wilcox.test, which gives V = 5 and a one-sided p of 0.01953:
    # https://rstudio-pubs-static.s3.amazonaws.com/1010246_c61c86672ec041989613d044201c79c4.html
    before = [1.83, 0.5, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.3]
    after = [0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14, 1.29]
    depression = signed_rank_test([y - x for x, y in zip(before, after, strict=True)])
    assert (depression.statistic, depression.p_value / 2) == (5, approx(0.01953, abs=5e-6))

    # Tied ranks, in https://www.math.wustl.edu/~sawyer/m408s09/mprogs/WcxSignRankMr.txt
    assert signed_rank_test([11, 4, 3, -2, 13, 2, 7, 4, 3, -3, 12]).statistic == 5.5

    # A12 is U over the number of pairs. Tortoises and hares, in a copy of Wikipedia's "Mann-Whitney U test".
    tortoises, hares = [12, 6, 5, 4, 3, 2], [11, 10, 9, 8, 7, 1]
    assert (a12(tortoises, hares), a12(hares, tortoises)) == approx((11 / 36, 25 / 36))


def test_pass_at_k_is_the_share_of_all_draws_that_hold_a_pass():
    for samples in range(1, 7):
        for passed, k in product(range(samples + 1), range(1, samples + 1)):
            draws = [min(draw) < passed for draw in combinations(range(samples), k)]
            assert pass_at_k(samples, passed, k) == approx(sum(draws) / len(draws))


def test_the_paired_statistics_match_enumeration_in_exact_fractions():
    rng = random.Random(0)
    for tasks, samples in product(range(1, 11), (1, 3, 5, 10, 97)):
        first, second = ([Fraction(rng.randint(0, samples), samples) for _ in range(tasks)] for _ in "12")
        differences = [x - y for x, y in zip(first, second, strict=True) if x != y]
        sizes = list(map(abs, differences))
        ranks = [sum(other < size for other in sizes) + (sizes.count(size) + 1) / 2 for size in sizes]
        positive = sum(rank for rank, difference in zip(ranks, differences, strict=True) if difference > 0)
        sums = [sum(chosen) for chosen in product(*((0, rank) for rank in ranks))]
        as_extreme = [abs(2 * total - sum(ranks)) >= abs(2 * positive - sum(ranks)) for total in sums]

        found = signed_rank_test([float(x) - float(y) for x, y in zip(first, second, strict=True)])
        assert found.statistic == min(positive, sum(ranks) - positive)
        assert found.p_value == approx(sum(as_extreme) / len(sums))
        wins = sum((x > y) + (x == y) / 2 for x, y in product(first, second))
        assert a12(list(map(float, first)), list(map(float, second))) == approx(wins / tasks**2)


def test_noise_is_no_difference_and_equal_differences_get_the_sign_test():
    assert signed_rank_test([0, 0.1 + 0.2 - 0.3]).p_value == 1
    assert a12([0.1 + 0.2], [0.3]) == 0.5
    # A normal curve would call this significant.
    assert signed_rank_test([1] * 12 + [-1] * 4 + [0] * 14).p_value == approx(stats.binomtest(4, 16).pvalue)


def test_an_interval_is_that_of_all_resamples_whatever_the_order_of_the_tasks():
    rates = [0, 0, 0.5, 0.5, 0.5, 1]
    means = sorted(sum(drawn) / 6 for drawn in product(rates, repeat=6))
    found = estimate(rates)
    assert (found.low, found.high) == approx((means[len(means) // 40], means[-len(means) // 40]))
    assert found == estimate(rates[::-1])


@pytest.mark.parametrize(("tasks", "passed"), [(10, 0), (10, 10), (1, 1)])
def test_when_all_tasks_or_none_pass_the_interval_is_clopper_and_pearsons(tasks, passed):
    found = estimate([passed / tasks] * tasks)
    assert (found.low, found.high) == approx(tuple(stats.binomtest(passed, tasks).proportion_ci()))
    assert found.method == "bound"


def test_missing_trials_are_counted_and_are_never_failures():
    report = report_of(records(one_shot="PFF P-- ---", adaptive="FFF PFP PPP", resample="--- --- ---"))
    partial, _, absent = report.arms
    assert (report.trials, report.missing, partial.missing, absent.missing) == (13, 14, 5, 9)
    assert [(at.k, at.tasks) for at in partial.pass_at_k] == [(1, 2), (2, 1), (3, 1)]
    assert [at.rate.value for at in partial.pass_at_k] == approx([2 / 3, 2 / 3, 1])
    assert [(tier.name, tier.trials, tier.rate.value) for tier in partial.by_tier][1] == ("hard", 1, 1)
    assert partial.by_kind[2].rate is None
    assert (absent.pass_at_k, absent.by_iteration, absent.tokens_per_success) == ([], [], None)
    (paired,) = report.comparisons
    assert (paired.arm, paired.baseline, paired.tasks, paired.paired_trials) == ("adaptive", "one-shot", 2, 4)
    assert (paired.difference.value, paired.tasks_better, paired.tasks_worse) == (approx(-1 / 6), 0, 1)
    assert paired.a12 == 3 / 8


def test_mistakes_costs_and_iterations_are_counted():
    made = records(adaptive="- - - - -")
    made.trials = [
        trial("t0", 1, "adaptive", True, first_draft_passed=True),
        trial("t1", 1, "adaptive", True, iterations=3, verified=False),
        trial("t2", 1, "adaptive", False, verified=True),
        trial("t3", 1, "adaptive", False, verified=True, first_draft_passed=True),
        trial("t4", 1, "adaptive", True, iterations=8, seconds=7),
    ]
    (arm,) = report_of(made).arms
    assert (arm.false_successes, arm.regressions, arm.tokens_per_success, arm.seconds_per_success) == (2, 1, 500 / 3, 5)
    assert {at.iterations: at.rate for at in arm.by_iteration} == {1: 0.2, 2: 0.2, 3: 0.4, 4: 0.4, 5: 0.4, 8: 0.6}


def test_verdicts_are_counted_in_both_directions_and_by_assurance():
    made = records(adaptive="- - - - - -")
    made.trials = [
        trial("t0", 1, "adaptive", True, assurance="tested", attempts=1, first_draft_passed=True),
        trial("t1", 1, "adaptive", True, assurance="tested", attempts=7),
        trial("t2", 1, "adaptive", False, assurance="tested", attempts=1, verified=True),
        trial("t3", 1, "adaptive", False, assurance="ran", attempts=2, verified=True, first_draft_passed=True),
        trial("t4", 1, "adaptive", True, assurance="none", attempts=3, verified=False, first_draft_passed=True),
        trial("t5", 1, "adaptive", False, assurance="none", attempts=0),
    ]
    by_assurance, failed = tables.verdicts(report_of(made))
    assert by_assurance.header == ["Arm", "tested", "partial", "agreed", "ran"]
    assert by_assurance.rows == [["adaptive", "1 of 3", "0 of 0", "0 of 0", "1 of 1"]]
    assert failed.rows == [["adaptive", "1 of 3", "2 of 3"]]
    attempts = tables.attempts(report_of(made))
    assert attempts.header[1:] == ["1", "2", "3", "4", "5", "7"]
    assert attempts.rows == [["adaptive", "17%", "17%", "33%", "33%", "33%", "50%"]]

    made.trials[-1] = trial("t5", 1, "adaptive", True)  # as in a benchmark that an earlier release began
    assert tables.verdicts(report_of(made))[0].rows == [
        ["adaptive", "1 of 3", *["not recorded"] * 2, "1 of 1", "0 of 1"]
    ]
    assert tables.attempts(report_of(made)).rows == [["adaptive", "not recorded"]]


def test_released_records_open_whole_and_claim_nothing_that_they_lack():
    path = REPOSITORY / "tests/fixtures/format-1-benchmark.json"
    released = read_records(path)
    for stored, read in zip(json.loads(path.read_text())["trials"], released.trials, strict=True):
        assert stored.items() <= read.model_dump().items()
    report = report_of(released)
    assert [arm.by_attempt for arm in report.arms] == [None] * 4
    assert tables.verdicts(report)[0].rows[-1] == ["adaptive", *["not recorded"] * 4, "2 of 4"]
    assert [arm.false_failures for arm in report.arms] == [0, 0, 1, 0]


def test_each_pair_is_compared_once_and_equal_arms_are_not_claimed_to_be_certainly_equal():
    report = report_of(records(one_shot="P F", paper_exit_code="P F", paper_criteria="P F", adaptive="P F"))
    assert [(found.arm, found.baseline) for found in report.comparisons] == [
        *((arm, "one-shot") for arm in ("paper-exit-code", "paper-criteria", "adaptive")),
        *((arm, "adaptive") for arm in ("paper-exit-code", "paper-criteria")),
        ("paper-criteria", "paper-exit-code"),
    ]
    same = report.comparisons[0]
    assert (same.wilcoxon.p_value, same.a12) == (1, 0.5)
    assert (same.difference.low, same.difference.high) == approx((-0.842, 0.842), abs=5e-4)


def test_the_tables_fit_80_columns_and_lose_no_cell(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    made = records(one_shot="FFF " * 12, without_a_long_mechanism="PPP " * 11 + "PF-", **{"[red]\x1b": "--- " * 12})
    show_report(made, "table")
    shown = capsys.readouterr().out
    assert max(map(len, shown.splitlines())) <= 80 and "\x1b" not in shown
    wanted = ["Missing: 37 of 108", "0.0% (0 to 26*)", "* Every task", "11 tasks", "50% (1/2)", "<0.001", "[red]\\x1b"]
    assert [part for part in [*wanted, *(f"kind-{n}" for n in range(12))] if part not in shown] == []
    show_report(made, "json")
    assert json.loads(capsys.readouterr().out)["arms"][0]["tokens_per_success"] is None


def test_cells_stay_text_in_a_spreadsheet(capsys):
    reasons = ["=1+1", "\t@SUM(A1)", "-2", "+2", 'a,"b"\r\n=c', "é\x1b"]
    made = records(adaptive="-" * 6)
    made.trials = [trial("t0", n, "adaptive", False, reason=text, run_id="12e45") for n, text in enumerate(reasons, 1)]
    show_report(made, "csv")
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [row["reason"] for row in rows] == ["'=1+1", "'@SUM(A1)", "'-2", "'+2", 'a,"b" =c', "é\\x1b"]
    assert (rows[0]["run_id"], rows[0]["tier"], rows[0]["prompt_tokens"]) == ("'12e45", "easy", "70")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_records_read_back_however_they_were_saved(capsys, encoding):
    made = records(adaptive="PF F-")
    show_report(made, "records")
    printed = capsys.readouterr().out
    assert [line.count('"run_id"') for line in printed.splitlines() if "run_id" in line] == [1, 1, 1]
    Path("records.json").write_text(printed.replace("\\u00e9", "é"), encoding, newline="\r\n")
    assert read_records(Path("records.json")) == made


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        ('"format": 1', '"format": 2', "is in format 2.*upgrade"),
        ("]\n}", "", "not valid JSON.*line"),
        ('"setup"', '"other"', "holds no benchmark records"),
        ('"trials"', '"trails"', "holds no benchmark records"),
        ('"passed": false', '"passed": null', "damaged at trial 2 passed"),
        ('"seconds": 2.0', '"seconds": 1e999', "trial 1 took no finite"),
        ('"assurance": null', '"assurance": "none"', "trial 1 is verified, and has the assurance 'none'"),
        ('"sample": 2', '"sample": 1', "trials 1 and 2 are both sample 1 of 't0'"),
        ('"sample": 2', '"sample": 3', "trial 2 is sample 3"),
        ('"task": "t1"', '"task": "t9"', "trial 3 is of the task 't9'"),
        ('"arm": "adaptive"', '"arm": "other"', "trial 1 is of the arm 'other'"),
        ('"name": "t1"', '"name": "t0"', "lists the task 't0' twice"),
    ],
)
def test_what_is_wrong_with_a_file_is_named(old, new, sentence):
    Path("records.json").write_text(records_json(records(adaptive="PF F-")).replace(old, new))
    with pytest.raises(InputError, match=sentence):
        read_records(Path("records.json"))
