"""Replacing a name that is gone, from what the inspector found in the release that had it."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...diagnosis.inspection import deprecated_uses, hides_its_cause, missing_names, older_warnings
from ...source.rewriting import exported
from ...source.source import Source
from ...state.api import ApiChange
from ...state.execution import Frame
from ...state.lesson import Rewrite
from .advice import mentions, quoted_code, suggestions
from .calls import Shape, pattern_for
from .case import Case, Proposal
from .forms import forwarded_to, inlined, quoted_form

_MOST_WAYS = 8


@dataclass(frozen=True)
class Way:
    """One way to do without a name."""

    rewrites: Sequence[Rewrite]
    evidence: str
    guess: bool = True


def removed_name(case: Case) -> Iterator[Proposal]:
    """When a whole module is gone, all that the file uses of it must be replaced at once."""
    if case.place is None:
        return
    for missing in missing_names(case.crash, case.attempt.observations):
        gone = [change for change in case.diagnosis.changes if change.status == "gone"]
        for change in gone:
            if change.name == missing:
                yield from _unused_import(case, case.place.path, missing)
                for way in _ways(case, change)[:_MOST_WAYS]:
                    yield _proposal(case, case.place, [_as_it_is_reached(way, change, case, case.place)])
        inside = [change for change in gone if change.name.startswith(f"{missing}.") and change.sort != "module"]
        prefixes = tuple(f"{change.name}." for change in inside)
        choices = [_ways(case, change)[:_MOST_WAYS] for change in inside if not change.name.startswith(prefixes)]
        if all(choices):
            for number in range(max(map(len, choices), default=0)):
                yield _proposal(case, case.place, [ways[min(number, len(ways) - 1)] for ways in choices])


def hidden_removal(case: Case) -> Iterator[Proposal]:
    """A name that is gone, on a line that ran in the older release, where the failure does not point to it."""
    gone = [change for change in case.diagnosis.changes if change.status == "gone"]
    if not (gone and hides_its_cause(case.crash)):
        return
    uses = deprecated_uses(older_warnings(case.attempt, case.files, case.history), case.files)
    for change in gone:
        if place := uses.get(change.name):
            failure = case.diagnosis.failure.model_copy(update={"frames": [place]})
            there = replace(case, diagnosis=case.diagnosis.model_copy(update={"failure": failure}))
            yield from (_proposal(there, place, [way]) for way in _ways(there, change)[:_MOST_WAYS])


def _unused_import(case: Case, path: str, missing: str) -> Iterator[Proposal]:
    from ...source.editing import without_unused_imports  # LibCST takes long to load

    text = without_unused_imports(case.source.text, missing, exported(case.files, path))
    if text != case.source.text and path not in case.read_only:
        yield case.editing(f"{missing} is gone, and {path} imports it without using it", {path: text})


def _as_it_is_reached(way: Way, change: ApiChange, case: Case, place: Frame) -> Way:
    """The failing line may have its module from a variable, or from another file of the project's."""
    parts, owner = case.source.parts_at(place.line), f"{change.name.rpartition('.')[0]}."
    is_an_attribute = any(isinstance(node, ast.Attribute) and node.attr == change.last_name for node in parts)
    if change.is_member or not is_an_attribute or change.name in map(case.source.qualified, parts):
        return way
    rewrites = [
        Rewrite(before=rewrite.before.replace(owner, "_0."), after=rewrite.after.replace(owner, "_0."))
        for rewrite in way.rewrites
    ]
    return replace(way, rewrites=rewrites, guess=True)


def _ways(case: Case, change: ApiChange) -> list[Way]:
    """The surest first."""
    old = _pattern(change, change.name)
    said = [*change.advice, case.crash.message.partition("Did you mean")[0]]
    named = [(text, found) for text in said for found in suggestions(text) if found.name in change.advised]
    advised = [change.advised[str(found.name)] for _, found in named]
    certain = [
        change.advised[str(found.name)] for text, found in named if found.certain and mentions(text, change.last_name)
    ]

    def renames(names: Sequence[str], evidence: str, guess: bool) -> list[Way]:
        patterns = [_pattern(change, name) for name in names if _is_reached_alike(change, name)]
        return [Way([Rewrite(before=old, after=new)], evidence, guess) for new in patterns]

    ways = renames(change.homes, f"another name for it in {change.release}", guess=False)
    if target := forwarded_to(change):
        ways.append(Way([Rewrite(before=old, after=target)], f"which it called in {change.release}", guess=False))
    as_advised, as_written = f"as {change.release} advises", f"from its source in {change.release}"
    ways += renames(certain, as_advised, guess=False)
    for text in dict.fromkeys(text for message in said for text in quoted_code(message)):
        ways += _at_each_use(case, change, partial(_as_quoted, text, change, case), as_advised)
    ways += renames([name for name in advised if name not in certain], as_advised, guess=True)
    if change.source and not target:
        ways += _at_each_use(case, change, partial(inlined, change), as_written)
    return ways


def _is_reached_alike(change: ApiChange, name: str) -> bool:
    """A method can be renamed only to another of its class."""
    return not change.is_member or name.rpartition(".")[0] == change.name.rpartition(".")[0]


def _pattern(change: ApiChange, name: str) -> str:
    return f"_0.{name.rpartition('.')[2]}" if change.is_member else name


def _as_quoted(text: str, change: ApiChange, case: Case, shape: Shape | None) -> str | None:
    library = change.name.partition(".")[0]
    names = {library: library, **case.source.aliases}
    names |= {word: name for word, name in change.advised.items() if f"{word}(" in text}
    if shape is None:
        return quoted_form(text, ["_0"] if change.is_member else [], names, {})
    return quoted_form(text, shape.holes, names, shape.given(change.old_parameters or []))


def _at_each_use(case: Case, change: ApiChange, form: Callable[[Shape | None], str | None], evidence: str) -> list[Way]:
    """One way, if `form` can write every call or, given no shape, the value."""
    old = _pattern(change, change.name)
    shapes: Sequence[Shape | None] = [None] if change.sort == "value" else _shapes(case, change)
    rewrites = [Rewrite(before=str(shape or old), after=new) for shape in shapes if (new := form(shape))]
    return [Way(rewrites, evidence)] if shapes and len(rewrites) == len(shapes) else []


def _shapes(case: Case, change: ApiChange) -> list[Shape]:
    """Those with most keywords first, since a pattern also matches a call that has more."""
    if change.is_member and case.place:
        places = [(case.source, case.source.parts_at(case.place.line))]
    else:
        texts = [text for text in map(case.files.text, case.files.python) if change.last_name in text]
        places = [(source, source.nodes) for source in map(Source, texts)]
    shapes = []
    for source, nodes in places:
        for node in nodes:
            if isinstance(node, ast.Call) and pattern_for(node.func, source) == _pattern(change, change.name):
                shapes.append(Shape.of(node, source))
    return sorted(dict.fromkeys(filter(None, shapes)), key=lambda shape: -len(shape.keywords))


def _proposal(case: Case, place: Frame, ways: Sequence[Way]) -> Proposal:
    files = case.files
    for way in ways:
        for rewrite in way.rewrites:
            edits = replace(case, files=files).rewriting("", rewrite, place, everywhere=True).result.edits
            files = files.with_text({edit.path: edit.replace for edit in edits})
    texts = {path: files.text(path) for path in files.changed_from(case.files)}
    cause = "; ".join(f"{way.rewrites[0]}, {way.evidence}" for way in ways)
    return case.editing(cause, texts, guess=any(way.guess for way in ways))
