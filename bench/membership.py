"""Which stored runs a benchmark made. Their ids follow from what they are, so no run has to record it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, product, takewhile

from ..state.project import digest_of
from ..state.run import Result
from ..store.store import Listing, Store
from .arms import RESAMPLE
from .ledger import Ledger
from .records import Setup, TaskLabel, Trial

DRAFT = "draft"


@dataclass(frozen=True)
class BenchmarkRun:
    benchmark: str
    task: str
    sample: int
    label: str
    """An arm, the draft that the arms share, or a further draw of the resampling arm."""
    trial: Trial | None = None


@dataclass(frozen=True)
class Disagreement:
    """The grader's verdict on a run, where it is not SAGE's. The field names are public, in JSON."""

    benchmark: str
    passed: bool
    reason: str


def run_id_for(benchmark: str, task: TaskLabel, sample: int, label: str) -> str:
    return digest_of(f"{benchmark} {task.digest} {task.name} {sample} {label}".encode())[:10]


def draw_label(number: int) -> str:
    return f"{RESAMPLE} {number}"


def benchmark_runs(store: Store, listings: Sequence[Listing]) -> dict[str, BenchmarkRun]:
    """By id."""
    ledger, stored = Ledger(store.database), {listing.result.run_id for listing in listings}
    found = {}
    for setup in ledger.setups():
        for task, sample in product(setup.tasks, range(1, setup.samples + 1)):
            for label in _labels(setup, task, sample, stored):
                found[run_id_for(setup.name, task, sample, label)] = BenchmarkRun(setup.name, task.name, sample, label)
        for trial in ledger.records(setup.name).trials:
            found[trial.run_id] = BenchmarkRun(setup.name, trial.task, trial.sample, trial.arm, trial)
    return found


def disagreements(store: Store, results: Iterable[Result]) -> dict[str, Disagreement]:
    """By id. It takes one query, and works out no ids."""
    by_id, found = {result.run_id: result for result in results}, {}
    for benchmark, trial in Ledger(store.database).misjudged():
        if trial.run_id in by_id and _is_as_graded(by_id[trial.run_id], trial):
            found[trial.run_id] = Disagreement(benchmark, trial.passed, trial.reason)
    return found


def _is_as_graded(result: Result, trial: Trial) -> bool:
    """A run that was resumed afterwards may hold another program."""
    has_gone_on = result.model_calls > trial.model_calls
    return result.status == ("verified" if trial.verified else "failed") and not has_gone_on


def _labels(setup: Setup, task: TaskLabel, sample: int, stored: set[str]) -> Iterator[str]:
    yield from (DRAFT, *setup.arms)
    draws = map(draw_label, count(2))
    yield from takewhile(lambda label: run_id_for(setup.name, task, sample, label) in stored, draws)
