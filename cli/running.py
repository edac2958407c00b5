"""The commands that run the loop."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..config import Config
from ..runs.choices import Choices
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
from .reviewing import ask_at_terminal, ask_questions, ask_which_is_right, at_terminal, decision_from_flags


def start(request: RunRequest, reports: ReportFlags) -> None:
    _run(lambda runner: runner.start(replace(request, may_ask=_is_attended(reports))), reports)


def resume(
    run_id: str | None, flags: ResumeFlags, plan: Path | None, tests: Path | None, reject: bool, reports: ReportFlags
) -> None:
    choices = choices_from(flags)

    def go_on(runner: Runner) -> Result:
        store = runner.store
        run = store.latest_unfinished(or_failed=bool(choices)) if run_id is None else store.find(run_id)
        if run.result().stop_reason == "awaiting_review":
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
    """A run that ends on an unsettled test goes on at once, if the user is there to rule on it."""
    config = Config.load()
    with open_store(config) as store:
        while True:
            with Progress(store) as progress:
                runner = Runner(config, store, progress, partial(ask_at_terminal, progress=progress))
                if _is_attended(reports):
                    runner.asker = partial(ask_questions, progress=progress)
                result = work(runner)
            run = MaskedRun(store.find(result.run_id))
            report_run(run, result, reports.json)
            write_reports(reports, result, run.state(), run.blobs)
            is_open = result.stop_reason == "in_doubt" and _is_attended(reports)
            if not (is_open and (rulings := ask_which_is_right(run.real.state()))):
                break
            work = partial(Runner.resume, run=run.real, choices=Choices(right=rulings))
    finish(result, reports.json)


def _is_attended(reports: ReportFlags) -> bool:
    return at_terminal() and not reports.json
