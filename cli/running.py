"""The commands that run the loop."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..config import Config
from ..runs.masked import MaskedRun
from ..runs.requests import RunRequest
from ..runs.runner import Runner
from ..state.errors import InputError
from ..state.run import Result
from ..store.store import open_store
from .flags import ReportFlags, ResumeFlags
from .from_flags import choices_from
from .progress import Progress
from .report import finish, report_run
from .report_files import write_reports
from .reviewing import ask_at_terminal, decision_from_flags


def start(request: RunRequest, reports: ReportFlags) -> None:
    _run(lambda runner: runner.start(request), reports)


def resume(
    run_id: str | None, flags: ResumeFlags, plan: Path | None, tests: Path | None, reject: bool, reports: ReportFlags
) -> None:
    choices = choices_from(flags)

    def go_on(runner: Runner) -> Result:
        store = runner.store
        run = store.latest_unfinished(or_failed=bool(choices)) if run_id is None else store.find(run_id)
        if run.result().status == "waiting":
            if decision := decision_from_flags(plan, tests, reject, run.state()):
                runner.reviewer = lambda state: decision
        elif plan or tests or reject:
            raise InputError(f"Run {run.id} has no plan that awaits review.")
        return runner.resume(run, choices)

    _run(go_on, reports)


def fork(run_id: str, step: int, flags: ResumeFlags, output: Path | None, reports: ReportFlags) -> None:
    folder = str(output) if output else None
    _run(lambda runner: runner.fork(runner.store.find(run_id), step, choices_from(flags), folder), reports)


def _run(work: Callable[[Runner], Result], reports: ReportFlags) -> None:
    config = Config.load()
    with open_store(config) as store:
        with Progress(store) as progress:
            result = work(Runner(config, store, progress, partial(ask_at_terminal, progress=progress)))
        run = MaskedRun(store.find(result.run_id))
        report_run(run, result, reports.json)
        write_reports(reports, result, run.state(), run.blobs)
    finish(result, reports.json)
