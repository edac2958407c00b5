"""Calls that still exist, but take something else than in the older release."""

import ast
from collections.abc import Iterator

from ...diagnosis.inspection import MOST_WARNINGS, missing_names, older_warnings
from ...source.inlining import Body
from ...source.source import Source
from ...state.api import ApiChange
from ...state.execution import Frame
from ...state.lesson import Rewrite
from .advice import mentions, settings_in
from .calls import Shape, calls_at, pattern_for
from .case import Case, Proposal

_LINES_BACK = 5


def changed_signature(case: Case) -> Iterator[Proposal]:
    """Each proposal mends the whole call, since one that mends a part gets no further."""
    if case.place is None or case.crash.exception != "TypeError" or not case.had_when_it_worked(case.place):
        return
    for change, shape in _inspected_calls(case, case.place.line):
        if mended := _fitted(shape, change):
            rewrite = Rewrite(before=str(shape), after=str(mended))
            cause = f"{rewrite}, from its signature in {change.release}"
            yield case.rewriting(cause, rewrite, case.place, everywhere=True)


def changed_default(case: Case) -> Iterator[Proposal]:
    """Ask for the old behaviour, where the older release warned of the call or had another default."""
    gone = {change.name for change in case.diagnosis.changes if change.status == "gone"}
    if not gone.isdisjoint(missing_names(case.crash, case.attempt.observations)):
        return
    yield from _from_warnings(case)
    yield from _from_old_defaults(case)


def _from_warnings(case: Case) -> Iterator[Proposal]:
    for warning in older_warnings(case.attempt, case.files, case.history)[:MOST_WARNINGS]:
        if place := warning.frame:
            source = Source(case.files.text(place.path))
            evidence = f"as the older release warns: {' '.join(warning.message.split())[:160]}"
            for call in calls_at(source, place.line):
                for name, value in _warned_settings(call, source, warning.message):
                    yield _supplying(case, str(pattern_for(call.func, source)), f"{name}={value}", place, evidence)


def _from_old_defaults(case: Case) -> Iterator[Proposal]:
    if case.place is None:
        return
    for line in range(case.place.line, max(case.place.line - _LINES_BACK - 1, 0), -1):
        place = Frame(path=case.place.path, line=line)
        if not case.had_when_it_worked(place):
            continue
        for change, shape in _inspected_calls(case, line):
            for name, value in _old_defaults(change, shape):
                yield _supplying(case, shape.callee, f"{name}={value}", place, f"the default in {change.release}")


def _inspected_calls(case: Case, line: int) -> Iterator[tuple[ApiChange, Shape]]:
    """Nothing in the source says of what class a method's object is, so there its own name decides."""
    shapes = [shape for call in calls_at(case.source, line) if (shape := Shape.of(call, case.source))]
    for change in case.diagnosis.changes:
        last_name = change.name.removesuffix(".__init__").rpartition(".")[2]
        for shape in shapes:
            is_called = shape.callee == change.name or (change.is_member and shape.callee.endswith(f".{last_name}"))
            if is_called and change.status == "kept":
                yield change, shape


def _fitted(shape: Shape, change: ApiChange) -> Shape | None:
    """The call with what has become keyword-only as keywords, and with the old value of what is now required."""
    old, new = change.old_parameters or [], change.new_parameters or []
    given = shape.given(old)
    by_keyword = {parameter.name for parameter in new if parameter.kind == "keyword"}
    moved = [(name, hole) for name, hole in given.items() if name in by_keyword and hole in shape.positional]
    positional = tuple(hole for hole in shape.positional if hole not in dict(moved).values())
    passed = Shape(shape.callee, positional, (*moved, *shape.keywords)).given(new)
    required = [p.name for p in new if p.default is None and "*" not in p.kind and p.name not in {*passed, "self"}]
    supplied = [(name, value) for name in required if (value := _old_value(name, change))]
    mended = Shape(shape.callee, positional, (*moved, *shape.keywords, *supplied))
    return mended if mended != shape and len(dict(mended.keywords)) == len(mended.keywords) else None


def _old_value(name: str, change: ApiChange) -> str | None:
    """What the older release used when this argument was left out."""
    default = next((parameter.default for parameter in change.old_parameters or [] if parameter.name == name), None)
    body = Body.of(change.source, change.uses)
    for target, value in body.assignments_when(name):
        if default in ("None", "...") and target == name and (written := body.written_out(value, {})):
            return ast.unparse(written)
    return None if default == "..." else default


def _old_defaults(change: ApiChange, shape: Shape) -> Iterator[tuple[str, str]]:
    old = {parameter.name: parameter.default for parameter in change.old_parameters or []}
    for parameter in change.new_parameters or []:
        has_changed = parameter.default is not None and old.get(parameter.name) not in (None, parameter.default)
        if has_changed and parameter.name not in shape.given(change.old_parameters or []):
            value = _old_value(parameter.name, change)
            if value not in (None, parameter.default):
                yield parameter.name, value


def _warned_settings(call: ast.Call, source: Source, message: str) -> list[tuple[str, str]]:
    """Those that the warning spells out, unless it is about another call on the line."""
    callee = str(pattern_for(call.func, source)).rpartition(".")[2]
    others = [str(pattern_for(other.func, source)).rpartition(".")[2] for other in calls_at(source, call.lineno)]
    if not mentions(message, callee) and any(mentions(message, other) for other in others):
        return []
    passed = {keyword.arg for keyword in call.keywords}
    return [(name, value) for name, value in dict.fromkeys(settings_in(message)) if name not in passed][:4]


def _supplying(case: Case, callee: str, argument: str, place: Frame, evidence: str) -> Proposal:
    rewrite = Rewrite(before=f"{callee}(*_rest)", after=f"{callee}(*_rest, {argument})")
    return case.rewriting(f"{rewrite}, {evidence}", rewrite, place, everywhere=False, guess=True)
