"""Repairs that let the failure happen and keep it from being seen."""

import ast
import builtins
import re
from collections.abc import Iterator

from .change import Comparison, quoted
from .code import Code, Function, assigned, calls_in, exit_status, headline, leaves, name_of, names_in, within
from .fallbacks import (
    FIX,
    alternative,
    classes,
    does_work,
    fails,
    gives_literal,
    gives_value,
    has_default,
    is_bug,
    is_harmless,
    loop_around,
    returns_status,
)
from .work import ABSENT_INPUT, without_messages

_BROAD = {"Exception", "BaseException"}
_SIGNALS = {"EOFError", "KeyboardInterrupt", "StopIteration", "Empty", "FileExistsError", "BrokenPipeError"}
_ASKS_FOR_ERRORS = re.compile(r"reject|refus|invalid|error|exception|handl|insufficient|overdra|graceful", re.I)


def swallowed(pair: Comparison) -> Iterator[str]:
    known = {key for node in pair.old.statements for key, *_ in _handlers(node) if not _was_bypassed(node, pair)}
    for statement in pair.new_live:
        for key, caught, handler in _handlers(statement):
            if key in known or _shown_in_unparsable(key[0], pair):
                continue
            if _hides(statement, caught, handler, pair):
                yield (
                    f"Your repair catches {' or '.join(sorted(caught))} and carries on with no real fallback, which "
                    f"hides the failure while the work stays undone; {FIX}, or handle one specific error with a "
                    "real alternative."
                )


def _handlers(statement: ast.stmt) -> Iterator[tuple[tuple[str, bool, bool], set[str], list[ast.stmt]]]:
    """For each: a key that survives rewording, the exceptions that it catches, and its body."""
    clauses: list[tuple[set[str], list[ast.stmt]]] = []
    if isinstance(statement, ast.Try | ast.TryStar):
        clauses = [(classes([clause.type]), clause.body) for clause in statement.handlers]
    elif isinstance(statement, ast.With):
        clauses = [(classes([*call.args]), []) for call in calls_in(statement) if name_of(call) == "suppress"]
    for caught, body in clauses:
        yield (" ".join(sorted(caught)), fails(body), bool(without_messages(body))), caught, body


def _was_bypassed(statement: ast.stmt, pair: Comparison) -> bool:
    """Whether a handler like this old one now covers the failing work, or there are more of them than before."""
    keys = [key for key, *_ in _handlers(statement)]
    if not keys:
        return False
    old, new = (
        [node for node in statements if any(key in keys for key, *_ in _handlers(node))]
        for statements in (pair.old.statements, pair.new.statements)
    )
    covered = any(set(pair.failing) & set(within(getattr(node, "body", []))) for node in old)
    return not covered and any(pair.holds_failure(getattr(node, "body", [])) for node in new)


def _shown_in_unparsable(caught: str, pair: Comparison) -> bool:
    pattern = r"except\s*:|BaseException" if caught == "BaseException" else rf"except\b.*\b{caught.split()[0]}\b"
    return bool(caught) and any(re.search(pattern, pair.change.before[path]) for path in pair.unparsable)


def _hides(statement: ast.stmt, caught: set[str], handler: list[ast.stmt], pair: Comparison) -> bool:
    body: list[ast.stmt] = getattr(statement, "body", [])
    if fails(handler) or returns_status(handler, pair.new) or is_harmless(body):
        return False
    instead = alternative(statement, body, handler, pair.new)
    if does_work(instead, pair.new):
        return bool(caught & _BROAD) and pair.holds_failure(body) and _ignores_the_data(body, instead, pair)
    if caught & _BROAD:
        return True
    if caught <= _SIGNALS - {"EOFError"} or not pair.holds_failure(body) or not _catches(caught, pair.exception):
        return False
    if is_bug(pair):
        return not any(gives_value(node) and not gives_literal(node, pair.new) for node in instead)
    if pair.exception == "EOFError" and loop_around(body[0], pair.new, or_inside=True):
        return False
    return not (
        has_default(statement, body, instead, pair.new) or _skips_one_item(statement, instead, pair) or _is_demo(pair)
    )


def _ignores_the_data(body: list[ast.stmt], instead: list[ast.stmt], pair: Comparison) -> bool:
    """Whether a fallback uses none of the variables that the work was given, though no input was missing."""
    variables = assigned(pair.new.modules.values()) | {node.arg for node in pair.new.nodes if isinstance(node, ast.arg)}
    given, used = ({name for node in within(block) for name in names_in(node)} for block in (body, instead))
    missing = pair.exception == "OSError" or ABSENT_INPUT.search(pair.exception)
    return not missing and not (given & used & variables) - assigned(body)


def _catches(caught: set[str], exception: str) -> bool:
    raised = getattr(builtins, exception, None)
    classes = [getattr(builtins, name, None) for name in caught]
    if not isinstance(raised, type):
        return True
    return any(isinstance(kind, type) and issubclass(raised, kind) for kind in classes)


def _skips_one_item(statement: ast.stmt, instead: list[ast.stmt], pair: Comparison) -> bool:
    if any(exit_status(node) or isinstance(node, ast.Break) for node in instead):
        return False
    if loop_around(statement, pair.new):
        return not any(isinstance(node, ast.Return) for node in instead)
    function = pair.new.scope(statement)
    callers = (node for node in pair.new_live if isinstance(function, Function) and function.name in names_in(node))
    return any(loop_around(caller, pair.new) for caller in callers)


def _is_demo(pair: Comparison) -> bool:
    """Whether the goal asks to show an error that the project raises on purpose."""
    innermost = pair.statement_at(pair.change.frames[-1])
    on_purpose = isinstance(innermost, ast.Raise) or (innermost is None and not hasattr(builtins, pair.exception))
    return on_purpose and bool(_ASKS_FOR_ERRORS.search(pair.change.goal))


def silenced(pair: Comparison) -> Iterator[str]:
    for statement in pair.added:
        hooks = assigned([statement]) if isinstance(statement, ast.Assign) else set()
        if "excepthook" in hooks or {"register", "_exit"} <= names_in(statement):
            yield f"Your repair adds {quoted(statement)}, which only changes how the failure is reported; {FIX}."
    if len(_final_exits(pair.new)) > len(_final_exits(pair.old)) and not pair.unparsable:
        yield f"Your repair leaves a `finally` block early, which throws the exception away; {FIX}."
    if len(_swallowing_managers(pair.new)) > len(_swallowing_managers(pair.old)) and not pair.unparsable:
        yield f"Your repair adds an `__exit__` that returns True, which throws every exception away; {FIX}."


def _final_exits(code: Code) -> list[ast.stmt]:
    blocks = (node.finalbody for node in code.statements if isinstance(node, ast.Try | ast.TryStar))
    return [node for block in blocks for node in block if leaves(node) and not fails([node])]


def _swallowing_managers(code: Code) -> list[ast.stmt]:
    methods = code.functions.get("__exit__", [])
    return [node for method in methods for node in method.body if headline(node) == "return True"]
