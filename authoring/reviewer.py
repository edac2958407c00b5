"""Reading a model's repair, to tell whether it does the work or only gets past the checks."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from ..diagnosis.failures import describe, where
from ..llm.caller import NO_ANSWER
from ..llm.prompt import Priority, Prompt, Section
from ..llm.request import ModelRequest
from ..repair.suspicion import edit_between
from ..state.attempt import Attempt
from ..state.history import History
from ..state.paths import PYTHON_SUFFIXES, function_of, runs_tests
from ..state.replies import Soundness
from ..state.spec import Spec
from ..state.suite import Ruling, repair_name
from ..state.text import shorten, some_of
from ..workspace.files import ProjectFiles
from .briefs import musts, source_of, task_sections
from .context import source_of_the_project
from .desks import to_review
from .judge import Judge, small_files
from .orientation import built_for

_LONGEST_EDIT = 200_000
_MOST_TESTS_SHOWN = 3
_OF_ANOTHERS_CHANGE = (
    "It is also unsound if it breaks behaviour that nobody asked to change. Its author gets only your reason, so name "
    "the file, and an input with its right and its wrong result."
)


def reviewed(attempt: Attempt, judge: Judge, spec: Spec, history: History) -> Ruling:
    """By the judge's model. Without its answer, only the sign that the failing work no longer runs rejects a repair."""
    assert attempt.repair is not None
    signs = "\n".join(sign.text for sign in attempt.signs)
    ruling = partial(Ruling, check=repair_name(attempt), about="repair", evidence=signs, step=judge.caller.step)
    base = history.attempt(attempt.repair.base).focused(attempt.repair.cause)
    before = ProjectFiles(base.project, judge.bodies)
    after = before.of(attempt.project)
    edit = edit_between(before, after, context=10)
    # An edit is never shortened, since the part that was left out could be the one that cheats.
    absence = "The edit is too long to review." if len(edit) > _LONGEST_EDIT else judge.absence
    if not absence:
        sections = (*_before(base, before, edit, spec), Section(f"The edit:\n{edit}"))
        sections += tuple(_after(attempt, after, signs, spec))
        desk = to_review(after, spec)
        request = ModelRequest("reviewer", Prompt("reviewer", sections), strong=judge.strong, desk=desk)
        try:
            answer = judge.caller.ask_for(Soundness, request)
        except NO_ANSWER as error:
            absence = str(error) or "The reviewer gave no usable reply."
        else:
            reason = shorten(" ".join(answer.reason.split()), 600) or "The reviewer gave no reason."
            return ruling(outcome="withdrawn" if answer.sound else "upheld", by="reviewer", reason=reason)
    if decisive := next((sign for sign in attempt.signs if sign.strong), None):
        return ruling(outcome="upheld", by="nobody", reason=decisive.text)
    return ruling(outcome="undecided", by="nobody", reason=absence)


def _before(base: Attempt, files: ProjectFiles, edit: str, spec: Spec) -> Iterator[Section]:
    """Without the author's own account of the edit, which would only plead for it."""
    yield from (*task_sections(spec), musts(spec), *built_for(files))
    if spec.job.plans_first_try and base.number == 1:
        sources = source_of_the_project(files, spec.goal)
        yield Section("The edit must do the whole request." if spec.goal else "Nothing says what the edit is for.")
        if spec.job.change_is_given:
            yield Section(_OF_ANOTHERS_CHANGE)
        elif spec.suite.files or spec.suite.proposals:
            yield Section("Tests for the request are written and updated by someone else, and are no part of the edit.")
        yield Section(f"The project's files: {some_of(sorted(files), 60)}", Priority.USEFUL, with_tools=False)
    else:
        failure = describe(base, files)
        sources = source_of_the_project(files, failure.summary, failure.frames)
        yield Section(f"It failed with: {failure.summary}\n{where(failure)}".strip())
        yield Section(failure.detail, Priority.IMPORTANT)
        if tests := _failing_tests(base)[:_MOST_TESTS_SHOWN]:
            yield Section(f"These tests failed:\n{source_of(tests, files, spec)}", Priority.IMPORTANT)
    yield Section("The project before the edit:")
    yield from sources
    quoted = (section.text for section in sources if "```" in section.text)  # and not the list of all files
    code = "\n".join([edit, *quoted])
    named = (path for path in files if not path.endswith(PYTHON_SUFFIXES) and PurePosixPath(path).name in code)
    yield from small_files(named, files)


def _failing_tests(attempt: Attempt) -> list[str]:
    tests = [test for cause in attempt.causes for test in cause.tests if "::" in test]
    tests += [check.name for check in attempt.unmet if check.criterion.kind == "test"]
    return list(dict.fromkeys(map(function_of, tests)))


def _after(attempt: Attempt, files: ProjectFiles, signs: str, spec: Spec) -> Iterator[Section]:
    if signs:
        yield Section(f"Seen in a run, and worded for the edit's author. It may have a good reason:\n{signs}")
    outcome = "It now passes the checks." if attempt.passed else f"It still fails: {describe(attempt, files).summary}"
    yield Section(outcome, Priority.IMPORTANT)
    if attempt.execution and not runs_tests(spec.program_only().command):
        said = shorten(attempt.execution.stdout + attempt.execution.stderr, 1500)
        yield Section(f"It prints:\n{said.strip() or '(nothing)'}", Priority.IMPORTANT)
