"""The environment of a trial in which a few packages are at other releases."""

from collections.abc import Sequence

from ..dependencies.bounds import opened
from ..dependencies.locks.least_change import resolve_with_least_change
from ..diagnosis.trials import Trials
from ..state.project import Environment
from ..state.requirements import name_of, names_of


def with_releases(environment: Environment, pins: Sequence[str], trials: Trials) -> Environment:
    """These pins hold whatever the project's bounds say, and the other packages change as little as they can."""
    requirements, swapped = [opened(text, None) for text in trials.base.project.requirements], names_of(pins)
    others = [pin for pin in environment.pins if name_of(pin) not in swapped]
    return resolve_with_least_change(others, requirements, [*trials.constraints, *pins], trials.environments)
