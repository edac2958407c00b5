"""Going back to when a project worked: first for the evidence, and as the last resort for a pin."""

import datetime
import re
from collections.abc import Iterator

from packaging.version import Version

from ..dependencies.packages import BACKPORTS, is_standard, provider
from ..judging.monitor import Monitor
from ..judging.ranking import rank
from ..judging.references import stable_behaviour
from ..judging.suspects import looks_like_drift, module_of
from ..sandbox.interpreter import minor_of
from ..source.imports import imports_in, local_files
from ..state.attempt import Attempt, Repair
from ..state.diagnosis import Failure, Reference
from ..state.execution import LibraryWarning
from ..state.history import History
from ..state.project import Environment
from ..state.requirements import name_of, names_of
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .date_search import DateSearch
from .pin_search import PinSearch
from .series import selecting
from .stepping import Stepping, likeliest_libraries
from .trials import Clock, Trials, fails_in_a_librarys_import

MAX_SEARCHES = 3
_SHARE_FOR_TWO_PINS = 0.85
"""Of the time, which is still left where trial runs are quick."""
_MOST_WARNINGS = 300
_OWN_FAULTS = ("NameError", "UnboundLocalError", "ZeroDivisionError", "FileNotFoundError", "EOFError")


def search_older_releases(
    attempt: Attempt, failure: Failure, files: ProjectFiles, history: History, monitor: Monitor
) -> Reference | None:
    """Half of the time that is left stays for finding a pin."""
    spec = monitor.spec
    if not _is_worth_searching(attempt, failure, spec, history):
        return None
    trials = Trials(attempt, files, monitor, history, Clock(time_left(spec, history) / 2))
    libraries, by_date = likeliest_libraries(attempt, trials), DateSearch(trials)
    is_own = not libraries and _is_plainly_its_own(attempt, failure, files)
    if not (spec.job.from_scratch or spec.job.changes_behaviour or is_own):
        is_drift = looks_like_drift(attempt) or fails_in_a_librarys_import(attempt)
        if day := by_date.last_good(is_drift):
            good = _nearest(by_date.tried[day], trials)
            releases = _differences(good.environment, attempt.environment, libraries, day)
            found = Reference(
                attempt=attempt.number, libraries=libraries, releases=releases, on_the_way=by_date.on_the_way_to(day)
            )
            return _completed(found, good, trials)
        if trials.made and not is_drift:
            return Reference(attempt=attempt.number, libraries=libraries, seconds=trials.clock.spent)
    if not libraries and not trials.made:
        return None
    stepping = Stepping(trials)
    furthest = stepping.run(attempt)
    return _completed(_with_bounds(list(stepping.bounds), furthest, trials), furthest, trials)


def search_for_a_pin(best: Attempt, files: ProjectFiles, history: History, monitor: Monitor) -> Reference | None:
    """On the code with all its repairs. If older releases cannot run that, on the code before some of them."""
    good = next((found for found in reversed(history.references_for(best)) if found.environment), None)
    if good is None or good.environment is None or not monitor.spec.policy.searches_older_releases:
        return None
    bases = _bases(best, good.attempt, history)
    searched = {found.for_a_pin or found.attempt for found in history.references if found.for_a_pin or found.bounds}
    if not bases or bases[0].number in searched:
        return None
    clock = Clock(time_left(monitor.spec, history))
    is_the_first = not any(found.for_a_pin for found in history.references)
    if good.on_the_way and is_the_first and clock.seconds > monitor.spec.options.search_seconds * _SHARE_FOR_TWO_PINS:
        # A pin for this failure alone lets rules reach the next, which the full one would hide.
        search = PinSearch(Trials(bases[0], files.of(bases[0].project), monitor, history, clock), good.on_the_way)
        holds, furthest = search.first_try()
        if holds:
            return _as_a_pin(*search.loosened(holds, furthest), search.trials, bases[0])
    tries = []
    for base in bases:
        trials = Trials(base, files.of(base.project), monitor, history, clock)
        search = PinSearch(trials, good.environment, len(good.passing))
        holds, furthest = search.first_try()
        tries.append((search, holds, furthest))
        if search.suffices(furthest):
            break
    search, holds, furthest = max(tries, key=lambda tried: rank(tried[2])._replace(reach=0))
    return _as_a_pin(*search.refined(holds, furthest), search.trials, bases[0])


def _as_a_pin(furthest: Attempt, held: list[str], trials: Trials, wanted_for: Attempt) -> Reference:
    update = {"for_a_pin": wanted_for.number, "seconds": trials.clock.spent, "passed": furthest.passed}
    return _with_bounds(held, furthest, trials).model_copy(update=update)


def _bases(best: Attempt, first: int, history: History) -> list[Attempt]:
    """The latest that was a gain, and then ever further back, as far as the reference's code or the last pin."""
    first = max([first, *(step.number for step in history.lineage(best) if step.repair and step.repair.is_pin)])
    lineage = [step for step in history.lineage(best) if step.number >= first and not step.rejected]
    ties = [place for place, step in enumerate(lineage) if rank(step) == rank(best)]
    if not ties:
        return []
    # A sure repair that only ties may have uncovered another fault.
    last = max([ties[0], *(place for place in ties if _is_sure(lineage[place].repair))])
    places = dict.fromkeys(max(last - back, 0) for back in (0, 1, 3, last))
    return [lineage[place] for place in places if not (lineage[place].passed or lineage[place].environment.error)]


def time_left(spec: Spec, history: History) -> float:
    return spec.options.search_seconds - sum(reference.seconds for reference in history.references)


def _is_sure(repair: Repair | None) -> bool:
    return repair is not None and repair.origin in ("rule", "lesson") and not repair.guess


def _is_worth_searching(attempt: Attempt, failure: Failure, spec: Spec, history: History) -> bool:
    searches = [reference for reference in history.references if not reference.for_a_pin]
    if not spec.policy.searches_older_releases or len(searches) >= MAX_SEARCHES or attempt.confirmation:
        return False
    if attempt.live and spec.options.use_model:
        return False  # each trial would call the live service, and the model needs none
    if failure.kind not in ("import", "exception", "tests", "unmet") or _lacks_a_package(attempt):
        return False
    if any(check.criterion.kind == "test" for check in attempt.unmet) or attempt.lost or attempt.rejected:
        return False  # a probe runs no acceptance tests, so any release would seem to pass
    if any(check.criterion.kind in ("names", "own files", "setup", "installed", "example") for check in attempt.unmet):
        return False  # nor does it look for these
    # A draft never worked under any release, so only what reads as a changed API is worth the wait.
    if spec.job.from_scratch and not looks_like_drift(attempt):
        return False
    failing = attempt.tests.having("failed") if attempt.tests else set()
    for reference in history.references_for(attempt):
        searched = history.diagnosis(reference.attempt)
        same_packages = history.attempt(reference.attempt).environment == attempt.environment
        if reference.passed or (same_packages and searched and searched.failure.signature == failure.signature):
            return False
        is_still_ahead = len(reference.passing) > (attempt.tests.passed if attempt.tests else 0)
        if is_still_ahead or (reference.passing and not failing.isdisjoint([*reference.passing, *reference.failing])):
            return False
    return True


def _is_plainly_its_own(attempt: Attempt, failure: Failure, files: ProjectFiles) -> bool:
    """By its kind, or because the project has no package and the failing file imports only the project."""
    crash = attempt.crash
    if crash is None or crash.exception in _OWN_FAULTS:
        return True
    has_packages = names_of(attempt.project.requirements) - {"pytest"}
    if has_packages or looks_like_drift(attempt) or not (failure.frames and crash.frames[-1].own):
        return False
    if crash.exception == "AssertionError" or failure.kind not in ("exception", "tests"):  # the cause lies earlier
        return False
    path = failure.frames[-1].path
    return all(local_files(files, path, found) for found in imports_in(files.text(path)))


def _lacks_a_package(attempt: Attempt) -> bool:
    crash = attempt.crash
    missing = re.search(r"No module named '(\w+)'", " ".join([crash.message, *crash.causes])) if crash else None
    if missing is None or (is_standard(missing[1]) and missing[1] not in BACKPORTS):
        return False
    return name_of(provider(missing[1]) or "none") not in attempt.environment.versions


def _nearest(good: Attempt, trials: Trials) -> Attempt:
    """Output is compared with that of the smallest step back, since other libraries print differently with time."""
    if good.tests or not good.passed:
        return good
    search, own = PinSearch(trials, good.environment), trials.environments
    older_python = own.on(good.environment.python).resolve(good.project.requirements, trials.constraints)
    nearer = {
        "only the libraries at fault": search.environment(search.suspects()),
        f"only Python {minor_of(good.environment.python)}": older_python,
    }
    return next((trial for trial in trials.each(nearer) if trial and trial.passed), good)


def _differences(then: Environment, now: Environment, suspects: list[str], day: datetime.date) -> list[str]:
    older = {name: version for name, version in then.versions.items() if now.versions.get(name, version) != version}
    named = [f"{name} {older[name]}" for name in suspects if name in older]
    if len(older) > len(named):
        named.append(f"the {'other ' if named else ''}packages of {day}")
    if minor_of(then.python) != minor_of(now.python):
        named.append(f"Python {minor_of(then.python)}")
    return named or [f"the packages of {day}"]


def _with_bounds(held: list[str], furthest: Attempt, trials: Trials) -> Reference:
    """A listed library that the others drag back gets a bound too.

    Plain uv would keep that one new, and take a release of the others so old that it sets no bounds.
    """
    now, then = trials.base.environment.versions, furthest.environment.versions
    listed = sorted(names_of(trials.base.project.requirements) & now.keys() & then.keys())
    dragged = [name for name in listed if name not in held and Version(then[name]) < Version(now[name])]
    bounded = {name: Version(then[name]) for name in (*held, *dragged) if name in then}
    bounds = [selecting(trials.bound(name, version), version, trials.environments) for name, version in bounded.items()]
    return Reference(
        attempt=trials.base.number,
        libraries=likeliest_libraries(trials.base, trials),
        bounds=bounds,
        releases=[f"{name} {then[name]}" for name in bounded],
    )


def _completed(reference: Reference, furthest: Attempt, trials: Trials) -> Reference:
    update: dict[str, object] = {}
    if furthest is not trials.base:
        update = {"environment": furthest.environment, "warnings": _warnings([furthest, *trials.made], trials.files)}
        if furthest.tests:
            update["passing"] = sorted(furthest.tests.having("passed"))
            update["failing"] = sorted(furthest.tests.having("failed"))
        if furthest.passed and not (furthest.tests and not trials.monitor.spec.adds_tests):
            again = trials.monitor.run(trials.files, furthest.environment, "all warnings")
            update |= stable_behaviour(furthest, again, trials.monitor.spec)
        else:
            update["passed"] = furthest.passed
    return reference.model_copy(update=update | {"seconds": trials.clock.spent})


def _warnings(trials: list[Attempt], files: ProjectFiles) -> list[LibraryWarning]:
    """Of every trial, since each release warns of what the next one removes."""

    def is_the_projects_own(warning: LibraryWarning) -> bool:
        place = warning.frame
        return not warning.module and place is not None and "warn(" in files.line(place.path, place.line)

    warnings = dict.fromkeys(warning for trial in trials for warning in (*trial.observations.warnings, *_raised(trial)))
    return [warning for warning in warnings if warning.is_advice and not is_the_projects_own(warning)][:_MOST_WARNINGS]


def _raised(trial: Attempt) -> Iterator[LibraryWarning]:
    """A suite may turn warnings into errors."""
    for crash in (cause.crash for cause in trial.causes):
        if crash and crash.exception.endswith("Warning"):
            module = module_of(crash.frames[-1]) if crash.frames else ""
            category = crash.exception.rpartition(".")[2]
            yield LibraryWarning(category=category, message=crash.message, module=module, frame=crash.place)
