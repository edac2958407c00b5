"""What a change calls or imports, and the type checker shows not to exist."""

import ast
import re
import shlex
import sys
from collections.abc import Iterator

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
    found = list(reports_on(now, "all"))
    old = {report.message for report in reports_on(then, "all")} if found else set()
    if new := [report for report in found if report.message not in old]:
        sure = _borne_out(new, now)
        doubtful = [report for report in new if report not in sure]
        yield from never_run([*sure, *_not_importable(doubtful, now, attempt)], now)


def _not_importable(reports: list[Report], world: World, attempt: Attempt) -> list[Report]:
    """Only an import shows what a package holds."""
    members = [(report, found) for report in reports if (found := _A_MEMBER.search(report.message))]
    lines = [shlex.join(["python", "-c", f"from {member[1]} import {member[2]}"]) for _, member in members]
    session = run_lines(lines, attempt, world.files, world.monitor)
    tried = zip(members, session.examples if session else [], strict=False)
    return [report for (report, member), ran in tried if f"cannot import name '{member[2]}'" in ran.output]


def _borne_out(reports: list[Report], world: World) -> list[Report]:
    """The checker misjudges compiled packages, classes that a framework fills in, and their constructors."""
    texts = list(map(world.files.text, world.paths))
    statements = (node for tree in filter(None, map(parse, texts)) for node in tree.body)
    plain_classes = {node.name for node in statements if isinstance(node, ast.ClassDef) and _is_plain(node)}
    known_modules = {"", *own_module_names(world.files), *sys.stdlib_module_names}

    def is_borne_out(report: Report) -> bool:
        if "argument" in report.rule:
            return bool(_A_WRITTEN_FUNCTION.search(report.message))
        if about := _AN_OBJECT.search(report.message):
            setting_it = rf"\.{about[2]}\s*[:=,]|setattr\(|__dict__"
            return about[1] in plain_classes and not any(re.search(setting_it, text) for text in texts)
        module = _A_MODULE.search(report.message)
        return module is not None and module[1] in known_modules

    return list(filter(is_borne_out, reports))


def _is_plain(node: ast.ClassDef) -> bool:
    decorators = (ast.unparse(one).partition("(")[0] for one in node.decorator_list)
    return not (node.bases or node.keywords) and all(name.endswith("dataclass") for name in decorators)
