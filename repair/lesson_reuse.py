"""Using a lesson: as a repair where its change transfers, and as a hint where it does not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..judging.suspects import suspect_modules
from ..state.attempt import Attempt
from ..state.execution import Frame
from ..state.lesson import Lesson
from ..store.lessons import RatedLesson
from .rules.advice import mentions
from .rules.case import Case, Proposal, requiring

_MOST_HINTS = 2


def complaint_of(attempt: Attempt) -> tuple[str, str, Frame | None]:
    """The class of what went wrong, its message, and the project's line. A lesson's signature is made of these."""
    if attempt.environment.error:
        return "install", attempt.environment.error, None
    if crash := attempt.crash:
        return crash.exception.rpartition(".")[2], "\n".join([crash.message, *crash.causes]), crash.place
    warning = next((warning for warning in attempt.observations.warnings if warning.module), None)
    return (warning.category, warning.message, warning.frame) if warning else ("", "", None)


def recognises(lesson: Lesson, attempt: Attempt) -> bool:
    exception, message, _ = complaint_of(attempt)
    in_library = not lesson.library or lesson.library in suspect_modules(attempt)
    return exception == lesson.exception and in_library and all(mentions(message, term) for term in lesson.terms)


def proposals_from(lesson: Lesson, case: Case) -> Iterator[Proposal]:
    if not recognises(lesson, case.attempt):
        return
    # A model may have taught it, so it stays out of the tests.
    options = case.spec.options.model_copy(update={"migrate_tests": False})
    case = replace(case, spec=replace(case.spec, options=options))
    cause = f"{lesson.change}, as an earlier run repaired this: {lesson.signature}"
    place = complaint_of(case.attempt)[2]
    if lesson.rewrite is None:
        yield requiring(cause, lesson.add_requirements, lesson.remove_requirements)
    elif place and place.path in case.files:
        # A name that is gone fails at every use. Other changes depend on the values, so each waits for its own failure.
        is_gone = case.attempt.observations.missing_name in lesson.terms or "keyword" in case.crash.message
        if (proposal := case.rewriting(cause, lesson.rewrite, place, everywhere=is_gone)).result.edits:
            yield Proposal(proposal.result.model_copy(update={"add_requirements": lesson.add_requirements}))


def hints_from(lessons: Sequence[RatedLesson], attempt: Attempt) -> list[str]:
    known = [rated.lesson for rated in lessons if recognises(rated.lesson, attempt)][:_MOST_HINTS]
    return [
        f"Lesson from an earlier repair of this failure (_0, _1 stand for expressions): {found.change}"
        for found in known
    ]
