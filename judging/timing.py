"""Whether a change made the project faster, by timing both versions in turn on the same work."""

from dataclasses import replace

from ..source.quotes import has_words
from ..state.attempt import Attempt
from ..state.paths import function_of
from ..state.run import Timings
from ..workspace.files import ProjectFiles
from .acceptance import Acceptance
from .clauses import checks_by_clause
from .monitor import Monitor

_ROUNDS = 3


def timed(best: Attempt, files: ProjectFiles, request: str, monitor: Monitor) -> Timings:
    """The work is the tests of the clauses that hold the `request` for speed or, without any, the program's own run."""
    spec, tests = monitor.spec, set()
    for clause, checks in zip(spec.clauses, checks_by_clause(best, files, spec), strict=True):
        if has_words(clause, request) or has_words(request, clause):
            tests |= {function_of(check.name) for check in checks if check.met and check.criterion.kind == "test"}

    def seconds(attempt: Attempt) -> float:
        if not tests:
            return monitor.execute(files.of(attempt.project), attempt.environment, "off").seconds
        acceptance = replace(Acceptance.of(files.of(attempt.project), spec, monitor.executor), selected=sorted(tests))
        return acceptance.execute(acceptance.environment(attempt.environment)).seconds

    before, after = zip(*((seconds(monitor.earlier[0]), seconds(best)) for _ in range(_ROUNDS)), strict=True)
    return Timings(before=min(before), after=min(after))
