"""What a finished run teaches. Only library and dependency knowledge is kept, never a project's names or data."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from ..dependencies.packages import is_standard, real_name
from ..diagnosis.suspects import looks_like_drift, suspect_modules
from ..judging.history import lineage
from ..judging.ranking import rank
from ..judging.references import references_for
from ..sandbox.executor import Executor
from ..source.generalising import generalise
from ..source.imports import own_module_names
from ..source.source import Source
from ..state.attempt import Attempt
from ..state.lesson import Lesson, Rewrite
from ..state.requirements import name_of
from ..state.run import RunState
from ..workspace.files import Bodies, ProjectFiles
from .lesson_reuse import complaint_of
from .rules.advice import mentions

_LONGEST_PATTERN = 200


def outcomes_of_lessons(state: RunState) -> dict[str, bool]:
    """A lesson worked if it is part of the verified repair, and failed if it brought no progress."""
    delivery = state.delivery
    winners = (
        {a.number for a in lineage(state.attempt(delivery.attempt), state)} if delivery and delivery.verified else set()
    )
    outcomes = {}
    for attempt in state.attempts:
        if attempt.repair and attempt.repair.origin == "lesson":
            helped = not attempt.rejected and rank(attempt) > rank(state.attempt(attempt.repair.base))
            if attempt.number in winners or not helped:
                outcomes[attempt.repair.author] = attempt.number in winners
    return outcomes


def lessons_from(state: RunState, bodies: Bodies, executor: Executor) -> list[Lesson]:
    if state.delivery is None or not state.delivery.verified:
        return []
    lessons: list[Lesson] = []
    for failed, mended in pairwise(lineage(state.attempt(state.delivery.attempt), state)):
        by = mended.repair
        # A pin is a last resort, and as a lesson it would come before every migration.
        if by and by.origin != "lesson" and by.author != "pin" and not failed.rejected and _is_cured(failed, mended):
            providers = {} if mended.environment.error else executor.environments.providers(mended.environment)
            lessons += _taught(failed, mended, state, bodies, providers)
    return lessons


def _is_cured(failed: Attempt, mended: Attempt) -> bool:
    return mended.passed or complaint_of(failed)[:2] != complaint_of(mended)[:2]


def _taught(
    failed: Attempt, mended: Attempt, state: RunState, bodies: Bodies, providers: dict[str, str]
) -> Iterator[Lesson]:
    exception, message, place = complaint_of(failed)
    before, after = ProjectFiles(failed.project, bodies), ProjectFiles(mended.project, bodies)
    modules = suspect_modules(failed)
    library = next((module for module in modules if providers.get(module) in failed.environment.versions), "")
    if not library and is_standard(failed.observations.owner) and not failed.observations.owner.startswith("builtins"):
        library = failed.observations.owner.partition(".")[0]
    versions = {providers[library]: failed.environment.versions[providers[library]]} if library in providers else {}
    lesson = Lesson(exception=exception, library=library, versions=versions or {"python": failed.environment.python})
    if not any(path.endswith(".py") for path in after.changed_from(before)):
        yield from _about_requirements(lesson, message, failed, mended, providers)
    elif library and place and place.path in before and place.path in after:
        old, new = Source(before.text(place.path)), Source(after.text(place.path))
        rewrite = generalise(old, new, place.line, own_module_names(before) - providers.keys())
        is_drift = any(reference.bounds for reference in references_for(failed, state))
        if (
            rewrite
            and (is_drift or looks_like_drift(failed))
            and _is_only_about_libraries(rewrite, before, is_drift, message)
        ):
            words = dict.fromkeys(re.findall(r"(?<![\w])[A-Za-z]\w*", rewrite.before))
            gone = [word for word in words if mentions(message, word) and not mentions(rewrite.after, word)]
            yield lesson.model_copy(update={"rewrite": rewrite, "terms": gone})


def _about_requirements(
    lesson: Lesson, message: str, failed: Attempt, mended: Attempt, providers: dict[str, str]
) -> Iterator[Lesson]:
    """Names alone: a pin suits one project. A removed name is kept only if it is a known mistake, not a private one."""
    old, new = ({name_of(text) for text in attempt.project.requirements} for attempt in (failed, mended))
    added, removed = sorted(new - old), sorted(old - new)
    missing = [module for module in re.findall(r"No module named '(\w+)'", message) if providers.get(module) in added]
    terms = missing[:1] or [name for name in (*removed, *added) if mentions(message, name)][:1]
    if missing:
        added = [providers[missing[0]]]
    if (
        terms
        and len(added) <= 1
        and len(removed) <= 1
        and all(real_name(name) or is_standard(name) for name in removed)
    ):
        yield lesson.model_copy(update={"terms": terms, "add_requirements": added, "remove_requirements": removed})


def _is_only_about_libraries(rewrite: Rewrite, files: ProjectFiles, is_drift: bool, message: str) -> bool:
    """What is left outside the holes could still be a column's name, a label or a number of the project's."""
    sources = [Source(files.text(path)) for path in files.python[:200]]
    strings = [
        n.value for source in sources for n in source.nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)
    ]
    members = {n.name for source in sources for n in source.nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)}
    old, new = (list(ast.walk(ast.parse(text))) for text in (rewrite.before, rewrite.after))
    methods = {
        n.func.attr for s in sources for n in s.nodes if isinstance(n, ast.Call) and isinstance(n.func, ast.Attribute)
    }
    for node in old + new:
        match node:
            case ast.Constant(value=str(text)):
                names_an_option = is_drift or text in rewrite.after.replace(repr(text), "") or "instead" in message
                if not names_an_option or not re.fullmatch(r"[\w.-]{1,24}", text) or (node in new and text in strings):
                    return False
                if node in old and len(text) > 3 and not is_drift and strings.count(text) > 1:
                    return False
            case ast.Constant(value=value) if value not in (None, True, False, -1):
                return False
            case ast.Attribute(attr=name) if ast.unparse(node).startswith("_"):
                if name in members or (not is_drift and methods.isdisjoint(re.findall(r"\w+", rewrite.before))):
                    return False
            case ast.keyword(arg=name) if name in strings:
                return False
    return len(str(rewrite)) <= _LONGEST_PATTERN
