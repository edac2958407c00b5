"""Running the attempt that passed again, exactly as it will be delivered and with no instrumentation."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..kinds.program import usage_of
from ..source.source import changed_statements
from ..state.attempt import Attempt
from ..state.check import Check
from ..state.manual import Example
from ..state.paths import is_test_file, runs_tests
from ..state.project import StoredFile, Tree
from ..state.run import Delivery
from ..state.text import shorten
from ..threads import in_background
from ..workspace.files import ProjectFiles
from ..workspace.handover import ASIDE
from ..workspace.notebooks import notebook_view
from .acceptance import with_acceptance
from .examples import checks_of, run_readme
from .layout import pruned, with_updates
from .monitor import Monitor
from .outputs import about_kept_output, changes_a_generated_project, outdated_output, outputs_of, put_aside, without

_WORTH_A_SECOND_CORE_SECONDS = 0.5


@dataclass(frozen=True)
class Confirmation:
    clean: Attempt
    """With no instrumentation, and none of its own output."""
    delivery: Delivery
    warnings: list[str] = field(default_factory=list)
    failed_tests: list[Check] = field(default_factory=list)
    """Acceptance tests or lines of the README that do not pass on the files as they would be delivered."""


def run_again(best: Attempt, files: ProjectFiles, monitor: Monitor) -> Confirmation:
    """A change to a generated project is run without its earlier output, unless it has come to need that."""
    if best.live:
        return _confirmed_already(best, files, monitor)
    outdated = outdated_output(files, monitor)
    again = _confirmed(best, files, monitor, outdated)
    if outdated and (not again.clean.passed or again.failed_tests):
        again = _confirmed(best, files, monitor, [])
        warning = f"It passes only where its earlier output is present, so that stays: {', '.join(outdated[:5])}."
        return replace(again, warnings=[*again.warnings, warning])
    kept = about_kept_output(again.clean, without(files, outdated), monitor.spec)
    return replace(again, warnings=[*again.warnings, *kept])


def _confirmed_already(best: Attempt, files: ProjectFiles, monitor: Monitor) -> Confirmation:
    """Its one run was clean. It had the earlier output, which therefore stays, and none of its own."""
    spec = monitor.spec
    outdated: list[str] | None = [] if changes_a_generated_project(files, spec) else None
    outputs = outputs_of(best, files, spec)
    delivery = Delivery(attempt=best.number, verified=True, criteria=list(spec.criteria), outdated=outdated)
    return Confirmation(best, delivery.model_copy(update={"outputs": outputs}))


def _confirmed(best: Attempt, files: ProjectFiles, monitor: Monitor, outdated: list[str] | None) -> Confirmation:
    """A clean run and, because the user's first run will find its output already there, a run with that output."""
    files, spec = pruned(best, without(files, outdated), monitor.spec)
    monitor = replace(monitor, spec=spec)
    criteria = monitor.criteria(files)
    delivery = Delivery(attempt=best.number, verified=True, criteria=criteria, outdated=outdated)
    clean, outputs, rerun = _both_runs(best, files, monitor)
    if not clean.passed:
        return Confirmation(clean, delivery)
    if spec.job.from_scratch or outdated is not None:
        examples, failed_examples = _as_its_readme_says(clean, files, monitor)
        if failed_examples:
            return Confirmation(clean, delivery, failed_tests=failed_examples)
        delivery = delivery.model_copy(update={"examples": examples, "notebook": _with_outputs(clean, files)})

    def failed_tests(present: Tree) -> list[Check]:
        delivered = with_updates(ProjectFiles(files.project, files.bodies, present), spec.suite)
        checks = with_acceptance(clean, delivered, spec, monitor.executor).checks
        failed = [check for check in checks if check.criterion.kind == "test" and not (check.met or check.skipped)]
        # One that is known to fail and binds nothing is no news, and a second try would give the same.
        known = {check.name for check in best.checks if not check.met}
        return [check for check in failed if check.name not in known]

    if rerun is None:
        return Confirmation(clean, delivery, failed_tests=failed_tests({}))
    written_once = [check.criterion for check in rerun.unmet if check.criterion.kind == "file"]
    if rerun.stage == "finished" and len(written_once) == len(rerun.unmet) and not failed_tests(outputs):
        kept = [criterion for criterion in criteria if criterion not in written_once]
        return Confirmation(clean, delivery.model_copy(update={"outputs": outputs, "criteria": kept}))
    aside = put_aside(outputs)
    warning = f"It passes only where its earlier output is absent, so the files it wrote are in {ASIDE}/."
    return Confirmation(clean, delivery.model_copy(update={"outputs": aside}), [warning], failed_tests(aside))


def _as_its_readme_says(clean: Attempt, files: ProjectFiles, monitor: Monitor) -> tuple[list[Example], list[Check]]:
    """Each line with its output, and the one that fails. A plain script's one line has just been run."""
    spec, ran = monitor.spec, clean.execution
    if spec.policy.looks_past_the_exit_code and (session := run_readme(clean, files, monitor)):
        return session.examples, [check for check in checks_of(session, files, spec) if not check.met]
    is_a_plain_run = ran and not (ran.use or ran.is_left_to_the_tests or runs_tests(spec.program_only().command))
    if ran and is_a_plain_run and ran.stdout.strip():
        return [Example(command=usage_of(files, None, spec)[0], output=shorten(ran.stdout, 2000), exit_code=0)], []
    return [], []


def _with_outputs(clean: Attempt, files: ProjectFiles) -> StoredFile | None:
    """The notebook that ran, if that is the entry point to the letter."""
    ran = clean.use.notebook if clean.use else None
    return ran if ran and notebook_view(files.bodies.get(ran.digest)) == files.text(files.project.entry_point) else None


def _both_runs(best: Attempt, files: ProjectFiles, monitor: Monitor) -> tuple[Attempt, Tree, Attempt | None]:
    def run(outputs: Tree) -> Attempt:
        return monitor.run(ProjectFiles(files.project, files.bodies, outputs), best.environment, "off")

    # Most programs write the same bytes every time, so the second run need not wait for the first.
    is_slow = best.execution is not None and best.execution.seconds > _WORTH_A_SECOND_CORE_SECONDS
    likely = outputs_of(best, files, monitor.spec) if is_slow and monitor.may_run_twice_at_once(best) else {}
    ahead = in_background(lambda: run(likely) if likely else None)
    clean, rerun = run({}), ahead.result()
    outputs = outputs_of(clean, files, monitor.spec) if clean.passed else {}
    if outputs != likely:
        rerun = run(outputs) if outputs else None
    return clean, outputs, rerun


def unexecuted_changes(
    best: Attempt, files: ProjectFiles, monitor: Monitor, shifted: Mapping[str, Collection[int]]
) -> dict[str, list[int]]:
    """The statements that a request changed, or whose meaning has `shifted`, and that no run and no test executes."""
    original, touched = files.of(monitor.earlier[0].project), {path: set(lines) for path, lines in shifted.items()}
    for path in files.changed_from(original) if monitor.spec.job.changes_behaviour else ():
        if path in files.python and not is_test_file(path):
            old = original.text(path) if path in original else ""
            touched.setdefault(path, set()).update(changed_statements(old, files.text(path)))
    return monitor.unexecuted(files, best.environment, touched) if touched and not best.live else {}


def with_results(attempt: Attempt, results: Sequence[Check]) -> Attempt:
    """A test that fails on the delivered files has failed, whatever it did before."""
    names = {check.name for check in results}
    return attempt.model_copy(update={"checks": [*(old for old in attempt.checks if old.name not in names), *results]})
