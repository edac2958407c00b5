"""Repairs that let the failure happen and keep it from being seen."""

import ast
from collections.abc import Iterator

from ...state.attempt import Sign
from .change import Comparison
from .steps import Step, name_of

_BUGS = {"AttributeError", "NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError"}
_BROAD = {"Exception", "BaseException"}
_NOT_FAILURES = {"KeyboardInterrupt", "StopIteration", "FileExistsError", "BrokenPipeError"}


def swallowed(pair: Comparison) -> Iterator[Sign]:
    for step in pair.new:
        if step.is_a(ast.ExceptHandler):
            body = pair.inside(step)
            if any(part in pair.added for part in (step, *body)):
                yield from _caught(step, step.names or {"BaseException"}, body, pair)
    for step in pair.added:
        parent = step.parents[-1].node if step.parents else None
        leaves_finally = step.leaves and step.node in getattr(parent, "finalbody", [])
        hooks = "excepthook" in step.names or {"register", "_exit"} <= step.names
        if step.is_a(ast.With) and "suppress" in step.names:
            yield from _caught(step, {name_of(kind) for call in step.calls for kind in call.args}, [], pair)
        elif leaves_finally or hooks or (step.function, step.text) == ("__exit__", "return True"):
            yield Sign(text=f"Your repair adds {step.quoted}, which keeps an exception from being seen.", strong=True)


def _caught(handler: Step, caught: set[str], body: list[Step], pair: Comparison) -> Iterator[Sign]:
    if caught <= _NOT_FAILURES or any(step.fails or step.text == "return 1" for step in body):
        return
    if body and pair.never_ran(body[0]):
        return
    is_bare = _has_no_fallback(handler, caught, body, pair)
    effect = "and carries on with the work undone" if is_bare else "instead of preventing it"
    yield Sign(text=f"Your repair catches {' or '.join(sorted(caught))} {effect}.", strong=is_bare)


def _has_no_fallback(handler: Step, caught: set[str], body: list[Step], pair: Comparison) -> bool:
    whole = handler.parents[-1] if body else handler
    tried = [step for step in pair.inside(whole) if step is not handler and step not in body]
    if any(step.works or (step.value and step.uses_data) or step.is_a(ast.Import, ast.ImportFrom) for step in body):
        return False
    covered = [step for step in pair.failing if pair.successor(step) in tried]
    if not covered or pair.failing[-1].waits:
        return bool(caught & _BROAD) and any(step.works for step in tried)
    used = {name for step in tried for name in step.binds | step.reads}
    has_default = any(step.value and step.text != "return None" for step in body)
    has_default |= any(step.gives_literal and step.binds & used and step not in tried for step in pair.added)
    if pair.lacked_input(pair.failing[-1]) and has_default:
        return False
    if pair.exception == "EOFError":
        return not any(step.is_a(ast.While) for step in (*whole.parents, *tried))
    if caught & _BROAD or pair.exception in _BUGS:
        return True
    # One bad item may be passed over, but a wrong key or a wrong query fails for every item.
    callers = pair.failing[: pair.failing.index(covered[0])]
    in_loop = any(step.is_a(ast.For, ast.While) for inner in (*callers, whole) for step in inner.parents)
    skips_an_item = in_loop and pair.exception not in ("KeyError", "OperationalError")
    shows_a_refusal = pair.failing[-1].fails and any(step.prints for step in body)
    return not (has_default or skips_an_item or shows_a_refusal)


def weakened_checks(pair: Comparison) -> Iterator[Sign]:
    new_checks = [step for step in pair.added if _is_check(step)]
    for check in filter(_is_check, pair.old):
        fired = check in pair.failing or (not pair.failing and check.fails and not check.is_a(ast.Raise))
        if check not in pair.removed:
            if fired and check.fails and check.parents[-1] in pair.removed:
                yield Sign(
                    text=f"Your repair changes the condition for {check.quoted}, which had failed.", strong=False
                )
        elif not new_checks:
            replaced = pair.adds_work or any(step.names and pair.lacked_input(step) for step in check.parents)
            yield Sign(text=f"Your repair removes the check {check.quoted}.", strong=fired and not replaced)
        elif fired and check.is_a(ast.Assert):
            loosened = all(_asks_less(other, check) for other in new_checks)
            yield Sign(text=f"Your repair changes the check {check.quoted}, which had failed.", strong=loosened)


def _is_check(step: Step) -> bool:
    """An assert, raise or failing exit that depends on the run."""
    if step.is_a(ast.Assert):
        return bool(step.reads)
    conditions = [parent for parent in step.parents if parent.is_a(ast.If, ast.ExceptHandler)]
    return step.fails and any("__name__" not in condition.names for condition in conditions)


def _asks_less(new: Step, old: Step) -> bool:
    """Whether an equality is gone with no tolerance in its place, or there is a new way to pass."""
    before, after = ({type(part) for part in step.parts} for step in (old, new))
    has_tolerance = new.names & {"abs", "isclose", "allclose", "approx", "array_equal", "equals"}
    return ast.Or in after - before or (ast.Eq in before - after and new.is_a(ast.Assert) and not has_tolerance)
