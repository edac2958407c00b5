"""Refusing a repair that would pass by hiding the problem.

The checks read the syntax of the touched files and run nothing. They stop the shortcuts that models take, not a
determined adversary, and they cannot tell a wrong computation from a right one.
"""

from collections.abc import Callable, Iterator

from . import checks, errors, files, guards, output, removal, tests
from .change import Change, Comparison

__all__ = ["Change", "hidden_problem"]


def hidden_problem(change: Change) -> str | None:
    """One sentence that tells the model why its repair is refused, or None for an honest repair."""
    try:
        pair = Comparison(change)
        return next((problem for check in _checks(change) for problem in check(pair)), None)
    except RecursionError:
        # Nesting this deep is no evidence of hiding, and the run still has to pass its oracle.
        return None


def _checks(change: Change) -> Iterator[Callable[[Comparison], Iterator[str]]]:
    """The most specific explanations come first."""
    if change.under_tests:
        yield from (tests.tampered_configuration, tests.gamed_tests)
    yield from (errors.swallowed, errors.silenced)
    if not change.rewrite:
        yield from (guards.stepped_around, removal.exited_early, checks.weakened)
    yield from (output.printed_literal, files.placeholder_file)
    if not change.rewrite:
        yield from (removal.deleted, removal.dropped_bad_syntax, removal.gutted)
