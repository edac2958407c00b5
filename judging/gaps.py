"""What was not checked. Any of it keeps the grade below 'tested'."""

from collections.abc import Iterator, Sequence

from ..dependencies.existing import ExistingDependencies
from ..dependencies.needs import dependencies_of
from ..kinds.catalogue import kind_of
from ..sandbox.tracebacks import parse_crash
from ..sandbox.workdir import MAX_COLLECTED_BYTES
from ..source.syntax import LARGEST_SOURCE_MB, is_too_large
from ..state.account import GUESSED, UNNOTICED, UNTESTED
from ..state.attempt import Attempt
from ..state.challenge import Challenge
from ..state.execution import Execution
from ..state.history import History
from ..state.paths import function_of, is_test_module
from ..state.run import Delivery
from ..state.shown import Clause
from ..state.spec import Spec
from ..state.suite import MOST_PICTURES_SHOWN, pictures_name
from ..state.text import counted, shorten, some_of
from ..workspace.files import ProjectFiles
from .assurance import is_proven, undecided
from .candidates import disagreement, is_agreed
from .challenging import wants_a_challenge
from .clauses import unchanged_documents
from .differences import behaves_alike, is_unconfirmed
from .hidden_errors import TRACEBACK
from .latent import undefined_in_use
from .python2 import was_converted
from .references import not_compared


def gaps_in_the_evidence(
    attempt: Attempt, clauses: Sequence[Clause], challenge: Challenge, files: ProjectFiles, spec: Spec, history: History
) -> Iterator[str]:
    """Where nothing shows that it does what was asked."""
    yield from _gaps_in_the_tests(attempt, clauses, spec, history)
    yield from _gaps_in_the_challenge(attempt, challenge, clauses, spec)
    for question in spec.plan.questions if spec.plan else ():
        yield GUESSED + question
    yield from _gaps_in_comparisons(attempt, files, spec, history)
    for clause in clauses:
        if clause.outcome == "untested" and (names := unchanged_documents(clause.text, files, spec)):
            yield f"The request names {some_of(names, 5)}, which has not changed, so that part may be undone."
    yield from _gaps_in_the_pictures(attempt, spec)


def _gaps_in_the_tests(attempt: Attempt, clauses: Sequence[Clause], spec: Spec, history: History) -> Iterator[str]:
    for clause in clauses:
        if clause.outcome != "passed":
            yield UNTESTED + shorten(" ".join(clause.text.split()), 300)
    if missing := kind_of(spec).untested(spec):
        yield f"The goal names these, and the tester wrote no test of them: {some_of(missing, 5)}."
    for ruling in spec.suite.standing_rulings:
        if ruling.by == "drafts":
            yield f"No judge ruled on the generated test {ruling.check}, which was dropped: {ruling.reason}"
    for ruling in undecided(attempt, spec.suite, history):
        if ruling.about == "repair":
            yield f"A model's edit was not reviewed, so read it. {ruling.reason}"


def _gaps_in_the_challenge(
    attempt: Attempt, challenge: Challenge, clauses: Sequence[Clause], spec: Spec
) -> Iterator[str]:
    if challenge.attempt != attempt.number:
        if wants_a_challenge(attempt, challenge, spec):
            yield "No fault was planted in this attempt, so its tests were not tried."
        return
    yield from challenge.gaps
    broken = {mutant.clause for mutant in challenge.mutants} - {None}  # a mechanical fault is of no one clause
    for number, clause in enumerate(clauses if broken else (), 1):
        rests_on_tests = clause.outcome == "passed" and any("::" in check for check in clause.checks)
        if rests_on_tests and number not in broken:
            yield f"No fault was planted to try the tests of this clause: {shorten(clause.text, 200)}"
    for mutant in challenge.survivors:
        yield f"{UNNOTICED}{mutant.where}, where {mutant.change}."
    if left := [mutant for mutant in challenge.mutants if mutant.outcome == "not run"]:
        yield f"{counted(len(left), 'planted fault')} had no time left, or no test that passes alone."


def _gaps_in_the_pictures(attempt: Attempt, spec: Spec) -> Iterator[str]:
    """What nobody looked at, with the clauses that name it."""
    ruling = spec.suite.ruling(pictures_name(attempt))
    is_seen = ruling is not None and ruling.outcome != "undecided"
    unseen = list(attempt.pictures)[MOST_PICTURES_SHOWN if is_seen else 0 :]
    if spec.job.from_scratch:
        unseen += [path for path in attempt.written if path.lower().endswith(".svg")]
        if "matplotlib" in attempt.environment.versions and not (attempt.pictures or unseen):
            unseen = ["its charts, since no run saved one as an image"]
    if unseen and spec.has_tester:
        clauses = [shorten(text, 200) for text in spec.clauses if any(name in text for name in unseen)]
        so = f", so how it looks is unchecked for: {'; '.join(clauses).rstrip('.')}" if clauses else ""
        yield f"Nobody looked at {some_of(unseen, 5)}{so}. {ruling.reason if ruling and not is_seen else ''}".strip()


def gaps_in_the_run(attempt: Attempt, delivery: Delivery, files: ProjectFiles, spec: Spec) -> Iterator[str]:
    """What its environment, its smoke check and its own tests leave out."""
    yield from [*spec.unchecked, *delivery.gaps, *delivery.lock_to_do, *attempt.remarks("gap")]
    yield from attempt.remarks("doubt" if is_proven(attempt, spec) else "shallow")
    if places := [f"{path}:{', '.join(map(str, lines[:20]))}" for path, lines in delivery.unexecuted.items()]:
        yield f"Nothing executed these changed lines, so they are unchecked: {'; '.join(places)}."
    for check in attempt.unmet_hopes:
        if check.criterion.kind in ("test", "result") and not check.needs_network:
            yield f"This could not be checked: {check}."
    if unrun := [check.name for check in attempt.checks if check.needs_network]:
        yield f"A model's tests never have the network, so these count as not run: {some_of(unrun, 5)}."
    if not spec.job.from_scratch and not spec.judged_by_tests and any(map(is_test_module, files.stored)):
        yield 'The project has tests, which were not run; --command "pytest -q" makes them the judge.'
    if attempt.execution and attempt.passed:
        yield from _gaps_in_a_pass(attempt.execution, is_proven(attempt, spec))
    failed = sorted(test for test in attempt.baseline.having("failed") if function_of(test) not in spec.suite.updated)
    if attempt.passed and spec.job.excuses_old_failures and failed:
        if tests := [test for test in failed if "::" in test]:
            said = shorten(attempt.baseline.details.get(tests[0], "").strip().rpartition("\n")[2], 160)
            example = f"{tests[0]} ({said})" if said else tests[0]
            yield f"{counted(len(tests), 'test')} failed before the change and after it, such as {example}."
        if unloaded := [test for test in failed if "::" not in test]:
            yield f"The tests in {some_of(unloaded, 5)} load neither before the change nor after it, so none ran."


def _gaps_in_a_pass(execution: Execution, is_tested: bool) -> Iterator[str]:
    tests, printed = execution.tests, execution.stdout + execution.stderr
    if not (printed.strip() or execution.written or execution.too_large or execution.use or is_tested):
        yield "It printed nothing and wrote nothing, so little more than its exit code was checked."
    if execution.too_large:
        yield (
            f"It wrote {some_of(execution.too_large, 5)}, past the {MAX_COLLECTED_BYTES >> 20} MB that SAGE keeps of a "
            "run's files. The content is neither checked nor delivered; run the program to get it."
        )
    if tests and TRACEBACK in printed and not tests.having("failed"):
        crash = parse_crash(printed)
        of_what = f" ({shorten(crash.exception, 60)})" if crash and crash.exception else ""
        yield f"Its tests pass, but a traceback is printed{of_what}, and nothing checked whether that is meant."
    if tests and tests.skipped:
        skipped = f"{tests.skipped} of the {tests.collected} tests"
        yield f"{skipped} were skipped or expected to fail, so they confirm nothing."


def gaps_in_the_code(attempt: Attempt, files: ProjectFiles, spec: Spec, history: History) -> Iterator[str]:
    yield from (f"A security risk remains, at {hazard}" for hazard in attempt.hazards[:10])
    if not spec.job.from_scratch:  # its owner's own run may have other packages or settings
        yield from ExistingDependencies(files, spec).undeclared()
        if spec.stand_ins.given_as == "nothing":
            yield "It ran without its .env, whose settings need a real key or a service that the sandbox does not have."
    if large := [path for path in dependencies_of(files, spec).files_in_use() if is_too_large(files.text(path))]:
        yield (
            f"Python files of over {LARGEST_SOURCE_MB} MB are run but not analysed, so most rules cannot repair them "
            f"and they do not show the project's kind: {some_of(large, 10)}."
        )
    if spec.job.excuses_old_failures and (names := undefined_in_use(files, spec, old=True)):
        yield f"These could not run before the change, and still cannot: {some_of(names, 6)}."
    first = files.of(history.lineage(attempt)[0].project)
    for file in spec.plan.files if spec.plan else ():
        if file.path not in files and file.path not in first:
            yield f"The coder never wrote {file.path}, which the plan lists."
    for repair in (step.repair for step in history.repairs(attempt)):
        if repair and repair.for_tests:
            bounds = some_of(repair.result.add_requirements, 5)
            yield f"Only its tests are held to {bounds}, so its users get a newer release than was tested."
    if was_converted(attempt, spec, history):
        yield "It had Python 2 code, and nothing compared it with a run under Python 2."


def _gaps_in_comparisons(attempt: Attempt, files: ProjectFiles, spec: Spec, history: History) -> Iterator[str]:
    """With the project as it came, and with other drafts."""
    original = history.attempt(1)
    if is_unconfirmed(attempt, original, files, spec) and not behaves_alike(attempt, original, spec):
        yield "No check tells the changed project from the original. Read the diff, or give --expect-output or a test."
    is_a_migration = attempt.repair is not None and not spec.job.changes_behaviour
    if is_a_migration and (unsure := not_compared(attempt, history, files.bodies.get)):
        yield f"These differ from what older releases gave, which may or may not matter: {some_of(unsure, 10)}."
    if not is_proven(attempt, spec) and not is_agreed(attempt, history.drafts):
        yield from filter(None, [disagreement(attempt, history.drafts, spec, files.bodies)])
