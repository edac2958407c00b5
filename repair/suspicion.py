"""Looking for signs of hiding in a model's repair, once it has run and got further."""

from ..judging.layout import generated_tests
from ..judging.monitor import Monitor
from ..judging.ranking import rank
from ..state.attempt import Attempt, Crash
from ..state.history import History
from ..state.text import is_binary
from ..workspace.files import ProjectFiles
from .integrity import Change, signs_of_hiding


def with_signs(attempt: Attempt, files: ProjectFiles, history: History, monitor: Monitor) -> Attempt:
    repair, spec = attempt.repair, monitor.spec
    if repair is None or repair.origin != "model" or not spec.policy.checks_integrity or attempt.rejected:
        return attempt
    base = history.attempt(repair.base).focused(repair.cause)
    if attempt.lost or (rank(attempt) < rank(base) and not base.rejected):
        return attempt
    before, crash = files.of(base.project), base.crash or Crash()
    tests = generated_tests(files, spec)
    involved = {*files.changed_from(before), *(frame.path for frame in crash.own_frames)} - tests.keys()

    def texts(side: ProjectFiles) -> dict[str, str]:
        return {path: side.text(path) for path in sorted(involved) if path in side and not is_binary(side[path])}

    def unexecuted() -> dict[str, list[int]] | None:
        if attempt.stage != "finished":
            return None
        paths = [path for path in files.python if path in involved]
        # The acceptance tests are left out: what they alone reach is still skipped in the run that failed.
        return monitor.as_needed_by(attempt).execute(files, attempt.environment, "off", paths).unexecuted

    change = Change(
        before=texts(before),
        after=texts(files),
        frames=crash.own_frames,
        exception=crash.exception.rpartition(".")[2],
        expected_output=spec.binding("output"),
        expected_files=spec.binding("file"),
        goal=spec.goal,
        under_tests=spec.judged_by_tests or bool(tests),
        rewrite=repair.redraft or (spec.job.plans_first_try and repair.base == 1),
    )
    return attempt.model_copy(update={"signs": signs_of_hiding(change, unexecuted)})
