"""What a change calls or imports, and the type checker shows not to exist."""

import ast
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..source.imports import own_module_names
from ..source.syntax import parse
from ..state.attempt import Attempt
from ..state.execution import Frame
from .examples import run_lines
from .missing_names import Report, never_run, reports_on
from .worlds import World

_A_WRITTEN_FUNCTION = re.compile(r"(function|method) `|__init__`")
_A_MODULE = re.compile(r"[Mm]odule [`'](\w*)")
_A_MEMBER = re.compile(r"Module `([\w.]+)` has no member `(\w+)`")
_AN_OBJECT = re.compile(r"(?:Object of type|Class) `(\w+)` has no attribute `(\w+)`")


def broken_references(then: World, now: World, attempt: Attempt) -> Iterator[tuple[Frame, str]]:
    code = _Code(now)
    found = [one for one in reports_on(now, "all") if code.bears_out(one) or _A_MEMBER.search(one.message)]
    old = {report.message for report in reports_on(then, "all")} if found else set()
    new = [report for report in found if report.message not in old]
    doubtful = [report for report in new if not code.bears_out(report)]
    return never_run([*filter(code.bears_out, new), *_not_importable(doubtful, now, attempt)], now)


def _not_importable(reports: list[Report], world: World, attempt: Attempt) -> list[Report]:
    """Only an import shows what a package holds."""
    members = [found for report in reports if (found := _A_MEMBER.search(report.message))]
    lines = [shlex.join(["python", "-c", f"from {member[1]} import {member[2]}"]) for member in members]
    session = run_lines(lines, attempt, world.files, world.monitor)
    tried = zip(reports, members, session.examples if session else [], strict=False)
    return [report for report, member, ran in tried if f"cannot import name '{member[2]}'" in ran.output]


@dataclass(frozen=True)
class _Code:
    world: World

    def bears_out(self, report: Report) -> bool:
        """The checker misjudges compiled packages, classes that a framework fills in, and their constructors."""
        if "argument" in report.rule:
            return bool(_A_WRITTEN_FUNCTION.search(report.message))
        if about := _AN_OBJECT.search(report.message):
            setting_it = rf"\.{about[2]}\s*[:=,]|setattr\(|__dict__"
            return about[1] in self._plain_classes and not any(re.search(setting_it, text) for text in self._texts)
        module = _A_MODULE.search(report.message)
        return module is not None and module[1] in self._known_modules

    @cached_property
    def _texts(self) -> list[str]:
        return list(map(self.world.files.text, self.world.paths))

    @cached_property
    def _known_modules(self) -> set[str]:
        return {"", *own_module_names(self.world.files), *sys.stdlib_module_names}

    @cached_property
    def _plain_classes(self) -> set[str]:
        nodes = (node for tree in filter(None, map(parse, self._texts)) for node in tree.body)
        return {node.name for node in nodes if isinstance(node, ast.ClassDef) and _is_plain(node)}


def _is_plain(node: ast.ClassDef) -> bool:
    decorators = (ast.unparse(one).partition("(")[0] for one in node.decorator_list)
    return not (node.bases or node.keywords) and all(name.endswith("dataclass") for name in decorators)
