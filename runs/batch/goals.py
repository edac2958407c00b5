"""`sage batch`: a run for each row. The same command goes on where it stopped."""

import json
import secrets
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ...judging.assurance import falls_short
from ...masking.mask import hidden
from ...state.errors import InputError, SageError
from ...state.observer import Observer
from ...state.options import Options, Settings
from ...state.project import digest_of
from ...state.run import Result
from ...workspace.delivery import check_output_folder, deliver, holds_more, name_for, still_holds
from ..checking import checked
from ..exports import delivered_files
from ..requests import RunRequest, check_request
from ..runner import Runner
from .rows import Row, Sheet

MARKER, RESULTS = ".sage-batch", "results.jsonl"
_FINISHED = ("verified", "failed")
_FORMAT_1_DEFAULT_TOKENS = 200_000


@dataclass(frozen=True)
class Goal:
    """The job for one row. Its run is stored before it is sent, because only this machine has the input files."""

    run_id: str
    name: str
    settings: Settings

    def __call__(self, runner: Runner) -> None:
        runner.finish(runner.store.new_run(self.run_id), self.settings)


@dataclass
class Batch:
    runner: Runner
    folder: Path
    requests: dict[str, RunRequest]
    """By run id."""
    goals: list[Goal]

    def unfinished(self) -> list[Goal]:
        return [goal for goal in self.goals if self.result(goal).status not in _FINISHED]

    def stored(self, goal: Goal) -> Goal:
        self.runner.enqueue(self.runner.store.new_run(goal.run_id), self.requests[goal.run_id])
        return goal

    def result(self, goal: Goal) -> Result:
        run = self.runner.store.new_run(goal.run_id)
        return run.result() if run.exists() else Result(status="interrupted", stop_reason="interrupted")

    def collect(self, goal: Goal) -> Result:
        """Write a finished run's project here, since its worker may be on another machine."""
        result, run = self.result(goal), self.runner.store.new_run(goal.run_id)
        if result.status not in _FINISHED or not (state := run.state()).delivery:
            return result
        files, earlier = delivered_files(state, run.blobs), Path(result.output_dir)
        if result.output_dir and still_holds(earlier, files, but_for=state.delivery.outputs):
            is_untouched = still_holds(earlier, files) and not holds_more(earlier, files)
            if is_untouched or self._passes_again(goal, result):
                return result
        target = deliver(files, state.spec, self.folder / goal.name, run.id)
        if result.output_dir and earlier != target and earlier.is_dir():
            result.warnings.append(f"{earlier} was edited afterwards, so this verdict is for a fresh copy beside it.")
        result.output_dir = str(target)
        run.save(result)
        return result

    def _passes_again(self, goal: Goal, earlier: Result) -> bool:
        """A new file, or output that a later run rewrote, may change what the same source does."""
        if earlier.status != "verified":
            return False
        asked = self.requests[goal.run_id].options
        options = Options(strategy=asked.strategy, oracle=asked.oracle, without=asked.without, use_model=False)
        request = RunRequest("check", "", options, goal.settings, Path(earlier.output_dir), delivers=False)
        try:
            with checked(request, self.runner.config, Observer()) as (result, _, _):
                return result.status == "verified" and not falls_short(result.assurance, earlier.assurance)
        except SageError:
            return False

    def summary(self) -> list[dict[str, object]]:
        """Every row's outcome in the file's order, which is also written beside the projects."""
        rows = [
            {"name": goal.name, "goal": hidden(self.requests[goal.run_id].goal), **self.collect(goal).model_dump()}
            for goal in self.goals
        ]
        partial = self.folder / f".{RESULTS}"
        partial.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        partial.replace(self.folder / RESULTS)
        return rows


def requests_for(sheet: Sheet, common: RunRequest) -> dict[int, RunRequest]:
    """Raises InputError, naming every bad row."""
    requests = {number: _request(row, common, sheet.path.parent) for number, row in sheet.rows.items()}
    for number, request in requests.items():
        try:
            sheet.inputs[number] = {path: file.digest for path, file in check_request(request).items()}
        except InputError as error:
            sheet.faults[number] = str(error)
        if sheet.rows[number].name.lower() == RESULTS:
            sheet.faults[number] = f"the name {RESULTS} is taken by the batch's results"
    sheet.refuse_faults()
    return requests


def _request(row: Row, common: RunRequest, beside: Path) -> RunRequest:
    options = common.options
    own = {
        "expect_files": [*options.expect_files, *row.expect_files],
        "expect_output": [*options.expect_output, *row.expect_output],
        "command": row.command or options.command,
    }
    inputs = [*common.inputs, *(beside / Path(path).expanduser() for path in row.inputs)]
    return replace(common, goal=row.goal, options=options.model_copy(update=own), inputs=inputs, delivers=False)


@contextmanager
def opened(sheet: Sheet, requests: dict[int, RunRequest], folder: Path, runner: Runner) -> Iterator[Batch]:
    """A run's id comes from the folder's marker and its row, so rows may be added, removed or moved in between."""
    batch_id = _identity(folder)
    repeats: Counter[str] = Counter()
    batch = Batch(runner, folder, {}, [])
    for place, (number, request) in enumerate(requests.items(), 1):
        row = sheet.rows[number]
        asked = row.model_dump_json() + _as_identity(request.options) + repr(sorted(sheet.inputs[number].items()))
        repeats[asked] += 1
        run_id = digest_of(f"{batch_id} {repeats[asked]} {asked}".encode())[:10]
        batch.requests[run_id] = request
        batch.goals.append(Goal(run_id, row.name or f"{place:03}-{name_for(row.goal)}", request.settings))
    with runner.store.database.sole_runner(f"batch-{batch_id}", f"The batch in {folder}"):
        yield batch


def _as_identity(options: Options) -> str:
    """Options that format 1 lacked count only when they are set, so that its batches still find their runs."""
    later = ("candidates", "require", "kind", "migrate_tests", "search_seconds")
    unset = {name for name in later if getattr(options, name) == getattr(Options(), name)}
    # `--candidates 1` adds this name, which it did not when earlier batches were stored.
    without = [name for name in options.without if name != "candidates"]
    max_tokens = options.max_tokens if options.max_tokens != Options().max_tokens else _FORMAT_1_DEFAULT_TOKENS
    return options.model_copy(update={"without": without, "max_tokens": max_tokens}).model_dump_json(exclude=unset)


def _identity(folder: Path) -> str:
    marker = folder / MARKER
    if not marker.is_file():
        check_output_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        marker.write_text(secrets.token_hex(8))
    return digest_of(marker.read_bytes().strip())[:16]
