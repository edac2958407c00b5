"""Warnings: what is worth knowing about the attempt that is delivered, and casts no doubt on it."""

from collections.abc import Iterator

from packaging.version import Version

from ..dependencies.needs import unfamiliar_packages, unknown_modules
from ..dependencies.packages import WITH_PKG_RESOURCES
from ..state.attempt import Attempt, Refusal
from ..state.history import History
from ..state.requirements import is_requirement, name_of
from ..state.spec import Spec
from ..state.suite import Suite
from ..state.text import counted, some_of
from ..workspace.files import ProjectFiles
from ..workspace.suites import migratable_tests
from .candidates import agree_against


def caveats(attempt: Attempt, files: ProjectFiles, spec: Spec, history: History) -> list[str]:
    found = [*unfamiliar_packages(attempt.project, spec), *unknown_modules(attempt.crash, files, spec)]
    for check in attempt.unmet_hopes:
        if check.criterion.kind not in ("test", "result"):
            found.append(f"Not required, and not met: {check}.")
    if (pins := pins_in(attempt, history)) and not spec.job.original_must_work:  # an upgrade says what it held back
        found.append(f"This is a pin, not a migration: the code still needs {', '.join(pins)}.")
    found += _against_older_releases(attempt, history)
    found += _about_migrated_tests(attempt, files, spec, history)
    if spec.stand_ins.given_as == "files and variables":
        found.append("SAGE set the variables in .env; outside SAGE, `source` it or use `uv run --env-file .env`.")
    if accepted := [check.name for check in attempt.checks if check.criterion.kind == "old test" and check.met]:
        found.append(f"You accepted that the change breaks or drops these tests: {some_of(accepted, 10)}.")
    if attempt.confirmation:
        found.append("It passed once and then failed when run again, so it is not dependable.")
    found += attempt.execution.notes if attempt.execution else []
    for last in history.tries()[-1:] if not attempt.passed else ():
        reason = last.rejected if isinstance(last, Attempt) else last.reason
        if isinstance(last, Refusal) and last.gave_up:
            found.append(f"The model gave up: {reason}")
        elif reason and last.origin == "model" and reason != attempt.rejected:
            found.append(f"The model's last repair was turned down: {reason}")
    found += _about_rulings(attempt, spec.suite)
    found += _about_examples(attempt, history)
    return found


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


def _against_older_releases(attempt: Attempt, history: History) -> Iterator[str]:
    reference = next((found for found in reversed(history.references_for(attempt)) if found.passing), None)
    if reference is None or reference.before_upgrade or attempt.tests is None:
        return
    releases = ", ".join(reference.releases)
    if always := sorted(attempt.tests.having("failed").intersection(reference.failing)):
        count = counted(len(always), "failing test")
        yield f"With {releases}, {len(reference.passing)} tests pass. {count} failed there too, such as {always[0]}."


def _about_migrated_tests(attempt: Attempt, files: ProjectFiles, spec: Spec, history: History) -> Iterator[str]:
    repairs = [step.repair for step in history.lineage(attempt) if step.repair and step.origin == "rule"]
    edited = {edit.path for repair in repairs for edit in repair.result.edits}
    if tests := [path for path in migratable_tests(files, spec.options) if path in edited]:
        yield f"Your tests were migrated by rules, as --migrate-tests allows: {some_of(tests, 10)}."


def _about_examples(attempt: Attempt, history: History) -> Iterator[str]:
    for check in attempt.unmet:
        if check.is_example and (drafts := agree_against(check.name, check.evidence, history.drafts)) > 1:
            yield f"{drafts} different drafts fail {check.name} alike, so check that example in the goal too."


def _about_rulings(attempt: Attempt, suite: Suite) -> Iterator[str]:
    for ruling in suite.standing_rulings:
        if ruling.check in suite.updated:
            yield f"Your test {ruling.check} was updated, because the request contradicts it: {ruling.reason}"
        elif ruling.about == "old test" and ruling.evidence and not attempt.passed:
            yield f"The change breaks your test {ruling.check}, which stays as it is: {ruling.reason}"
        elif ruling.outcome == "withdrawn" and ruling.about == "earlier test":
            yield f"The change breaks or drops your test {ruling.check}, as its claim asks: {ruling.reason}"
        elif ruling.outcome == "withdrawn" and ruling.about == "test":
            yield f"The generated test {ruling.check} was withdrawn, and is not delivered: {ruling.reason}"
        elif ruling.outcome == "withdrawn" and ruling.about == "expectation":
            yield f"An expectation was withdrawn, and was not checked: it {ruling.check}. {ruling.reason}"
