"""What a benchmark's grader made of a run, which outranks the run's own verdict."""

from ..bench.membership import BenchmarkRun
from ..bench.report import is_false_success
from ..state.run import Result
from .markup import Html, tag
from .navigation import address


def is_refuted(result: Result, part: BenchmarkRun | None) -> bool:
    return result.status == "verified" and bool(part and part.trial and is_false_success(part.trial))


def grading(result: Result, part: BenchmarkRun) -> Html:
    trial, tone = part.trial, "setback"
    if trial is None:
        words = "The grader has not judged this run, or the benchmark does not count it. Any verdict is SAGE's own."
    elif trial.passed:
        words, tone = "The grader passed it.", "good"
    else:
        words, tone = f"The grader failed it: {trial.reason.rstrip('.')}.", "bad"
    if trial and trial.verified != (result.status == "verified"):
        words, tone = f"{words} The run was resumed afterwards, and has not been graded again.", "setback"
    link = tag("a", f"Benchmark {part.benchmark}", href=address("benchmarks", name=part.benchmark, tab="Trials"))
    place = f"task {part.task}, sample {part.sample}, {'arm ' if trial else ''}{part.label}"
    return tag(f"div.notice.{tone}", tag("div", link, f": {place}"), tag("div", words))
