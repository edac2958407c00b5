"""Calls that still exist, but take or give something else than in the older release."""

import ast
import re
from collections.abc import Iterator

from ...diagnosis.inspection import MOST_WARNINGS, missing_names, older_warnings
from ...source.inlining import Body
from ...source.source import Source, dotted
from ...state.api import ApiChange
from ...state.attempt import Frame
from ...state.lesson import Rewrite
from .advice import mentions, settings_in
from .calls import Shape, calls_at, calls_of, expression, pattern_for
from .case import Case, Proposal

_LINES_BACK = 5
# The interpreter's own wording, for a value that it no longer converts.
_WANTS_AN_INTEGER = re.compile(r"'([\w.]+)' object cannot be interpreted as an integer")


def changed_signature(case: Case) -> Iterator[Proposal]:
    """Each proposal mends the whole call, since one that mends a part gets no further."""
    if case.place is None or case.crash.exception != "TypeError":
        return
    for change in _with_signatures(case):
        for _, shape in calls_of(change, calls_at(case.source, case.place.line), case.source):
            for mended, guess in _fitted(shape, change):
                rewrite = Rewrite(before=str(shape), after=str(mended))
                cause = f"{rewrite}, from its signature in {change.release}"
                yield case.rewriting(cause, rewrite, case.place, everywhere=True, guess=guess)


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
            for call in calls_at(source, place.line):
                for name, value in _warned_settings(case, call, source, warning.message):
                    said = " ".join(warning.message.split())[:160]
                    yield _supplying(
                        case, call, source, f"{name}={value}", place, f"as the older release warns: {said}"
                    )


def _from_old_defaults(case: Case) -> Iterator[Proposal]:
    if case.place is None:
        return
    for line in range(case.place.line, case.place.line - _LINES_BACK - 1, -1):
        place = Frame(path=case.place.path, line=line)
        for change in _with_signatures(case):
            for call, shape in calls_of(change, calls_at(case.source, line), case.source):
                for name, value in _old_defaults(change, shape):
                    yield _supplying(
                        case, call, case.source, f"{name}={value}", place, f"the default in {change.release}"
                    )


def changed_type(case: Case) -> Iterator[Proposal]:
    """A conversion that the value has been through already, or that the callee no longer makes."""
    place, seen = case.place, case.attempt.observations
    if place is None or not any(found.environment for found in case.history.references_for(case.attempt)):
        return
    absent = [change.name for change in case.diagnosis.changes if change.status == "never there"]
    if f"{seen.owner}.{seen.missing_name}" in absent:
        for accessor in _accessors(case.source, place.line, seen.missing_name):
            cause = f"the value is now a {seen.owner.rpartition('.')[2]}, so {accessor.removeprefix('_0')} goes"
            yield case.rewriting(cause, Rewrite(before=accessor, after="_0"), place, everywhere=False, guess=True)
    if case.crash.exception == "TypeError":
        for rewrite in _conversions(case, place):
            cause = f"{rewrite}, a conversion that used to be implicit"
            yield case.rewriting(cause, rewrite, place, everywhere=False, guess=True)


def _with_signatures(case: Case) -> list[ApiChange]:
    return [change for change in case.diagnosis.changes if change.status == "kept"]


def _fitted(shape: Shape, change: ApiChange) -> Iterator[tuple[Shape, bool]]:
    """The call as the new signature takes it, and whether that is a guess."""
    old, new = change.old_parameters or [], change.new_parameters or []
    given = shape.given(old)
    by_keyword = {parameter.name for parameter in new if parameter.kind == "keyword"}
    moved = [(name, hole) for name, hole in given.items() if name in by_keyword and hole in shape.positional]
    positional = tuple(hole for hole in shape.positional if hole not in dict(moved).values())
    renamed = {name: _successors(name, change) for name, _ in shape.keywords}
    for number in range(max(map(len, renamed.values()), default=1)):
        keywords = [(renamed[name][min(number, len(renamed[name]) - 1)], hole) for name, hole in shape.keywords]
        passed = Shape(shape.callee, positional, (*moved, *keywords)).given(new)
        required = [p.name for p in new if p.default is None and "*" not in p.kind and p.name not in {*passed, "self"}]
        supplied = [(name, value) for name in required if (value := _old_value(name, change))]
        mended = Shape(shape.callee, positional, (*moved, *keywords, *supplied))
        if mended != shape and len(dict(mended.keywords)) == len(mended.keywords):
            yield mended, keywords != list(shape.keywords)


def _successors(name: str, change: ApiChange) -> list[str]:
    """Of a keyword, or else itself."""
    if name not in change.renamed:
        return [name]
    body = Body.of(change.source, change.uses)
    accepted = {parameter.name for parameter in change.new_parameters or []}
    assigned = [new for new, value in body.assignments_when(name) if dotted(value) == name and new in accepted]
    return list(dict.fromkeys(assigned + change.renamed[name])) or [name]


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


def _warned_settings(case: Case, call: ast.Call, source: Source, message: str) -> list[tuple[str, str]]:
    """Those that the warning spells out, and both ways for a switch that it only names."""
    callee = str(pattern_for(call.func, source)).rpartition(".")[2]
    others = [str(pattern_for(other.func, source)).rpartition(".")[2] for other in calls_at(source, call.lineno)]
    if not mentions(message, callee) and any(mentions(message, other) for other in others):
        return []
    settings = settings_in(message)
    for change in _with_signatures(case):
        if change.last_name == callee:
            switches = [p.name for p in change.new_parameters or [] if p.default in ("True", "False", "None")]
            named = [name for name in switches if mentions(message, name)]
            named.sort(key=message.count, reverse=True)
            settings += [(name, value) for name in named[:1] for value in ("True", "False")]
    passed = {keyword.arg for keyword in call.keywords}
    return [(name, value) for name, value in dict.fromkeys(settings) if name not in passed][:4]


def _supplying(case: Case, call: ast.Call, source: Source, argument: str, place: Frame, evidence: str) -> Proposal:
    callee = pattern_for(call.func, source)
    rewrite = Rewrite(before=f"{callee}(*_rest)", after=f"{callee}(*_rest, {argument})")
    return case.rewriting(f"{rewrite}, {evidence}", rewrite, place, everywhere=False, guess=True)


def _accessors(source: Source, line: int, name: str) -> Iterator[str]:
    """As patterns. A call that is given a variable does more than convert."""
    parts = source.parts_at(line)
    calls = {node.func: node for node in parts if isinstance(node, ast.Call)}
    for node in parts:
        if isinstance(node, ast.Attribute) and node.attr == name and not source.qualified(node):
            call = calls.get(node)
            if call is None:
                yield f"_0.{name}"
            elif all(isinstance(value, ast.Constant) for value in (*call.args, *(k.value for k in call.keywords))):
                yield ast.unparse(ast.Call(expression(f"_0.{name}"), call.args, call.keywords))


def _conversions(case: Case, place: Frame) -> Iterator[Rewrite]:
    calls = [node for node in case.source.parts_at(place.line) if isinstance(node, ast.Call)]
    for change in case.diagnosis.changes:
        body = Body.of(change.source, change.uses)
        for _, shape in calls_of(change, calls, case.source):
            for name, hole in shape.given(change.old_parameters or []).items():
                for target, value in body.assignments_when(name):
                    converted = body.written_out(value, {name: expression(hole)})
                    if target == name and isinstance(converted, ast.Call) and hole in map(dotted, converted.args):
                        yield _converting(shape, {hole: ast.unparse(converted)})
    if refused := _WANTS_AN_INTEGER.search(case.crash.message):
        for call in calls:
            yield from _to_integers(case, call, refused[1].rpartition(".")[2])


def _to_integers(case: Case, call: ast.Call, refused: str) -> Iterator[Rewrite]:
    """The arguments that may be of the refused type: all together, and then each alone."""
    shape = Shape.of(call, case.source) if pattern_for(call.func, case.source) else None
    if shape is None:
        return
    variables = case.attempt.observations.variables
    holes = [*shape.positional, *(hole for _, hole in shape.keywords)]
    suspects = []
    for hole, value in zip(holes, [*call.args, *(keyword.value for keyword in call.keywords)], strict=True):
        seen = type(value.value).__name__ if isinstance(value, ast.Constant) else variables.get(dotted(value) or "")
        if seen is None or seen.partition(" ")[0] == refused:
            suspects.append(hole)
    for chosen in (suspects, *([hole] for hole in suspects)):
        if chosen:
            yield _converting(shape, {hole: f"int({hole})" for hole in chosen})


def _converting(shape: Shape, converted: dict[str, str]) -> Rewrite:
    positional = tuple(converted.get(hole, hole) for hole in shape.positional)
    keywords = tuple((name, converted.get(hole, hole)) for name, hole in shape.keywords)
    return Rewrite(before=str(shape), after=str(Shape(shape.callee, positional, keywords)))
