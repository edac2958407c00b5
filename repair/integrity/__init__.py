"""Signs that a repair got further by hiding the problem: the shortcuts that models take, not an adversary's."""

from ...source.syntax import is_too_large
from ...state.attempt import Sign
from ...state.paths import PYTHON_SUFFIXES
from . import errors, results, tests, work
from .change import Change, Comparison, Unexecuted

__all__ = ["Change", "signs_of_hiding"]


def signs_of_hiding(change: Change, unexecuted: Unexecuted) -> list[Sign]:
    """The strong ones first. `unexecuted` is called once at most, and only if the answer depends on it."""
    checks = [errors.swallowed, results.made_up_output, results.placeholder_files]
    if change.under_tests:
        checks += [tests.tampered_configuration, tests.gamed_tests]
    if not change.rewrite:
        checks += [errors.weakened_checks, work.removed, work.stubbed, work.skipped, work.cut_short]
    try:
        pair = Comparison(change, unexecuted)
        signs = [sign for check in checks for sign in check(pair)]
    except RecursionError:
        return []  # Nesting this deep is no evidence of hiding.
    for path, text in change.after.items():
        before = change.before.get(path, "")
        if path.endswith(PYTHON_SUFFIXES) and text != before and (is_too_large(text) or is_too_large(before)):
            signs.append(Sign(text=f"{path} is too large for SAGE to check what the edit does", strong=False))
    return sorted(dict.fromkeys(signs), key=lambda sign: not sign.strong)
