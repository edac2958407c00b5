"""Applying a `Rewrite` to a project, touching as few characters as it can."""

import ast
import io
import sqlite3
from collections.abc import Collection, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

from ..state.attempt import Frame
from ..state.lesson import Rewrite
from ..workspace.files import ProjectFiles
from .patterns import Holes, absolute_name, is_hole, is_rest, matches, parse_pattern, same
from .reimporting import mended_imports, spelling
from .source import Source, Splice
from .syntax import parse

_EVERYDAY_TYPES = (list, dict, set, str, bytes, io.TextIOWrapper, Path, sqlite3.Cursor)
_NEEDS_NO_BRACKETS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.List, ast.Dict, ast.ListComp, ast.JoinedStr)


class _DoesNotFit(Exception):
    pass


def rewritten(
    files: ProjectFiles, rewrite: Rewrite, place: Frame, everywhere: bool, protected: Collection[str]
) -> dict[str, str]:
    """The new text of each file that changes. A method's name alone says little, so one that everyday objects or
    the project's own classes share is changed only at `place`."""
    before, after = _trees(rewrite)
    name = _key_name(before)
    paths = [
        path for path in files.python if path not in protected and (path == place.path or name in files.text(path))
    ]
    sources = {path: Source(files.text(path)) for path in paths}
    callee = before.func if isinstance(before, ast.Call) else before
    if everywhere and not absolute_name(callee):
        is_shared = any(hasattr(kind, name) for kind in _EVERYDAY_TYPES)
        everywhere = not is_shared and not any(_defines_member(source, name) for source in sources.values())
    texts = {}
    for path, source in sources.items():
        if everywhere or path == place.path:
            text = _Editor(source, before, after).apply(None if everywhere else place.line)
            if text != source.text and parse(text):
                texts[path] = text
    return texts


def _trees(rewrite: Rewrite) -> tuple[ast.expr, ast.expr] | tuple[ast.stmt, ast.stmt]:
    before, after = parse_pattern(rewrite.before), parse_pattern(rewrite.after)
    return (
        (before.value, after.value) if isinstance(before, ast.Expr) and isinstance(after, ast.Expr) else (before, after)
    )


def _key_name(pattern: ast.AST) -> str:
    return next((node.attr for node in ast.walk(pattern) if isinstance(node, ast.Attribute)), "")


def _defines_member(source: Source, name: str) -> bool:
    classes = (Source(source.segment(node)) for node in source.nodes if isinstance(node, ast.ClassDef))
    return any(name in body.defined_names() for body in classes)


@dataclass
class _Editor:
    source: Source
    before: ast.expr | ast.stmt
    after: ast.expr | ast.stmt
    needed_imports: set[str] = field(default_factory=set)

    def apply(self, line: int | None) -> str:
        statement = self.source.statement_at(line) if line else None
        splices: list[Splice] = []
        for node in self.source.nodes if line is None else [statement, *self.source.parts_at(line)]:
            holes: Holes = {}
            if isinstance(node, ast.expr | ast.stmt) and matches(self.before, node, self.source, holes):
                try:
                    splices += list(self._edits(self.before, self.after, node, holes))
                except _DoesNotFit:
                    continue
        callees = [side.func if isinstance(side, ast.Call) else side for side in (self.before, self.after)]
        old, new = map(absolute_name, callees)
        moved = new if callees[0] is self.before else None
        return mended_imports(self.source.spliced(splices), self.needed_imports, old, moved, edited=bool(splices))

    def _edits(self, before: ast.AST, after: ast.AST, node: ast.expr | ast.stmt, holes: Holes) -> Iterator[Splice]:
        if same(before, after):
            return
        if isinstance(before, ast.Call) and isinstance(after, ast.Call) and isinstance(node, ast.Call):
            if len(before.args) == len(after.args):
                yield from self._call_edits(before, after, node, holes)
                return
            if len(node.keywords) > len(before.keywords):
                raise _DoesNotFit
        elif isinstance(before, ast.Call) and isinstance(node, ast.Call) and len(node.keywords) > len(before.keywords):
            raise _DoesNotFit
        is_member = (
            isinstance(before, ast.Attribute) and isinstance(after, ast.Attribute) and isinstance(node, ast.Attribute)
        )
        if is_member and same(vars(before)["value"], vars(after)["value"]):
            end = self.source.span(node)[1]
            yield Splice(end - len(vars(node)["attr"]), end, vars(after)["attr"])
        else:
            yield self.source.replacing(node, self._render(after, holes, like=node))

    def _call_edits(self, before: ast.Call, after: ast.Call, call: ast.Call, holes: Holes) -> Iterator[Splice]:
        yield from self._edits(before.func, after.func, call.func, holes)
        for old, new, argument in zip(before.args, after.args, call.args, strict=False):
            if not is_rest(old):
                yield from self._edits(old, new, argument, holes)
        olds, news = ({keyword.arg: keyword.value for keyword in side.keywords} for side in (before, after))
        added = [name for name in news if name not in olds]
        if any(keyword.arg in added for keyword in call.keywords):
            raise _DoesNotFit
        for keyword in (keyword for keyword in call.keywords if keyword.arg in olds):
            name = keyword.arg if keyword.arg in news else added.pop(0) if added else None
            if name is None:
                yield self._without(keyword, call)
                continue
            start = self.source.span(keyword)[0]
            yield Splice(start, start + len(keyword.arg or ""), name)
            yield from self._edits(olds[keyword.arg], news[name], keyword.value, holes)
        if added:
            yield appending(self.source, call, ", ".join(f"{name}={self._render(news[name], holes)}" for name in added))

    def _without(self, keyword: ast.keyword, call: ast.Call) -> Splice:
        """From the comma before it, or else through the comma after it."""
        start, end = self.source.span(keyword)
        text = self.source.text
        if text[:start].rstrip().endswith(","):
            return Splice(len(text[:start].rstrip()) - 1, end, "")
        rest = text[end : self.source.span(call)[1]]
        return Splice(start, end + len(rest) - len(rest.lstrip(", ")), "")

    def _render(self, pattern: ast.AST, holes: Holes, like: ast.AST | None = None) -> str:
        if isinstance(pattern, ast.Constant) and isinstance(like, ast.Constant) and isinstance(pattern.value, str):
            quote = self.source.segment(like)[-1]
            return repr(pattern.value).replace("'", quote) if quote in "'\"" else repr(pattern.value)
        if isinstance(like, ast.Name) and (name := absolute_name(pattern)):
            return spelling(name, self.source, self.needed_imports, bare=True)
        return ast.unparse(self._filled(deepcopy(pattern), holes))

    def _filled(self, node: ast.AST, holes: Holes, is_operand: bool = False) -> ast.AST:
        """Holes become names that spell the original code, which `unparse` then copies as they are."""
        if is_rest(node):
            raise _DoesNotFit
        if isinstance(node, ast.Name) and is_hole(node):
            value = holes[node.id]
            text = self.source.segment(value)
            bare = isinstance(value, _NEEDS_NO_BRACKETS) or not (is_operand or "\n" in text)
            return ast.Name(text if bare else f"({text})")
        if name := absolute_name(node):
            return ast.Name(spelling(name, self.source, self.needed_imports, bare=False))
        for label, value in ast.iter_fields(node):
            operand = label in ("left", "right", "operand") or (
                label == "value" and isinstance(node, ast.Attribute | ast.Subscript)
            )
            if isinstance(value, ast.AST):
                setattr(node, label, self._filled(value, holes, operand))
            elif isinstance(value, list):
                setattr(node, label, [self._filled(v, holes) if isinstance(v, ast.AST) else v for v in value])
        return node


def appending(source: Source, call: ast.Call, argument: str) -> Splice:
    """Adds an argument to a call."""
    position = len(source.text[: source.span(call)[1] - 1].rstrip())
    separator = {"(": "", ",": " "}.get(source.text[position - 1], ", ")
    return Splice(position, position, separator + argument)
