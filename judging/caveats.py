"""What to know before trusting the attempt that is delivered."""

from collections.abc import Iterator, Mapping, Sequence

from packaging.version import Version

from ..dependencies.needs import dependencies_of, unfamiliar_packages, unknown_modules
from ..dependencies.packages import WITH_PKG_RESOURCES
from ..source.dialects import changed_meanings
from ..source.syntax import LARGEST_SOURCE_MB, is_too_large
from ..state.attempt import Attempt, Execution
from ..state.history import History
from ..state.paths import function_of, is_test_module
from ..state.requirements import is_requirement, name_of
from ..state.spec import Spec
from ..state.suite import Suite
from ..state.text import counted, some_of
from ..workspace.files import ProjectFiles
from ..workspace.suites import migratable_tests
from .assurance import is_proven
from .candidates import agree_against, disagreement, is_agreed
from .oracle import check_of


def caveats(attempt: Attempt, files: ProjectFiles, spec: Spec, history: History) -> list[str]:
    found = [*unfamiliar_packages(attempt.project, spec), *unknown_modules(attempt.crash, files, spec)]
    found += _about_unmet_checks(attempt)
    if pins := pins_in(attempt, history):
        found.append(f"This is a pin, not a migration: the code still needs {', '.join(pins)}.")
    found += _against_older_releases(attempt, history)
    found += _about_migrations(attempt, files, spec, history)
    if attempt.execution:
        if attempt.passed:
            found += _about_a_pass(attempt.execution, is_proven(attempt, spec))
        if attempt.confirmation:
            found.append("It passed once and then failed when run again, so it is not dependable.")
        found += _about_displaced_files(attempt.execution, files)
        found += attempt.execution.notes
    if not spec.job.from_scratch and not spec.judged_by_tests and any(map(is_test_module, files.stored)):
        found.append('The project has tests, which were not run; --command "pytest -q" makes them the judge.')
    found += [f"A security risk remains, at {hazard}" for hazard in attempt.hazards[:10]]
    found += _about_large_sources(files, spec)
    found += _about_rulings(attempt, spec.suite, history)
    found += _about_examples(attempt, spec, history)
    if attempt.passed and spec.job.changes_behaviour:
        found += _about_a_change(attempt, history.attempt(1), files, spec)
    found += _about_old_failures(attempt, spec)
    is_settled = is_proven(attempt, spec) or is_agreed(attempt, history.drafts)
    if attempt.passed and not is_settled and (unsettled := disagreement(attempt, history.drafts, spec, files.bodies)):
        found.append(unsettled)
    return found


def _about_unmet_checks(attempt: Attempt) -> Iterator[str]:
    for check in attempt.checks:
        if not (check.met or check.criterion.binding or check.criterion.disputable or check.needs_network):
            yield f"Not required, and not met: {check}."
    if unrun := [check.name for check in attempt.checks if check.needs_network]:
        yield f"A model's tests never have the network, so these count as not run: {some_of(unrun, 5)}."


def _about_displaced_files(execution: Execution, files: ProjectFiles) -> Iterator[str]:
    beside = files.with_room(execution.written)
    if displacing := [path for path in execution.written if path not in files and path not in beside]:
        yield (
            f"Running it destroys files of its own, to write {', '.join(displacing[:5])} in their place. "
            "That output was not kept, and a second run may fail."
        )


def pins_in(attempt: Attempt, history: History) -> list[str]:
    latest = {}
    for step in history.repairs(attempt):
        if step.repair is None:
            continue
        for bound in step.repair.result.add_requirements:
            if step.repair.is_pin or bound == WITH_PKG_RESOURCES:
                latest[name_of(bound)] = bound
        if step.origin == "model":
            latest |= {name_of(bound): bound for bound in _held_back_by(step, history.attempt(step.repair.base))}
    return list(latest.values())


def _held_back_by(step: Attempt, base: Attempt) -> Iterator[str]:
    before, after = base.environment.versions, step.environment.versions
    for text in step.project.requirements:
        name = name_of(text) if is_requirement(text) and text not in base.project.requirements else ""
        if name in before and name in after and Version(after[name]) < Version(before[name]):
            yield text


def about_unexecuted(lines: Mapping[str, Sequence[int]]) -> list[str]:
    places = [f"{path}:{', '.join(map(str, numbers[:20]))}" for path, numbers in lines.items()]
    return [f"Nothing executed these changed lines, so they are unchecked: {'; '.join(places)}."] if places else []


def _against_older_releases(attempt: Attempt, history: History) -> Iterator[str]:
    reference = next((found for found in reversed(history.references_for(attempt)) if found.passing), None)
    if reference is None or reference.before_upgrade or attempt.tests is None:
        return
    releases = ", ".join(reference.releases)
    if always := sorted(attempt.tests.having("failed").intersection(reference.failing)):
        count = counted(len(always), "failing test")
        yield f"With {releases}, {len(reference.passing)} tests pass. {count} failed there too, such as {always[0]}."
    running = {function_of(test) for test, outcome in attempt.tests.outcomes.items() if outcome != "skipped"}
    if attempt.passed and (idle := sorted(set(map(function_of, reference.passing)) - running)):
        yield f"{counted(len(idle), 'test')} that passed with {releases} did not run here, such as {idle[0]}."


def _about_migrations(attempt: Attempt, files: ProjectFiles, spec: Spec, history: History) -> Iterator[str]:
    repairs = [step.repair for step in history.lineage(attempt) if step.repair and step.origin == "rule"]
    edited = {edit.path for repair in repairs for edit in repair.result.edits}
    if tests := [path for path in migratable_tests(files, spec.options) if path in edited]:
        yield f"Your tests were migrated by rules, as --migrate-tests allows: {some_of(tests, 10)}."
    if any(repair.is_from_python_2 for repair in repairs) and not spec.job.from_scratch:
        paths = dependencies_of(files, spec).files_in_use()
        places = [f"{path}:{line} ({what})" for path in paths for line, what in changed_meanings(files.text(path))]
        doubt = "It had Python 2 code, and nothing compared it with a run under Python 2."
        if places:
            doubt += (
                f" These may now give other results with no error, as 7 / 2 was 3 and is 3.5: {some_of(places, 10)}."
            )
        yield doubt


def _about_large_sources(files: ProjectFiles, spec: Spec) -> Iterator[str]:
    if large := [path for path in dependencies_of(files, spec).files_in_use() if is_too_large(files.text(path))]:
        yield (
            f"Python files of over {LARGEST_SOURCE_MB} MB are run but not analysed, so most rules cannot repair them "
            f"and they do not show the project's kind: {some_of(large, 10)}."
        )


def _about_examples(attempt: Attempt, spec: Spec, history: History) -> Iterator[str]:
    for check in attempt.unmet:
        if check.is_example and (drafts := agree_against(check.name, check.evidence, history.drafts)) > 1:
            yield f"{drafts} different drafts fail {check.name} alike, so check that example in the goal too."


def _about_rulings(attempt: Attempt, suite: Suite, history: History) -> Iterator[str]:
    for ruling in suite.standing_rulings:
        if ruling.check in suite.updated:
            yield f"Your test {ruling.check} was updated, because the request contradicts it: {ruling.reason}"
        elif ruling.about == "old test" and ruling.evidence and not attempt.passed:
            yield f"The change breaks your test {ruling.check}, which stays as it is: {ruling.reason}"
        elif ruling.outcome == "withdrawn" and ruling.about == "test":
            yield f"The generated test {ruling.check} was withdrawn, and is not delivered: {ruling.reason}"
        elif ruling.outcome == "withdrawn" and ruling.about == "expectation":
            yield f"An expectation was withdrawn, and was not checked: it {ruling.check}. {ruling.reason}"


def _about_a_pass(execution: Execution, is_tested: bool) -> Iterator[str]:
    wrote = execution.written or execution.too_large
    if not (execution.stdout.strip() or execution.stderr.strip() or wrote or execution.use or is_tested):
        yield "It printed nothing and wrote nothing, so little more than its exit code was checked."
    tests_fail = execution.tests and execution.tests.having("failed")
    if "Traceback (most recent call last)" in execution.stderr + execution.stdout and not tests_fail:
        yield "It exits 0, but it prints a traceback."
    if execution.tests and execution.tests.skipped:
        skipped = f"{execution.tests.skipped} of the {execution.tests.collected} tests"
        yield f"{skipped} were skipped or expected to fail, so they confirm nothing."


def _about_a_change(attempt: Attempt, original: Attempt, files: ProjectFiles, spec: Spec) -> Iterator[str]:
    """That a project still works says nothing about whether it does what was asked."""
    before, after = original.execution, attempt.execution
    if before and after and not is_proven(attempt, spec) and not _meets_a_new_criterion(attempt, before, spec, files):
        if (before.stdout, before.written) == (after.stdout, after.written):
            doubt = "It prints and writes just what it did before"
        else:
            doubt = "No check tells the changed project from the original"
        yield f"{doubt}, so the request may not be met. Read the diff, or give --expect-output or a test."


def _about_old_failures(attempt: Attempt, spec: Spec) -> Iterator[str]:
    failed = sorted(test for test in attempt.baseline.having("failed") if function_of(test) not in spec.suite.updated)
    if attempt.passed and spec.job.excuses_old_failures and failed:
        yield f"{counted(len(failed), 'test')} failed before the change and after it, such as {failed[0]}."


def _meets_a_new_criterion(attempt: Attempt, before: Execution, spec: Spec, files: ProjectFiles) -> bool:
    for check in attempt.checks:
        is_expectation = check.criterion.binding and check.criterion.kind in ("output", "file")
        if is_expectation and check.met and not check_of(check.criterion, before, spec.options, files.bodies.get).met:
            return True
    return False
