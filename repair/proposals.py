"""Choosing the next repair that needs no model: a lesson's, else a rule's, and last of all a pin."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ..judging.ranking import current, rank, standing
from ..state.attempt import Attempt, Repair
from ..state.errors import UnavailableError
from ..state.history import History
from ..state.observer import Observer
from ..state.replies import Edit
from ..state.spec import Spec
from ..store.lessons import RatedLesson
from ..workspace.files import Bodies, ProjectFiles
from .bounds_for_tests import for_the_tests_alone
from .edits import Refused, apply_repair
from .failed_repairs import FailedRepairs
from .lesson_reuse import proposals_from
from .rules import arguments, codemods, dependencies, mechanical, migrations, old_tests, pins, removals
from .rules.advice import mentions
from .rules.case import Case, Proposal

MAX_MODEL_FREE_REPAIRS = 200

# In order of priority. Stored runs hold these names as a repair's author.
RULES: dict[str, Callable[[Case], Iterator[Proposal]]] = {
    "unreadable requirements": dependencies.unreadable_requirements,
    "misnamed requirements": dependencies.misnamed_requirements,
    "other requirements": dependencies.other_requirements,
    "obsolete test tools": dependencies.obsolete_test_tools,
    "old tests": old_tests.old_tests,
    "removed name": removals.removed_name,
    "missing module": dependencies.missing_module,
    "newer pin": pins.newer_pin,
    "pin": pins.pin,
    "named replacement": migrations.named_replacement,
    "changed signature": arguments.changed_signature,
    "changed default": arguments.changed_default,
    "hidden removal": removals.hidden_removal,
    "python 2": codemods.python_2,
    "python 2 line": codemods.python_2_line,
    "ruff fix": codemods.ruff_fix,
    "moved in Python": migrations.moved_in_python,
    "unreadable source": mechanical.unreadable_source,
    "missing import": mechanical.missing_import,
    "circular import": mechanical.circular_import,
    "array values in json": mechanical.array_values_in_json,
    "missing output folder": mechanical.missing_output_folder,
    "figure never saved": mechanical.figure_never_saved,
    "newer than the lock": pins.newer_than_the_lock,
}


@dataclass(frozen=True)
class Proposer:
    spec: Spec
    history: History
    bodies: Bodies
    observer: Observer

    def next_repair(self, lessons: Sequence[RatedLesson]) -> Repair | None:
        """Guesses come after every surer repair, and only where something can confirm them."""
        if sum(item.origin in ("rule", "lesson") for item in self.history.tries()) >= MAX_MODEL_FREE_REPAIRS:
            return None
        failed = FailedRepairs(self.history)
        guesses: list[Repair] = []
        for case in self._cases():
            if failed.has_given_up_on(case.diagnosis.cause):
                continue
            for repair in self._repairs(case, lessons):
                if failed.rules_out(repair):
                    continue
                if repair.guess and case.can_confirm_a_guess:
                    guesses.append(repair)
                elif not repair.guess and self._is_new(repair):
                    return repair
        return next(filter(self._is_new, sorted(guesses, key=lambda guess: guess.base)), None)

    def fallback_pin(self) -> Repair | None:
        """On the attempt whose code the older releases ran."""
        edited_at = max((attempt.number for attempt in self.history.attempts if attempt.origin == "user"), default=0)
        references = [found for found in self.history.references if found.attempt >= edited_at]
        for reference in sorted(references, key=lambda found: (not found.passed, -found.attempt)):
            repair = Repair(origin="rule", author="pin", base=reference.attempt, result=pins.pin_for(reference).result)
            repair = for_the_tests_alone(repair, self._files(repair.base), self.spec, self.history)
            if reference.bounds and self._is_new(repair):
                return repair
        return None

    def _repairs(self, case: Case, lessons: Sequence[RatedLesson]) -> Iterator[Repair]:
        base, cause = case.attempt.number, case.diagnosis.cause
        for rated in lessons:
            with self._surviving("lesson", rated.id):
                for proposal in proposals_from(rated.lesson, case):
                    yield Repair(origin="lesson", author=rated.id, base=base, result=proposal.result, cause=cause)
        for name, rule in RULES.items() if case.spec.policy.has_rules else ():
            with self._surviving("rule", name):
                for proposal in rule(case):
                    repair = Repair(origin="rule", author=name, base=base, result=proposal.result, cause=cause)
                    yield repair.model_copy(update={"guess": proposal.guess, "unlocks": proposal.unlocks})

    @contextmanager
    def _surviving(self, origin: str, author: str) -> Iterator[None]:
        """Rules read other people's code and messages, so one may fail where the next, or the model, succeeds."""
        try:
            yield
        except (UnavailableError, OSError):
            raise
        except Exception as error:
            self.observer.note(f"The {origin} '{author}' failed ({type(error).__name__}), and is passed over.")

    def _cases(self) -> Iterator[Case]:
        """The best attempts, latest first. A rule's repair may leave a second fault on its line, and so only tie."""
        history = self.history
        leader = current(history.attempts, self.spec.options)
        rivals = standing(history.attempts) if self.spec.policy.keeps_best else [leader]
        attempts = [attempt for attempt in reversed(rivals) if rank(attempt) == rank(leader)]
        # Another way out of a version conflict may suit the code better than the one that was taken.
        for step in history.lineage(leader)[:-1]:
            if (diagnosis := history.diagnosis(step.number)) and diagnosis.workable:
                attempts.append(step)
        for attempt in attempts:
            diagnosis = history.diagnosis(attempt.number)
            if diagnosis is None or attempt.rejected:
                continue
            files = self._files(attempt.number)
            for found in diagnosis.each:
                view = attempt.focused(found.cause)
                # What a tie has in common with the leader is tried on the leader.
                is_the_leaders = attempt is not leader and found.cause in {cause.key for cause in leader.causes}
                is_the_sandboxs = found.failure.remedy and diagnosis.others
                if not (is_the_leaders or is_the_sandboxs or self._trips_over_its_own_repair(view)):
                    yield Case(view, found, files, self.spec, history)

    def _trips_over_its_own_repair(self, attempt: Attempt) -> bool:
        missing, crash = attempt.observations.missing_name, attempt.crash
        if not (missing and crash and crash.frames and attempt.repair and attempt.origin in ("rule", "lesson")):
            return False
        before, path = self._files(attempt.repair.base), crash.frames[-1].path
        return path in before and not mentions(before.text(path), missing)

    def _is_new(self, repair: Repair) -> bool:
        if any(refusal.repair == repair for refusal in self.history.refusals):
            return False
        with self._surviving(repair.origin, repair.author), suppress(Refused):
            project = apply_repair(repair, self._files(repair.base), self.spec, no_model)
            return all(project.fingerprint != attempt.project.fingerprint for attempt in self.history.attempts)
        return False

    def _files(self, number: int) -> ProjectFiles:
        return ProjectFiles(self.history.attempt(number).project, self.bodies)


def no_model(edit: Edit, files: ProjectFiles) -> str:
    raise Refused("it needs a model")
