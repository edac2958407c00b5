"""What a finished run teaches. Only library and dependency knowledge is kept, never a project's names or data."""

import ast
import re
from collections.abc import Iterator

from ..dependencies.packages import is_standard, real_name
from ..judging.ranking import rank
from ..judging.suspects import looks_like_drift, suspect_modules
from ..sandbox.environments import Environments
from ..source.generalising import generalise
from ..source.imports import own_module_names
from ..source.source import Source
from ..state.attempt import Attempt
from ..state.history import History
from ..state.lesson import Lesson, Rewrite
from ..state.paths import PYTHON_SUFFIXES
from ..state.requirements import names_of
from ..workspace.files import Bodies, ProjectFiles
from .lesson_reuse import complaint_of
from .rules.advice import mentions

_LONGEST_PATTERN = 200


def outcomes_of_lessons(history: History, verified: Attempt | None) -> dict[str, bool]:
    """A lesson worked if it is part of the verified repair, and failed if it brought no progress."""
    winners = {attempt.number for attempt in history.repairs(verified)} if verified else set()
    outcomes = {}
    for attempt in history.attempts:
        if attempt.repair and attempt.origin == "lesson":
            helped = not attempt.rejected and rank(attempt) > rank(history.attempt(attempt.repair.base))
            if attempt.number in winners or not helped:
                outcomes[attempt.repair.author] = attempt.number in winners
    return outcomes


def lessons_from(verified: Attempt, history: History, bodies: Bodies, environments: Environments) -> list[Lesson]:
    lessons: list[Lesson] = []
    for mended in history.repairs(verified):
        # A pin is a last resort, and as a lesson it would come before every migration.
        if mended.repair is None or mended.repair.is_pin or mended.repair.redraft or mended.origin == "lesson":
            continue
        failed = history.attempt(mended.repair.base).focused(mended.repair.cause)
        if not failed.rejected and _is_cured(failed, mended):
            providers = {} if mended.environment.error else environments.providers(mended.environment)
            lessons += _taught(failed, mended, history, bodies, providers)
    return lessons


def _is_cured(failed: Attempt, mended: Attempt) -> bool:
    if failed.causes:
        return failed.causes[0].key not in {cause.key for cause in mended.causes}
    return mended.passed or complaint_of(failed)[:2] != complaint_of(mended)[:2]


def _taught(
    failed: Attempt, mended: Attempt, history: History, bodies: Bodies, providers: dict[str, str]
) -> Iterator[Lesson]:
    exception, message, place = complaint_of(failed)
    before, after = ProjectFiles(failed.project, bodies), ProjectFiles(mended.project, bodies)
    modules = suspect_modules(failed)
    library = next((module for module in modules if providers.get(module) in failed.environment.versions), "")
    if not library and is_standard(failed.observations.owner) and not failed.observations.owner.startswith("builtins"):
        library = failed.observations.owner.partition(".")[0]
    versions = {providers[library]: failed.environment.versions[providers[library]]} if library in providers else {}
    lesson = Lesson(exception=exception, library=library, versions=versions or {"python": failed.environment.python})
    if not any(path.endswith(PYTHON_SUFFIXES) for path in after.changed_from(before)):
        yield from _about_requirements(lesson, message, failed, mended, providers)
    elif library and place and place.path in before and place.path in after:
        old, new = Source(before.text(place.path)), Source(after.text(place.path))
        rewrite = generalise(old, new, place.line, own_module_names(before) - providers.keys())
        is_drift = any(reference.releases for reference in history.references_for(failed))
        may_be_drift = is_drift or looks_like_drift(failed)
        if rewrite and may_be_drift and _is_only_about_libraries(rewrite, before, is_drift, message):
            words = dict.fromkeys(re.findall(r"(?<![\w])[A-Za-z]\w*", rewrite.before))
            gone = [word for word in words if mentions(message, word) and not mentions(rewrite.after, word)]
            yield lesson.model_copy(update={"rewrite": rewrite, "terms": gone})


def _about_requirements(
    lesson: Lesson, message: str, failed: Attempt, mended: Attempt, providers: dict[str, str]
) -> Iterator[Lesson]:
    """Names alone: a pin suits one project. A removed name is kept only if it is a known mistake, not a private one."""
    old, new = names_of(failed.project.requirements), names_of(mended.project.requirements)
    added, removed = sorted(new - old), sorted(old - new)
    missing = [module for module in re.findall(r"No module named '(\w+)'", message) if providers.get(module) in added]
    terms = missing[:1] or [name for name in (*removed, *added) if mentions(message, name)][:1]
    if missing:
        added = [providers[missing[0]]]
    removes_only_mistakes = all(real_name(name) or is_standard(name) for name in removed)
    if terms and len(added) <= 1 and len(removed) <= 1 and removes_only_mistakes:
        yield lesson.model_copy(update={"terms": terms, "add_requirements": added, "remove_requirements": removed})


def _is_only_about_libraries(rewrite: Rewrite, files: ProjectFiles, is_drift: bool, message: str) -> bool:
    """What is left outside the holes could still be a column's name, a label or a number of the project's."""
    own = [node for path in files.python[:200] for node in Source(files.text(path)).nodes]
    strings = [node.value for node in own if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    members = {node.name for node in own if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    methods = {node.func.attr for node in own if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)}
    old, new = (list(ast.walk(ast.parse(text))) for text in (rewrite.before, rewrite.after))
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
