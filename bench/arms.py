"""The methods that a benchmark compares, each as the options of a run."""

from collections.abc import Sequence
from typing import Any, get_args

from ..state.errors import InputError
from ..state.options import Options
from ..state.policy import Mechanism
from .records import VERSION_ARMS, Setup, Suite

RESAMPLE, ADAPTIVE = "resample", "adaptive"
_WITHOUT_CANDIDATES = "without-candidates"

_MECHANISMS = list(get_args(Mechanism))
_ABLATIONS: dict[str, dict[str, Any]] = {
    f"without-{name}": {"without": ["lessons", name]} for name in _MECHANISMS if name not in ("lessons", "candidates")
}
# Lessons would carry knowledge from one trial to the next, so only the arm that measures them has them.
_ADAPTIVE_VARIANTS: dict[str, dict[str, Any]] = {ADAPTIVE: {"without": ["lessons"]}, **_ABLATIONS, "with-lessons": {}}
_REPAIR_ARMS: dict[str, dict[str, Any]] = {
    "no-model": {"use_model": False, "without": ["lessons"]},
    "paper-exit-code": {"strategy": "paper", "oracle": "exit-code"},
    **_ADAPTIVE_VARIANTS,
}
# Nothing repairs a stored version, and it has the bar of an ordinary build.
_AS_STORED: dict[str, Any] = {
    "max_iterations": 1,
    "without": ["lessons", "rules", "older-releases", "candidates"],
    "require": None,
}
_ARMS: dict[Suite, dict[str, dict[str, Any]]] = {
    "build": {
        "one-shot": {"strategy": "paper", "oracle": "exit-code", "max_iterations": 1},
        "paper-exit-code": {"strategy": "paper", "oracle": "exit-code"},
        "paper-criteria": {"strategy": "paper", "oracle": "criteria"},
        **_ADAPTIVE_VARIANTS,
        _WITHOUT_CANDIDATES: {"without": ["lessons", "candidates"]},
        RESAMPLE: {"without": _MECHANISMS, "max_iterations": 1},
    },
    "repair": _REPAIR_ARMS,
    "releases": _REPAIR_ARMS,
    "verdicts": dict.fromkeys(VERSION_ARMS, _AS_STORED),
}
_DEFAULT_ARMS: dict[Suite, list[str]] = {
    "build": ["one-shot", "paper-exit-code", "paper-criteria", ADAPTIVE, RESAMPLE],
    "repair": ["no-model", ADAPTIVE],
    "releases": ["no-model", ADAPTIVE],
}


def chosen_arms(suite: Suite, names: Sequence[str]) -> list[str]:
    """In the order in which they run. Resampling gets the tokens that adaptive spent, so it brings that arm along."""
    if unknown := [name for name in names if name not in _ARMS[suite]]:
        raise InputError(f"The {suite} suite has no arm {unknown[0]!r}; it has {', '.join(_ARMS[suite])}.")
    wanted = set(names or _DEFAULT_ARMS[suite])
    if RESAMPLE in wanted:
        wanted.add(ADAPTIVE)
    return [name for name in _ARMS[suite] if name in wanted]


def check_candidates(suite: Suite, arms: Sequence[str], candidates: int, is_built_in: bool) -> None:
    if candidates > 1 and suite != "build":
        raise InputError(f"--candidates applies only to new projects, and the {suite} suite has none.")
    if candidates == 1 and _WITHOUT_CANDIDATES in arms and not is_built_in:
        raise InputError(f"With one draft, {_WITHOUT_CANDIDATES} is the same as adaptive; give --candidates 2 or more.")


def options_for(arm: str, setup: Setup) -> Options:
    budgets = {"max_iterations": setup.max_iterations, "max_tokens": setup.max_tokens}
    budgets["candidates"] = setup.candidates if arm in _ADAPTIVE_VARIANTS else 1
    same_bar: dict[str, Any] = {"require": "ran"}  # for each arm, which has a grade as well
    return Options(**same_bar | budgets | _ARMS[setup.suite][arm])


def drafting_options(setup: Setup) -> Options:
    """For the run that the arms fork. Its coder is told the planner's criteria, or one arm would be judged blind.

    It has no tester, for which every arm would be charged. An arm that has one calls it after the fork.
    """
    return options_for(RESAMPLE, setup).model_copy(update={"oracle": "criteria"})


def uses_model(setup: Setup) -> bool:
    return any(options_for(arm, setup).use_model for arm in setup.arms)
