"""Finding by execution how a project is to get the settings of its `.env`."""

import re
from collections.abc import Callable
from dataclasses import replace

from ..dependencies.needs import dependencies_of
from ..judging.monitor import Monitor
from ..state.attempt import Attempt
from ..state.execution import Crash
from ..state.stand_ins import StandIns
from ..workspace.files import ProjectFiles
from .failures import describe
from .stand_ins import refused_stand_in, unreachable_address

_READS_THE_FILE = re.compile(r"""dotenv|read_env\(|["'/]\.env\b""")


def with_settings_that_serve(
    files: ProjectFiles, monitor: Monitor, run: Callable[[Monitor], Attempt]
) -> tuple[Attempt, StandIns]:
    """They start as files. Once an attempt has passed, a failure is the edit's and not theirs."""
    attempt, stand_ins = run(monitor), monitor.spec.stand_ins
    may_be_theirs = not attempt.passed and attempt.stage in ("run", "finished") and _is_news(attempt, monitor)
    is_open = stand_ins.files and stand_ins.given_as == "files"
    if not (may_be_theirs and is_open and monitor.online().executor.gives_stand_ins):
        return attempt, stand_ins

    def tried(given_as: str) -> tuple[Attempt, StandIns]:
        other = stand_ins.model_copy(update={"given_as": given_as})
        return run(replace(monitor, spec=replace(monitor.spec, stand_ins=other))), other

    if stand_ins.variables and not _reads_the_file(files, monitor):
        again, exported = tried("files and variables")
        if _gets_further(again, attempt):
            return again, exported
    # Tests that are skipped where there is no key, or that use SQLite where no database is named.
    crash, failure = attempt.crash or Crash(), describe(attempt, files)
    is_cut_off = failure.kind == "network" or unreachable_address(failure, crash, stand_ins)
    if is_cut_off or refused_stand_in(crash, files, stand_ins):
        again, withheld = tried("nothing")
        if again.passed:
            return again, withheld
    return attempt, stand_ins


def _is_news(attempt: Attempt, monitor: Monitor) -> bool:
    return not any(earlier.passed or _ending(earlier) == _ending(attempt) for earlier in monitor.earlier)


def _reads_the_file(files: ProjectFiles, monitor: Monitor) -> bool:
    """Then variables would hide a fault in how it does so."""
    paths = dependencies_of(files, monitor.spec).files_in_use()
    versions = (files, files.without_edits())
    return any(_READS_THE_FILE.search(version.text(path)) for version in versions for path in paths if path in version)


def _gets_further(attempt: Attempt, before: Attempt) -> bool:
    gained = len(attempt.baseline.having("passed")) - len(before.baseline.having("passed"))
    return attempt.passed or gained > 0 or (gained == 0 and _ending(attempt) != _ending(before))


def _ending(attempt: Attempt) -> tuple[object, ...]:
    crash = attempt.crash
    return attempt.stage, crash and (crash.exception, crash.place)
