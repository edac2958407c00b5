"""The lower bounds that migrated code needs. Running it under older releases shows them."""

from bisect import bisect_left
from itertools import takewhile

from packaging.version import Version

from ..dependencies.bounds import floored
from ..dependencies.existing import ExistingDependencies
from ..diagnosis.series import series_below
from ..diagnosis.trials import Trials
from ..state.paths import is_test_file
from ..state.requirements import name_of, parse_requirement
from ..workspace.files import ProjectFiles
from .swapping import with_releases


def needed_floors(declared: ProjectFiles, trials: Trials) -> list[str]:
    """Each requirement in `declared` that admits a release which the code no longer runs on, with a higher floor."""
    original = trials.history.attempt(1)
    then, now = original.environment.versions, trials.base.environment.versions
    edited = trials.files.changed_from(trials.files.of(original.project))
    candidates = []
    for text in ExistingDependencies(declared, trials.monitor.spec).declared.requirements:
        name, allowed = name_of(text), parse_requirement(text).specifier
        has_a_floor = any(clause.operator in (">=", ">") for clause in allowed)
        if has_a_floor and name in then and now.get(name, then[name]) != then[name] and then[name] in allowed:
            candidates.append(text)
    if not (candidates and any(path.endswith(".py") and not is_test_file(path) for path in edited)):
        return []
    if _runs_with({name_of(text): then[name_of(text)] for text in candidates}, trials):
        return []
    needed = [text for text in candidates if not _runs_with({name_of(text): then[name_of(text)]}, trials)]
    return [_with_the_lowest_floor(text, then[name_of(text)], now[name_of(text)], trials) for text in needed]


def _with_the_lowest_floor(text: str, old: str, new: str, trials: Trials) -> str:
    name = name_of(text)
    earlier = series_below(name, Version(new), trials.environments)
    series = [*reversed(list(takewhile(lambda version: version > Version(old), earlier))), Version(new)]
    first = bisect_left(series[:-1], True, key=lambda version: _runs_with({name: str(version)}, trials))
    lowest = series[first]
    floor = lowest.public if lowest.release[:2] == Version(old).release[:2] else f"{lowest.major}.{lowest.minor}"
    return floored(text, f"{name}>={floor}", old)


def _runs_with(releases: dict[str, str], trials: Trials) -> bool:
    pins = [f"{name}=={version}" for name, version in releases.items()]
    trial = trials.one(", ".join(pins), with_releases(trials.base.environment, pins, trials))
    return trial is not None and trial.passed
