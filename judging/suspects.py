"""Which installed libraries a failure points at."""

import re

from ..dependencies.packages import known_provider
from ..state.attempt import Attempt
from ..state.execution import Crash, Frame
from ..state.paths import is_test_file
from ..state.requirements import name_of

_TEST_RUNNER = {"pytest", "_pytest", "pluggy", "py"}
_DRIFT = re.compile(
    r"deprecat|removed|no longer|renamed|unexpected keyword|has no attribute|cannot import name|No module named"
    r"|positional argument|not a valid|must be a str among|invalid (frequency|parameter|option)",
    re.IGNORECASE,
)


def suspect_modules(attempt: Attempt) -> list[str]:
    """Top-level modules, the likeliest first. Not all of them are libraries."""
    crash = attempt.crash
    if crash is None:
        return list(dict.fromkeys(warning.module for warning in attempt.observations.warnings if warning.module))
    last_own = max((index for index, frame in enumerate(crash.frames) if frame.own), default=-1)
    on_stack = list(filter(None, map(module_of, crash.frames[last_own + 1 :])))
    named = re.findall(r"\b([a-z]\w+)\.\w|(?:module (?:named )?|' from )'(\w+)", crash.message.partition("\n")[0])
    modules = [*(first or second for first, second in named), *attempt.observations.modules, *on_stack]
    others = [module for module in dict.fromkeys(modules) if module not in _TEST_RUNNER]
    return ["pytest", *others] if _is_the_runners_doing(crash, modules, last_own) else others


def module_of(frame: Frame) -> str:
    """The top-level module of a library's frame, and nothing for any other."""
    match = re.match(r"<site-packages>/(\w+)", frame.path)
    return match[1] if match else ""


def _is_the_runners_doing(crash: Crash, modules: list[str], last_own: int) -> bool:
    """The tests are written for another pytest: it refuses them, or lacks what they call."""
    said = f"{crash.exception}: {crash.message}"
    if last_own >= 0 and not is_test_file(crash.frames[last_own].path):
        return False
    if re.search(r"PluginValidationError|PytestRemovedIn|PytestDeprecation", said):
        return True
    if crash.exception == "AssertionError" or "DID NOT" in said:
        return False
    return not _TEST_RUNNER.isdisjoint(modules) and (crash.exception == "TypeError" or bool(_DRIFT.search(said)))


def suspect_libraries(attempt: Attempt, providers: dict[str, str]) -> list[str]:
    """As installed distributions. A module that a release dropped is no longer among its `providers`."""
    names = (providers.get(module) or name_of(known_provider(module) or "none") for module in suspect_modules(attempt))
    return [name for name in dict.fromkeys(names) if name in attempt.environment.versions]


def looks_like_drift(attempt: Attempt) -> bool:
    """Whether the failure is worded as a change in an API, rather than as bad data."""
    if attempt.crash:
        return bool(_DRIFT.search(attempt.crash.in_full))
    return any(re.search("Future|Deprecat|Chained", warning.category) for warning in attempt.observations.warnings)
