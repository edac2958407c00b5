"""What cannot be moved stays: the fewest packages, each at the newest release that works."""

from packaging.version import Version

from ..dependencies.bounds import capped, floored, opened
from ..dependencies.existing import ExistingDependencies
from ..diagnosis.older_releases import time_left
from ..diagnosis.pin_search import PinSearch
from ..diagnosis.series import selecting, with_floor
from ..diagnosis.trials import Clock, Trials
from ..judging.monitor import Monitor
from ..judging.ranking import rank
from ..state.attempt import Attempt
from ..state.diagnosis import Reference
from ..state.history import History
from ..state.requirements import name_of, names_of, of_changed_packages, parse_requirement
from ..state.upgrade import Upgrade
from ..workspace.files import ProjectFiles
from .planning import raised_to


def held_back(
    best: Attempt, files: ProjectFiles, history: History, monitor: Monitor, upgrade: Upgrade
) -> Reference | None:
    """On the code with all its migrations or, where older releases cannot run that, with fewer and fewer."""
    if not monitor.spec.policy.searches_older_releases:
        return None
    lineage = history.lineage(best)[1:]
    # A step that only ties with the one before it has added nothing.
    gains = [step for number, step in enumerate(lineage) if number == 0 or rank(step) > rank(lineage[number - 1])]
    for base in reversed(gains):
        earlier = [reference for reference in history.references if reference.attempt == base.number]
        if any(reference.passed and reference.bounds for reference in earlier) and not _was_pinned(base, history):
            return None
        if not (earlier or base.passed or base.environment.error):
            return _search(base, files, history, monitor, upgrade, is_best=base is gains[-1])
    return None


def _was_pinned(base: Attempt, history: History) -> bool:
    repairs = (tried.repair for tried in history.tries())
    return any(repair and repair.is_pin and repair.base == base.number for repair in repairs)


def _search(
    base: Attempt, files: ProjectFiles, history: History, monitor: Monitor, upgrade: Upgrade, is_best: bool
) -> Reference:
    original = history.attempt(1)
    then = original.environment.versions
    project = base.project.model_copy(update={"requirements": _between(original, base)})
    start = base.model_copy(update={"project": project})
    trials = Trials(start, files.of(project), monitor, history, Clock(time_left(monitor.spec, history)))
    search = PinSearch(trials, original.environment)
    holds, furthest = search.first_try()
    if not furthest.passed and base.repair and base.repair.base == 1:  # the code is the original's, which did pass
        search = PinSearch(trials, original.environment, is_exact=True)
        holds, furthest = search.first_try()
    if not (is_best or furthest.passed):
        return Reference(attempt=base.number, libraries=[], seconds=trials.clock.spent)
    furthest, names = search.refined(holds, furthest)
    bounds = _bounds({name: Version(furthest.environment.versions[name]) for name in names}, trials)
    # A crash hides whatever comes after it, which may yet be migrated.
    at_fault = [bound for bound in bounds if name_of(bound) in search.suspects()]
    if is_best and at_fault and at_fault != bounds:
        trial = trials.one(", ".join(at_fault), trials.bounded(at_fault))
        if trial and trials.is_further(trial, start):
            furthest, bounds = trial, at_fault
    warnings = dict.fromkeys(warning for trial in trials.made for warning in trial.observations.warnings)
    advice = [warning for warning in warnings if warning.is_advice]
    found = Reference(attempt=base.number, libraries=[], warnings=advice, seconds=trials.clock.spent)
    held = {name_of(bound): furthest.environment.versions[name_of(bound)] for bound in bounds}
    if not held or any(Version(version) < Version(then.get(name, "0")) for name, version in held.items()):
        return found
    theirs = ExistingDependencies(files.of(original.project), monitor.spec)
    update = {
        "libraries": list(held),
        "bounds": _in_its_style(bounds, theirs, original, base, furthest, upgrade),
        "releases": [f"{name} {version}" for name, version in held.items()],
        "environment": furthest.environment,
        "passed": furthest.passed,
    }
    return found.model_copy(update=update)


def _bounds(releases: dict[str, Version], trials: Trials) -> list[str]:
    """With floors only if the resolver would otherwise go further back."""
    loose = [selecting(trials.bound(name, version), version, trials.environments) for name, version in releases.items()]
    tight = [with_floor(bound, releases[name_of(bound)]) for bound in loose]
    return loose if trials.bounded(loose) == trials.bounded(tight) else tight


def _between(original: Attempt, base: Attempt) -> list[str]:
    """Requirements that let each package be anywhere from its old release to its new one, and nowhere else."""
    then, now = original.environment.versions, base.environment.versions
    listed = names_of(base.project.requirements)
    unmoved = [name for name in now if name not in listed and then.get(name) == now[name]]
    between = []
    for text in (*base.project.requirements, *unmoved):
        old, new = then.get(name_of(text)), now.get(name_of(text))
        between.append(opened(text, min(old, new, key=Version), new) if old and new else text)
    return between


def _in_its_style(
    bounds: list[str], theirs: ExistingDependencies, original: Attempt, base: Attempt, trial: Attempt, upgrade: Upgrade
) -> list[str]:
    """Also for a package that had to go back with one that is held."""
    then, now, works = (attempt.environment.versions for attempt in (original, base, trial))
    ceilings = {name_of(bound): bound for bound in bounds}
    styled = []
    for text in theirs.declared.requirements:
        name = name_of(text)
        is_in_use = name in then and parse_requirement(text).specifier.contains(then[name], prereleases=True)
        if is_in_use and name in works and works[name] != now.get(name):
            new = raised_to(text, then[name], works[name], upgrade.floors.get(name), theirs.is_published(text)) or text
            styled.append(capped(new, ceilings[name]) if name in ceilings else new)
    styled += [capped(name, bound) for name, bound in ceilings.items() if name not in names_of(styled)]
    styled = [floored(text, ceilings.get(name_of(text), text), then.get(name_of(text), "0")) for text in styled]
    # A program that fails at once is run without the tools of its tests, which then only seem to have moved.
    return of_changed_packages(styled, base.project.requirements)
