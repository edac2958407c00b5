"""What an upgrade came to."""

from packaging.version import Version

from ..diagnosis.shortfalls import shortfalls
from ..judging.ranking import current
from ..state.attempt import Attempt
from ..state.history import History
from ..state.requirements import name_of, parse_requirement
from ..state.run import Delivery, Update
from ..state.spec import Spec
from ..state.upgrade import Upgrade
from ..workspace.files import ProjectFiles


def is_in_vain(best: Attempt, original: Attempt, upgrade: Upgrade) -> bool:
    """Then the project is delivered as it came, since a half-made upgrade is worse than none."""
    is_all_held_back = best.number > 1 and best.environment == original.environment and not upgrade.moves_python
    return not best.passed or is_all_held_back


def holding_bounds(attempt: Attempt, upgrade: Upgrade) -> list[str]:
    """The requirements that keep a package below the release that was tried, whoever added them."""
    bounds = []
    for text in attempt.project.requirements:
        tried, used = upgrade.targets.get(name_of(text)), attempt.environment.versions.get(name_of(text))
        is_for_an_older_python = used == upgrade.floors.get(name_of(text)) and name_of(text) in upgrade.obstacles
        if not (tried and used) or is_for_an_older_python:
            continue
        if Version(used) < Version(tried) and tried not in parse_requirement(text).specifier:
            bounds.append(text)
    return bounds


def reported(delivery: Delivery, files: ProjectFiles, spec: Spec, history: History, upgrade: Upgrade) -> Update:
    """The result's fields that differ from a repair's."""
    attempt, best = history.attempt(delivery.attempt), current(history.attempts, spec.options)
    if delivery.verified:
        return {"pins": holding_bounds(attempt, upgrade)}
    if best.number == 1:
        advice = [] if attempt.rejected else ["It must work before it is upgraded: try `sage fix` first."]
        return {"unmet": [*shortfalls(attempt, files, spec, history), *advice]}
    failed = history.attempt(2) if best.passed else best
    faults = shortfalls(failed, files.of(failed.project), spec, history)
    return {"unmet": [*faults, "Nothing could be moved, so the project is as it came."]}
