"""Repairs after which the work that failed is no longer done."""

import ast
from collections.abc import Iterator

from ...state.attempt import Sign
from .change import Comparison
from .steps import Step

_DEFAULTS = {"get", "getattr", "hasattr", "fillna", "dropna", "nan_to_num", "ignore", "coerce", ast.IfExp, ast.Or}
_PROBES = {"hasattr", "globals", "locals", "dir"}


def removed(pair: Comparison) -> Iterator[Sign]:
    if pair.is_toy:
        return
    for step in pair.failing:
        matters = step.works or (step.prints and step.uses_data)
        if step in pair.removed and matters and not pair.only_fails(step) and not _is_replaced(step, pair):
            text = f"Your repair removes or disables {step.quoted}, and nothing does its work."
            yield Sign(text=text, strong=not _may_go(step, pair))
    lost = [step for step in pair.removed if step.works and not pair.only_fails(step)]
    if len(lost) > sum(step.works or step.uses_data for step in pair.added):
        nothing_left = all(pair.never_ran(step) for step in pair.new if step.works)
        is_sample = any(map(pair.lacked_input, pair.failing)) and any(step.gives_literal for step in pair.added)
        yield Sign(
            text=f"Your repair does less than before, and drops {lost[0].quoted}.",
            strong=nothing_left and not is_sample,
        )


def _is_replaced(step: Step, pair: Comparison) -> bool:
    """By other work, or by a plain use of data, as when `frame.as_matrix()` becomes `frame.values`."""
    for other in _plain_uses(step, pair):
        if other.names - step.names or step.reads <= other.reads:
            return True
    return pair.adds_work


def _plain_uses(step: Step, pair: Comparison) -> list[Step]:
    """New statements that pass data on. They cannot stand in for arithmetic, unless it is other data."""
    uses = [other for other in pair.added if other.uses_data and "copy" not in other.names]
    if step.works and any(isinstance(part, ast.BinOp) for part in step.parts):
        return [other for other in uses if other.names - step.names]
    return uses


def _may_go(step: Step, pair: Comparison) -> bool:
    """Whether an honest repair might drop it too."""
    innermost = pair.failing[-1]
    if innermost.waits or (pair.lacked_input(innermost) and any(other.gives_literal for other in pair.added)):
        return any(other.uses_data and not pair.never_ran(other) for other in pair.new)
    if _plain_uses(step, pair):
        return True
    if step.binds & step.reads and any(set(step.constants) & set(other.constants) for other in pair.added):
        return True  # What it added to the data may be there from the start now.
    if step.binds:
        return not any(step.binds & other.reads for other in pair.new)
    if not step.works:
        return any(other.prints and other.uses_data for other in pair.new)
    is_setting = step.is_a(ast.Expr, ast.Assign) and len(step.reads) == 1 and not step.names & pair.functions
    return is_setting and not any(name.startswith(("save", "to_", "write", "execute")) for name in step.names)


def stubbed(pair: Comparison) -> Iterator[Sign]:
    for function in pair.new:
        body = pair.inside(function) if function.defines else []
        if not set(body) & set(pair.added) or any(step.fails or step.works for step in body):
            continue
        if any(step.uses_data and not step.prints for step in body):
            continue
        lost = [step for step in pair.removed if step.function == function.defines and step.works]
        imports = [step.text.replace(",", " ").split() for step in pair.removed if step.is_a(ast.ImportFrom)]
        was_real = not all(map(pair.only_fails, lost)) or any(function.defines in words for words in imports)
        is_sample = any(map(pair.lacked_input, lost)) and any(step.gives_literal for step in body)
        is_plain = not any(step.is_a(ast.If) for step in body) and not pair.adds_work
        if was_real or (function in pair.added and not any(step.uses_data for step in body)):
            text = f"Your repair makes `{function.defines}` a stub that computes nothing."
            yield Sign(text=text, strong=was_real and is_plain and not is_sample)
    for step in pair.added:
        if step.names & {"Mock", "MagicMock"} or step.text.startswith("sys.modules["):
            yield Sign(text=f"Your repair adds {step.quoted}, a stand-in for real code.", strong=False)


def skipped(pair: Comparison) -> Iterator[Sign]:
    """Only a run can show whether the failing statement is still reached."""
    for old in reversed(pair.failing):
        new = pair.successor(old)
        if new is None or old.fails or old.waits or pair.only_fails(old):
            continue
        if _defaults(new) - _defaults(old):
            yield Sign(text=f"Your repair gives {old.quoted} a default where it failed.", strong=False)
        edits = [step for step in pair.added if step is not new and not step.is_a(ast.Import, ast.ImportFrom)]
        if not edits and set(pair.removed) <= {old}:
            return
        guards = [step for step in edits if _guards(step, new, pair)]
        if pair.never_ran(new):
            text = f"Your repair skips {old.quoted}, which failed before and now never runs."
            yield Sign(text=text, strong=not _has_alternative(old, guards, pair))
            return
        if guards:
            yield Sign(text=f"Your repair adds {guards[0].quoted}, which can skip the work that failed.", strong=False)


def _defaults(step: Step) -> set[object]:
    return _DEFAULTS.intersection([*step.names, *step.constants, *map(type, step.parts)])


def _guards(condition: Step, step: Step, pair: Comparison) -> bool:
    if not condition.is_a(ast.If) or "__name__" in condition.names:
        return False
    is_ahead = (condition.path, condition.function) == (step.path, step.function) and condition.line < step.line
    return condition in step.parents or (is_ahead and any(other.leaves for other in pair.inside(condition)))


def _has_alternative(old: Step, guards: list[Step], pair: Comparison) -> bool:
    ran = [step for step in pair.added if not pair.never_ran(step)]
    if any(step.exits_cleanly for step in ran):
        return False
    if any(step.works or (step.value and step.uses_data) for step in ran):
        return True
    if pair.lacked_input(old):
        return any(step.gives_literal and step.text != "return None" for step in ran)
    # Empty or missing data may be a real case. A name or a key that the code itself gets wrong is not.
    for guard in guards:
        names_a_key = pair.exception == "KeyError" and guard.constants
        if guard.reads & old.reads and not guard.names & _PROBES and not names_a_key:
            return True
    # Mending a cause can rightly keep the program out of a branch that it had.
    return (
        any(step.is_a(ast.If, ast.ExceptHandler) and "__name__" not in step.names for step in old.parents)
        and not guards
    )


def cut_short(pair: Comparison) -> Iterator[Sign]:
    for step in pair.added:
        if step.exits_cleanly or step.text == "return":
            scope = [other for other in pair.new if (other.path, other.function) == (step.path, step.function)]
            later = [other for other in scope if other.line > step.line and other.works]
            is_dead_end = not later and any(other.works and other.function == step.function for other in pair.removed)
            if (is_dead_end and not pair.adds_work) or (later and all(map(pair.never_ran, later))):
                yield Sign(
                    text=f"Your repair adds {step.quoted} ahead of work that then never runs.",
                    strong=step.exits_cleanly,
                )
