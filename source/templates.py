"""Building the code that a `Rewrite` gives for one match, from as much of the old code as can stay."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import cast

import libcst as cst

from .layout import bracketed, fitted, keyword_argument, with_arguments
from .patterns import Match, absolute_name, find_all, hole_name, is_rest, keywords, positional, unnamed_keywords


class DoesNotFit(Exception):
    """The rewrite would lose or repeat an argument here."""


@dataclass
class Template:
    match: Match
    current: dict[cst.CSTNode, cst.CSTNode]
    """Each node of the old code as it now is, after the rewrites inside it."""
    spell: Callable[[str, bool], str]
    """How to write an absolute name here, and whether it replaces a bare one."""
    _edited: set[cst.Call] = field(default_factory=set)

    def result(self, before: cst.CSTNode, after: cst.CSTNode, node: cst.CSTNode) -> cst.CSTNode:
        new = self._edit(before, after, node)
        for pattern, call in self.match.calls.items():
            may_drop = any(map(is_rest, pattern.args))
            if unnamed_keywords(pattern, call) and pattern not in self._edited and not may_drop:
                raise DoesNotFit
        return new

    def _edit(self, before: cst.CSTNode, after: cst.CSTNode, node: cst.CSTNode) -> cst.CSTNode:
        now = self.current[node]
        if before.deep_equals(after):
            self._edited.update(find_all(before, cst.Call))
            return now
        if isinstance(before, cst.Call) and isinstance(after, cst.Call) and self._is_same_call(before, after):
            return self._call(before, after)
        match before, after, node:
            case cst.Attribute(value=old), cst.Attribute(value=owner, attr=member), cst.Attribute(value=given):
                if old.deep_equals(owner):
                    return now.with_changes(value=self._edit(old, owner, given), attr=member)
            case cst.Subscript(value=old, slice=[was]), cst.Subscript(value=owner, slice=[index]), cst.Subscript(
                value=given
            ):
                if was.deep_equals(index):
                    return now.with_changes(value=self._edit(old, owner, given))
        new = self._filled(after, like=node)
        if isinstance(new, cst.BaseExpression) and isinstance(now, cst.BaseExpression) and now.lpar:
            return new.with_changes(lpar=now.lpar, rpar=now.rpar)
        if isinstance(now, cst.BaseSmallStatement):
            return new.with_changes(semicolon=now.semicolon)
        return new

    def _is_same_call(self, before: cst.Call, after: cst.Call) -> bool:
        """And not one that is wrapped around it."""
        inner = find_all(after, cst.Call)
        wraps = any(call is not after and call.func.deep_equals(before.func) for call in inner)
        takes_the_rest = any(map(is_rest, after.args))
        if any(map(is_rest, before.args)):
            return takes_the_rest
        return len(positional(before)) == len(positional(after)) and not wraps

    def _call(self, before: cst.Call, after: cst.Call) -> cst.Call:
        call = self.match.calls[before]
        self._edited.add(before)
        now = cast(cst.Call, self.current[call])
        function = fitted(cast(cst.BaseExpression, self._edit(before.func, after.func, call.func)), call)
        arguments = [*self._positional(before, after, call), *self._keywords(before, after, call)]
        if len(arguments) == len(now.args) and all(new is old for new, old in zip(arguments, now.args, strict=True)):
            return now.with_changes(func=function)
        return with_arguments(now.with_changes(func=function), arguments)

    def _positional(self, before: cst.Call, after: cst.Call, call: cst.Call) -> list[cst.Arg]:
        olds, news, given = positional(before), positional(after), positional(call)
        arguments = []
        for index, new in enumerate(news):
            if is_rest(new):
                arguments += [self._argument(extra) for extra in self.match.rest if extra in given]
            elif len(olds) == len(news) and not is_rest(olds[index]):
                value = self._edit(olds[index].value, new.value, given[index].value)
                arguments.append(self._argument(given[index]).with_changes(value=value))
            else:
                arguments.append(cst.Arg(cast(cst.BaseExpression, self._filled(new.value)), star=new.star))
        return arguments

    def _keywords(self, before: cst.Call, after: cst.Call, call: cst.Call) -> list[cst.Arg]:
        """A keyword that goes gives its place to one that comes."""
        olds, news = keywords(before), keywords(after)
        added = [name for name in news if name not in olds]
        if any(name in keywords(call) for name in added):
            raise DoesNotFit
        arguments = []
        for argument in (argument for argument in call.args if argument not in positional(call)):
            old = argument.keyword.value if argument.keyword else ""
            if old not in olds:
                arguments.append(self._argument(argument))
            elif old in news or added:
                name = old if old in news else added.pop(0)
                value = self._edit(olds[old], news[name], argument.value)
                arguments.append(self._argument(argument).with_changes(keyword=cst.Name(name), value=value))
        return arguments + [
            keyword_argument(name, cast(cst.BaseExpression, self._filled(news[name]))) for name in added
        ]

    def _argument(self, argument: cst.Arg) -> cst.Arg:
        return cast(cst.Arg, self.current[argument])

    def _filled(self, pattern: cst.CSTNode, like: cst.CSTNode | None = None) -> cst.CSTNode:
        quote = like.quote if isinstance(like, cst.SimpleString) else ""
        if isinstance(pattern, cst.SimpleString) and quote and quote[0] not in pattern.raw_value:
            return cst.SimpleString(f"{pattern.prefix}{quote}{pattern.raw_value}{quote}")
        if name := absolute_name(pattern):
            return cst.parse_expression(self.spell(name, isinstance(like, cst.Name)))
        return cast(cst.CSTNode, pattern.visit(_Filler(self)))

    def part(self, pattern: cst.CSTNode, parents: list[cst.CSTNode]) -> cst.CSTNode | None:
        """What stands for one part of the pattern, unless it is put together from its own parts."""
        parent = parents[-1] if parents else None
        is_label = pattern is getattr(parent, "attr", None) or pattern is getattr(parent, "keyword", None)
        if is_label:
            return pattern
        if hole := hole_name(pattern):
            if hole not in self.match.holes:
                raise DoesNotFit
            value = fitted(cast(cst.BaseExpression, self.current[self.match.holes[hole]]), parent)
            is_in_statement = any(isinstance(outer, cst.BaseSmallStatement) for outer in parents)
            return _safe_outside_brackets(value) if is_in_statement else value
        if absolute_name(pattern):
            return self._filled(pattern)
        if isinstance(pattern, cst.Call):
            for before in self.match.calls:
                takes_the_rest = any(map(is_rest, before.args)) and any(map(is_rest, pattern.args))
                if takes_the_rest or before.func.deep_equals(pattern.func):
                    return self._call(before, pattern).with_changes(lpar=[], rpar=[])
        return None


def _safe_outside_brackets(value: cst.BaseExpression) -> cst.BaseExpression:
    """An argument may run over lines that only the call's brackets held together."""
    try:
        cst.parse_statement(cst.Module([]).code_for_node(value))
    except cst.ParserSyntaxError:
        return bracketed(value)
    return value


class _Filler(cst.CSTTransformer):
    def __init__(self, template: Template) -> None:
        self._template = template
        self._parents: list[cst.CSTNode] = []
        self._parts: dict[cst.CSTNode, cst.CSTNode] = {}

    def on_visit(self, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.Arg) and is_rest(node):
            raise DoesNotFit
        if part := self._template.part(node, self._parents):
            self._parts[node] = part
        self._parents.append(node)
        return part is None

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        self._parents.pop()
        return cast(cst.CSTNodeT, self._parts.get(original_node, updated_node))
