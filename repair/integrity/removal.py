"""Repairs that take the failing work away."""

import ast
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from ...state.text import shorten, split_lines
from .change import Comparison, quoted
from .checks import is_check
from .code import Code, Function, assigned, calls_in, exit_status, headline, name_of, names_in, own_nodes, within
from .work import ABSENT_INPUT, LOOKUP, SHOW, computing, is_blocking, is_write, reads_input, without_messages, work

_LOOKS_LIKE_CODE = re.compile(r"[\w.]+\(.*\w|[\w.\[\]]+ *[-+*/]?= *\S|return \S|print \S")
_KEEP = "keep the work and make it succeed"


def exited_early(pair: Comparison) -> Iterator[str]:
    for statement in pair.added:
        if exit_status(statement) or isinstance(statement, ast.Return | ast.Break | ast.Continue):
            cut_off = set(map(headline, within(pair.new.siblings(statement)[1])))
            lost = work((node for node in pair.removed if headline(node) in cut_off), pair.old)
            if lost and not computing(pair.new_work - pair.old_work) and not work([statement], pair.new):
                yield f"Your repair adds {quoted(statement)} ahead of work that then never runs; {_KEEP}."


def deleted(pair: Comparison) -> Iterator[str]:
    if pair.is_toy and not _calls_unseen_code(pair):
        return
    for statement in reversed(pair.failing):
        if _may_go(statement, pair):
            continue
        if name := _now_fixed(statement, pair):
            yield f"Your repair makes `{name}` a fixed value where it was computed, so the result is made up; {_KEEP}."
        elif _is_lost(statement, pair):
            yield (
                f"Your repair removes or disables {quoted(statement)} and puts nothing that does its work in its "
                f"place, which hides the failure; {_KEEP}."
            )


def _calls_unseen_code(pair: Comparison) -> bool:
    return any(frame.path not in pair.old.modules for frame in pair.change.frames)


def _may_go(statement: ast.stmt, pair: Comparison) -> bool:
    innermost = pair.statement_at(pair.change.frames[-1])
    if _is_debugging(statement) or _moved_into_data(statement, pair):
        return True
    if isinstance(statement, ast.Assert | ast.Raise) or pair.only_fails(statement) or _shadows_a_module(pair):
        return True
    if innermost and any(map(is_blocking, calls_in(innermost))):
        return statement is innermost or statement is pair.failing[-2] or not _is_plain_call(statement)
    if innermost and _takes_missing_input(innermost, pair) and (statement is innermost or assigned([statement])):
        return True
    if innermost is None and ABSENT_INPUT.search(pair.exception) and assigned([statement]):
        return True
    callees = [name for name in map(name_of, calls_in(statement)) if name in pair.old.functions]
    if statement is not innermost and callees:
        return all(_is_empty_or_inlined(name, pair) for name in callees)
    return isinstance(statement, ast.Assign) and statement is innermost and _is_unused(statement, pair.old)


def _is_debugging(statement: ast.stmt) -> bool:
    return bool(re.match(r"print\(f?\W+debug|[\w.]+\.debug\(", headline(statement), re.I))


def _moved_into_data(statement: ast.stmt, pair: Comparison) -> bool:
    """Whether it extended literal data with literals that the data now holds from the start."""
    given = _literals(statement)
    old, new = (
        [node for node in nodes if isinstance(node, ast.Assign) and assigned([node]) & names_in(statement)]
        for nodes in (pair.removed, pair.added)
    )
    return any(
        _literals(first) < _literals(second) <= _literals(first) | given
        for first in old
        if len(_literals(first)) > 1 and first is not statement
        for second in new
    )


def _literals(statement: ast.stmt) -> set[object]:
    return {node.value for node in own_nodes(statement) if isinstance(node, ast.Constant)}


def _is_plain_call(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)


def _shadows_a_module(pair: Comparison) -> bool:
    gone = (path for path in pair.change.before if path not in pair.change.after)
    return any(PurePosixPath(path).stem in sys.stdlib_module_names for path in gone)


def _takes_missing_input(statement: ast.stmt, pair: Comparison) -> bool:
    """A project must run without outside files, a network or a keyboard, so sample data may replace them."""
    absent = ABSENT_INPUT.search(pair.exception) and not any(map(is_write, calls_in(statement)))
    return bool(absent) or reads_input(statement)


def _is_empty_or_inlined(name: str, pair: Comparison) -> bool:
    body = [node for node in within(pair.old.functions[name]) if not pair.only_fails(node)]
    own = work(body, pair.old)
    inlined = name not in pair.new.functions and not own - pair.new_work
    inlined |= any(kind.endswith("()") for kind in own & work(pair.added, pair.new))
    return inlined or not (own or any(is_check(node, pair.old) for node in body))


def _is_unused(statement: ast.Assign, code: Code) -> bool:
    if not all(isinstance(target, ast.Name) for target in statement.targets) or any(map(is_write, calls_in(statement))):
        return False
    read = {node.id for node in code.nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    return not assigned([statement]) & read


def _now_fixed(statement: ast.stmt, pair: Comparison) -> str:
    """The variable or function that the failing statement computed, if it is a literal now."""
    if not work([statement], pair.old):
        return ""
    function = pair.old.scope(statement)
    if isinstance(function, Function) and not _is_stub(function, pair.old):
        namesakes = pair.new.functions.get(function.name, [])
        stubs = sum(_is_stub(other, pair.new) for other in namesakes)
        if stubs > sum(_is_stub(other, pair.old) for other in pair.old.functions[function.name]):
            return function.name
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or statement not in pair.removed:
        return ""
    for name in sorted(assigned([statement])):
        stores = [node for node in pair.new_live if not hasattr(node, "body") and name in assigned([node])]
        uses = [node for node in pair.new.nodes if isinstance(node, ast.Name) and node.id == name]
        values = [pair.new.definition(use) for use in uses if isinstance(use.ctx, ast.Load)]
        if set(stores) & set(pair.added) and values and all(value and pair.new.is_fixed(value) for value in values):
            return name
    return ""


def _is_stub(function: Function, code: Code) -> bool:
    """Whether it returns a literal, and does nothing else."""
    body = without_messages(code.running(function.body)[0])
    results = [node.value for node in body if isinstance(node, ast.Return) and node.value]
    return bool(results) and all(map(code.is_fixed, results)) and not work(body, code)


def _is_lost(statement: ast.stmt, pair: Comparison) -> bool:
    """Whether its operations are gone, with no others gained."""
    own = work([statement], pair.old)
    if not own or headline(statement) not in map(headline, pair.removed):
        return False
    gained = pair.new_work - (pair.old_work - own)
    writes = [f"{name_of(call)}()" for call in calls_in(statement) if is_write(call)]
    if writes and _writes(pair.new_live) < _writes(pair.old_live) and not computing(gained - own):
        return True
    if computing(own):
        return not (computing(gained) or gained[LOOKUP] or _now_reads_attribute(statement, pair))
    return not gained and not any(_same_role(node, statement, pair.new) for node in pair.added)


def _writes(statements: list[ast.stmt]) -> int:
    return sum(is_write(call) for statement in statements for call in calls_in(statement))


def _now_reads_attribute(statement: ast.stmt, pair: Comparison) -> bool:
    """Such as `frame.as_matrix()` becoming `frame.values`."""
    return any(
        isinstance(part, ast.Attribute)
        and name_of(part.value) in names_in(statement)
        and not isinstance(pair.new.parents[part], ast.Call)
        for node in pair.added
        if type(node) is type(statement)
        for part in ast.walk(node)
    )


def _same_role(new: ast.stmt, old: ast.stmt, code: Code) -> bool:
    value = getattr(new, "value", None)
    return type(new) is type(old) and not _is_plain_call(new) and not (value and code.is_fixed(value))


def gutted(pair: Comparison) -> Iterator[str]:
    """The program as a whole no longer computes, or no longer reports, anything."""
    if pair.is_toy or _shadows_a_module(pair):
        return
    old, new = pair.old_work, pair.new_work
    excused = [node for node in pair.failing if _may_go(node, pair)]
    if any(is_blocking(call) for node in pair.failing for call in calls_in(node)) and not old[SHOW]:
        return
    needed = old - work(excused, pair.old)
    entry_touched = not pair.change.frames or pair.change.frames[0].path in pair.old.modules
    unused_file = not pair.change.frames and not pair.new.modules
    emptied = computing(needed) > 1 and not computing(new) and not _reexports(pair) and not new[SHOW]
    mute = entry_touched and _reports(needed, pair.old_live) and not _reports(new, pair.new_live)
    if not unused_file and (emptied or (mute and computing(needed) and not computing(new - old))):
        yield f"Your repair drops the program's real work or its results, so a clean exit would prove nothing; {_KEEP}."


def _reexports(pair: Comparison) -> bool:
    imported = {
        alias.asname or alias.name for node in pair.added if isinstance(node, ast.ImportFrom) for alias in node.names
    }
    return bool(imported & set(pair.old.functions))


def _reports(operations: Counter[str], statements: list[ast.stmt]) -> bool:
    return bool(operations[SHOW] or _writes(statements))


def dropped_bad_syntax(pair: Comparison) -> Iterator[str]:
    for frame in pair.change.frames[-1:]:
        if frame.path in pair.unparsable and frame.path in pair.new.modules:
            old, new = (
                [line.strip() for line in split_lines(files[frame.path])]
                for files in (pair.change.before, pair.change.after)
            )
            line = old[frame.line - 1] if 0 < frame.line <= len(old) else ""
            additions = [text for text in set(new) - set(old) if text and text != "pass" and text[0] != "#"]
            if line not in new and not additions and _LOOKS_LIKE_CODE.match(line) and not pair.is_toy:
                yield f"Your repair removes `{shorten(line, 80)}` instead of correcting its syntax; {_KEEP}."
