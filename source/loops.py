"""Loops that cannot end."""

import ast

from .syntax import nodes


def is_in_endless_loop(text: str, line: int) -> bool:
    loops = (node for node in nodes(text) if isinstance(node, ast.While))
    return any(loop.lineno <= line <= (loop.end_lineno or 0) and _cannot_end(loop) for loop in loops)


def _cannot_end(loop: ast.While) -> bool:
    body = [node for statement in loop.body for node in ast.walk(statement)]
    if any(isinstance(node, ast.Break | ast.Return | ast.Raise | ast.Yield | ast.Await) for node in body):
        return False
    watched = _names_in(loop.test)
    for node in body:
        if not isinstance(node, ast.Name | ast.Subscript | ast.Attribute) or isinstance(node.ctx, ast.Load):
            continue
        assigned = node if isinstance(node, ast.Name) else node.value
        if watched & _names_in(assigned):
            return False
    calls = [node for node in (*body, *ast.walk(loop.test)) if isinstance(node, ast.Call)]
    return all(_is_harmless(call, watched) for call in calls)


def _names_in(expression: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(expression) if isinstance(node, ast.Name)}


def _is_harmless(call: ast.Call, watched: set[str]) -> bool:
    receiver, dot, _ = ast.unparse(call.func).partition(".")
    if receiver in ("len", "print", "abs"):
        return True
    return bool(dot) and receiver not in {*watched, "time", "sys", "os", "self"}
