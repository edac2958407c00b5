"""What the project did as it came, which the upgraded project must do too."""

from collections.abc import Collection

from ..judging.monitor import Monitor
from ..judging.references import stable_behaviour
from ..judging.worlds import World
from ..sandbox.interpreter import minor_of
from ..state.attempt import Attempt
from ..state.diagnosis import Reference
from ..state.project import Environment
from ..workspace.files import ProjectFiles

_MOST_NAMED = 4


def recorded(original: Attempt, files: ProjectFiles, target: Environment, monitor: Monitor) -> Reference:
    """A second run shows which of its output is the same every time, and what its libraries warn of."""
    then = original.environment
    watched = World(files, then, monitor).watched()
    again = watched if watched.passed else monitor.run(files, then, "off")  # a test may be flaky, or mind being watched
    old = {name: version for name, version in then.versions.items() if target.versions.get(name, version) != version}
    if minor_of(then.python) != minor_of(target.python):
        old = {"Python": then.python} | old
    releases = [f"{name} {version}" for name, version in old.items()]
    tests = original.baseline
    reference = Reference(
        attempt=original.number,
        libraries=[name for name in old if name != "Python"],
        releases=releases if len(releases) <= _MOST_NAMED else ["the releases that it came with"],
        environment=then,
        warnings=[warning for warning in watched.observations.warnings if warning.is_advice],
        passing=sorted(tests.having("passed")),
        failing=sorted(tests.having("failed")),
        before_upgrade=True,
    ).model_copy(update=stable_behaviour(original, again, monitor.spec))
    if reference.stdout is None:
        return reference
    lines = [_without_versions(words, old.values()) for words in reference.stdout]
    return reference.model_copy(update={"stdout": lines})


def _without_versions(words: list[str | None], versions: Collection[str]) -> list[str | None]:
    """A line that prints a release's number is bound to change."""
    line = "".join(word or " " for word in words)
    return [None] if any(version in line for version in versions if version.count(".") > 1) else words
