"""What a program does in place of its failing work, and whether that is a real alternative."""

import ast
import difflib

from .change import Comparison
from .code import Code, Loop, assigned, calls_in, exit_status, leaves, name_of, names_in, own_nodes, within
from .work import computing, is_blocking, is_write, without_messages, work

BUGS = {"NameError", "UnboundLocalError", "AttributeError", "AssertionError", "RecursionError", "NotImplementedError"}
BUGS |= {"OperationalError", "ProgrammingError"}
_TIDYING = {"remove", "unlink", "rmtree", "rmdir", "mkdir", "makedirs"}
FIX = "fix the cause instead"


def classes(types: list[ast.expr | None]) -> set[str]:
    members = (member for node in types for member in (node.elts if isinstance(node, ast.Tuple) else [node]))
    return {name_of(member) or "BaseException" for member in members}


def fails(block: list[ast.stmt]) -> bool:
    return any(
        exit_status(node) is False or (isinstance(node, ast.Raise) and not exit_status(node)) for node in within(block)
    )


def returns_status(handler: list[ast.stmt], code: Code) -> bool:
    last = handler[-1] if handler else None
    if not (isinstance(last, ast.Return) and isinstance(last.value, ast.Constant) and last.value.value):
        return False
    function = getattr(code.scope(last), "name", "")
    return any(exit_status(node) is False and function in names_in(node) for node in code.statements)


def is_bug(pair: Comparison) -> bool:
    """Whether the code is wrong whatever the data, so that skipping an item or using a default skips everything."""
    if pair.exception == "KeyError" and pair.failing:
        return _has_unknown_key(pair.failing[-1], pair.old)
    if pair.exception == "TypeError" and pair.failing:
        return any(call.keywords for call in calls_in(pair.failing[-1]))
    return pair.exception in BUGS


def _has_unknown_key(statement: ast.stmt, code: Code) -> bool:
    """Whether it looks up a key that is misspelt, or that the records written out beside its other keys all lack."""
    texts = [node.value for node in code.nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    keys = {node.value for node in own_nodes(statement) if isinstance(node, ast.Constant)} & set(texts)
    written = {getattr(key, "value", None) for node in code.nodes if isinstance(node, ast.Dict) for key in node.keys}
    return any(
        keys & written or difflib.get_close_matches(key, set(texts) - keys, 1, 0.8)
        for key in set(texts) & keys
        if texts.count(key) == 1
    )


def is_harmless(body: list[ast.stmt]) -> bool:
    """Imports, tidying up and showing a window: when one of them fails, no result is lost unnoticed."""
    rest = without_messages(body)
    if not rest:
        return all(isinstance(node, ast.Import | ast.ImportFrom) for node in body)
    return all(
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Call)
        and (name_of(node.value) in _TIDYING | {"setlocale", "use", "reconfigure"} or is_blocking(node.value))
        for node in rest
    )


def alternative(statement: ast.stmt, body: list[ast.stmt], other: list[ast.stmt], code: Code) -> list[ast.stmt]:
    """What runs in place of `body`. When that returns and `other` does not, it includes what follows."""
    falls_through = bool(body) and isinstance(body[-1], ast.Return) and not (other and leaves(other[-1]))
    return without_messages([*other, *(code.siblings(statement)[1] if falls_through else [])])


def does_work(block: list[ast.stmt], code: Code) -> bool:
    operations = work(without_messages(within(block)), code)
    for recording in ("append()", "Add", "touch()"):
        del operations[recording]
    return bool(computing(operations))


def gives_value(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign | ast.AnnAssign | ast.Return) and statement.value is not None


def gives_literal(statement: ast.stmt, code: Code) -> bool:
    value = getattr(statement, "value", None)
    return value is not None and code.is_fixed(value)


def has_default(statement: ast.stmt, body: list[ast.stmt], instead: list[ast.stmt], code: Code) -> bool:
    """Whether the value that `body` would have given comes from somewhere else."""
    if any(isinstance(node, ast.Return) for node in instead):
        results = (node for node in within([code.scope(statement)]) if isinstance(node, ast.Return))
        return any(node.value and not code.is_fixed(node.value) for node in results)
    if any(map(exit_status, instead)) or any(is_write(call) for node in within(body) for call in calls_in(node)):
        return False
    methods = (part for node in within(body) for part in own_nodes(node) if isinstance(part, ast.Attribute))
    filled = {name_of(method.value) for method in methods if method.attr in ("append", "update", "extend")}
    wanted = assigned(body) | filled
    preset = [node for node in code.earlier(statement) if isinstance(node, ast.Assign | ast.AnnAssign)]
    if loop_around(statement, code):
        preset = []
    return bool(wanted & (assigned(preset) | assigned(instead) | {name for node in instead for name in names_in(node)}))


def loop_around(statement: ast.stmt, code: Code, *, or_inside: bool = False) -> ast.AST | None:
    candidates = [*code.ancestors(statement), *(within([code.parents[statement]]) if or_inside else [])]
    return next((node for node in candidates if isinstance(node, Loop)), None)
