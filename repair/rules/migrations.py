"""Renames and moves that an error or a warning names. Nothing here knows any library."""

import ast
import builtins
import re
from collections.abc import Iterator

from ...dependencies.packages import is_standard
from ...source.source import Source, binding
from ...state.execution import Frame
from ...state.lesson import Rewrite
from .advice import Suggestion, mentions, quoted_code, suggestions
from .calls import Shape, calls_at, pattern_for
from .case import Case, Proposal
from .forms import quoted_form

Candidate = tuple[Rewrite, bool]
"""A rewrite, and whether it is only a guess."""


def named_replacement(case: Case) -> Iterator[Proposal]:
    for message, place in _advice(case):
        source = Source(case.files.text(place.path))
        said = f"as the library says: {' '.join(message.split())[:160]}"
        for rewrite in _for_quoted_code(source, place.line, message, case):
            yield case.rewriting(f"{rewrite}, {said}", rewrite, place, everywhere=True, guess=True)
        for suggestion in suggestions(message):
            for rewrite, guess in _candidates(source, place.line, message, suggestion, case):
                cause = f"{rewrite}, {said}"
                yield case.rewriting(cause, rewrite, place, everywhere=True, guess=guess or not suggestion.certain)


def moved_in_python(case: Case) -> Iterator[Proposal]:
    """A name that one other module of the same standard package has, as `collections.abc` has `Mapping`."""
    place, seen = case.place, case.attempt.observations
    if place is None or not is_standard(seen.owner) or len(seen.found_in) != 1:
        return
    old = f"{seen.owner}.{seen.missing_name}"
    rewrite = Rewrite(before=old, after=f"{seen.found_in[0]}.{seen.missing_name}")
    if old in _names_at(case.source, place.line):
        yield case.rewriting(f"{rewrite}, where Python now has it", rewrite, place, everywhere=True)


def _advice(case: Case) -> list[tuple[str, Frame]]:
    """Messages that may name a replacement, each with the line that it is about."""
    place, missing = case.place, _missing_name(case)
    if place is None:
        warned = case.attempt.observations.warnings if case.attempt.stage == "finished" else []
        return [(w.message, w.frame) for w in warned if w.module and w.frame and w.frame.path in case.files]
    messages = [re.sub(r"Did you mean.*", "", text) for text in (case.crash.message, *case.crash.causes)]
    for reference in case.history.references_for(case.attempt):
        then = case.files.of(case.history.attempt(reference.attempt).project)
        for warning in reference.warnings:
            line = then.line(warning.frame.path, warning.frame.line) if warning.frame else None
            if line == case.diagnosis.failure.source_line or (missing and mentions(warning.message, missing)):
                messages.append(warning.message)
    return [(message, place) for message in dict.fromkeys(messages)]


def _candidates(source: Source, line: int, message: str, suggestion: Suggestion, case: Case) -> Iterator[Candidate]:
    calls = calls_at(source, line)
    if suggestion.quoted:
        for call in calls:
            for rewrite in _for_values(call, source, message, suggestion.text):
                yield rewrite, False
    if suggestion.name is None:
        return
    first, dot, rest = suggestion.name.partition(".")
    alias = source.aliases.get(first, first)
    # A library cannot mean what the project imports from itself.
    new = alias + dot + rest if dot and not alias.startswith(".") else suggestion.name
    for call in calls:
        yield from _for_keywords(call, source, message, new)
    installed = {name.replace("-", "_") for name in case.attempt.environment.versions}
    # What the message calls outdated comes before what it recommends.
    complaint = message[: message.rfind(suggestion.text)]
    names = [name for name in _names_at(source, line) if not _is_settled(name, suggestion.name, case)]
    for old in _outdated(names, complaint, _missing_name(case)):
        yield from _for_accessor(old, suggestion)
        for after in _new_names(old, new, message, installed):
            if after != old:
                yield Rewrite(before=old, after=after), False
        if any(pattern_for(call.func, source) == old and not call.args + call.keywords for call in calls):
            yield Rewrite(before=f"{old}()", after=f"_0.{_last(new)}" if old[0] == "_" else new), False


def _for_accessor(old: str, suggestion: Suggestion) -> Iterator[Candidate]:
    """A path that starts with a dot, as in "use `.str.split`", goes on from the method's own object."""
    if old.startswith("_0.") and suggestion.text.startswith(".") and "." in str(suggestion.name):
        yield Rewrite(before=old, after=f"_0.{suggestion.name}"), True


def _was_inspected(name: str, case: Case) -> bool:
    """Then the rule for removed names knows what the advice means."""
    return any(change.status == "gone" and change.last_name == _last(name) for change in case.diagnosis.changes)


def _is_settled(old: str, new: str, case: Case) -> bool:
    """A method may give way to an attribute of instances, which inspecting their class does not show."""
    is_known = any(new in change.advised for change in case.diagnosis.changes)
    return _was_inspected(old, case) and (is_known or not old.startswith("_0."))


def _for_quoted_code(source: Source, line: int, message: str, case: Case) -> Iterator[Rewrite]:
    for text in quoted_code(message):
        for old in _outdated(_names_at(source, line), message[: message.rfind(text)], None):
            calls = [call for call in calls_at(source, line) if pattern_for(call.func, source) == old]
            shape = Shape.of(calls[0], source) if calls else None
            library = old.partition(".")[0]
            form = quoted_form(text, shape.holes if shape else ["_0"], {library: library, **source.aliases}, {})
            if form and (shape or library == "_0") and not _was_inspected(old, case):
                yield Rewrite(before=str(shape or old), after=form)


def _outdated(names: list[str], complaint: str, missing: str | None) -> list[str]:
    blamed = [name for name in names if mentions(complaint, _last(name))]
    if not missing:
        return blamed
    # A warning from the same line may be about a neighbour of the missing name.
    return [name for name in blamed or names if _last(name) == missing]


def _last(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def _names_at(source: Source, line: int) -> list[str]:
    statement = source.statement_at(line)
    if isinstance(statement, ast.ImportFrom) and not statement.level:
        imported = [binding(statement, alias)[1] for alias in statement.names if alias.name != "*"]
        return [*imported, statement.module or ""]
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    names = (pattern_for(node, source) for node in source.parts_at(line))
    return list(dict.fromkeys(name for name in names if name and "." in name.strip(".") and name[0] != "."))


def _new_names(old: str, new: str, message: str, installed: set[str]) -> list[str]:
    """Messages write a name in full, from its module, or alone. Each reading is tried."""
    parent, _, name = old.rpartition(".")
    library, last = old.partition(".")[0], _last(new)
    if parent == "_0":
        return [f"_0.{last}"]
    if "." not in new:
        is_builtin = hasattr(builtins, new) and re.search("built-?in", message)
        if is_builtin or not parent:
            return [new]
        is_module = re.search(rf"(from|to|in)( the)? \W*{new}\b", message)
        return [f"{new}.{name}", f"{parent}.{new}"] if is_module else [f"{parent}.{new}"]
    first = new.partition(".")[0]
    if first == _last(parent):
        absolute = [".".join([*parent.split(".")[:-1], new])]
    elif first == library or is_standard(first) or first.lower() in installed:
        absolute = [new]
    else:
        absolute = [f"{parent or old}.{new}"] if first[0].isupper() else [f"{library}.{new}", new]
    names_a_module = last != name and re.search(r"\bmoved|namespace|import|module(?! '[\w.]+' has no)", message)
    return [f"{home}.{name}" for home in absolute] + absolute if names_a_module else absolute


def _for_values(call: ast.Call, source: Source, message: str, new: str) -> Iterator[Rewrite]:
    """Only as that argument of that function: elsewhere the same string may be data."""
    callee = pattern_for(call.func, source)
    slots, earlier = [], ""
    for number, argument in enumerate(call.args, 1):
        slots.append((earlier + "{}, *_rest", argument))
        earlier += f"_{number}, "
    slots += [(f"*_rest, {keyword.arg}={{}}", keyword.value) for keyword in call.keywords if keyword.arg]
    for slot, value in slots:
        if isinstance(value, ast.Constant) and isinstance(old := value.value, str):
            count, unit = old[: len(old) - len(old.lstrip("0123456789"))], old.lstrip("0123456789")
            if unit and unit != new and re.search(rf"""['"`]{re.escape(unit)}['"`]""", message.replace("\\'", "'")):
                before, after = (f"{callee}({slot.format(repr(text))})" for text in (old, count + new))
                yield Rewrite(before=before, after=after)


def _for_keywords(call: ast.Call, source: Source, message: str, new: str) -> Iterator[Candidate]:
    callee = pattern_for(call.func, source)
    if "." in new or re.search(r"\b(function|method)\W+" + new, message):
        return
    for keyword in call.keywords:
        if keyword.arg and keyword.arg != new and mentions(message, keyword.arg):
            before, after = (f"{callee}(*_rest, {name}=_1)" for name in (keyword.arg, new))
            yield Rewrite(before=before, after=after), not re.search("renamed|argument|keyword", message)


def _missing_name(case: Case) -> str:
    """The name that is gone, or the keyword that a call no longer takes."""
    quoted = re.search(r"'(\w+)'", case.crash.message)
    keyword = quoted[1] if quoted and "keyword argument" in case.crash.message else ""
    return case.attempt.observations.missing_name or keyword
