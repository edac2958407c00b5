"""What a change calls or imports, and the type checker shows not to exist."""

import ast
import re
import sys
from collections.abc import Iterator

from ..source.imports import own_module_names
from ..source.syntax import parse
from ..state.attempt import Frame
from .missing_names import Report, never_run, reports_on
from .worlds import World

_A_WRITTEN_FUNCTION = re.compile(r"(function|method) `|__init__`")
_A_MODULE = re.compile(r"[Mm]odule [`'](\w*)")
_AN_OBJECT = re.compile(r"(?:Object of type|Class) `(\w+)` has no attribute `(\w+)`")


def broken_references(then: World, now: World) -> Iterator[tuple[Frame, str]]:
    found = [report for report in reports_on(now, "all") if _is_sure(report, now)]
    old = {report.message for report in reports_on(then, "all")} if found else set()
    return never_run([report for report in found if report.message not in old], now)


def _is_sure(report: Report, world: World) -> bool:
    """It misjudges compiled packages, classes that a framework fills in, and their constructors."""
    if "argument" in report.rule:
        return bool(_A_WRITTEN_FUNCTION.search(report.message))
    if about := _AN_OBJECT.search(report.message):
        code = "\n".join(map(world.files.text, world.paths))
        is_set_later = re.search(rf"\.{about[2]}\s*[:=,]|setattr\(|__dict__", code)
        return about[1] in _plain_classes(world) and not is_set_later
    module = _A_MODULE.search(report.message)
    return module is not None and module[1] in {"", *own_module_names(world.files), *sys.stdlib_module_names}


def _plain_classes(world: World) -> Iterator[str]:
    for tree in filter(None, (parse(world.files.text(path)) for path in world.paths)):
        for node in tree.body:
            if not isinstance(node, ast.ClassDef) or node.bases or node.keywords:
                continue
            if all(re.search(r"dataclass($|\()", ast.unparse(one)) for one in node.decorator_list):
                yield node.name
