"""The dependency files for a given set of releases: as they came, but for the bounds that must move."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from ..dependencies.existing import ExistingDependencies
from ..dependencies.manifests.declarations import holds
from ..state.attempt import Attempt
from ..state.history import History
from ..state.project import Environment
from ..state.requirements import name_of, names_of, of_changed_packages, parse_requirement
from ..state.spec import Spec
from ..state.upgrade import Upgrade
from ..workspace.files import ProjectFiles
from .planning import raised_to


@dataclass(frozen=True)
class Declaring:
    attempt: Attempt
    """Its code stays as it is."""
    files: ProjectFiles
    history: History
    spec: Spec
    upgrade: Upgrade
    floors: Collection[str] = field(default_factory=list)
    """Bounds that the migrated code needs."""

    @cached_property
    def original(self) -> ExistingDependencies:
        return ExistingDependencies(self.files.of(self.history.attempt(1).project), self.spec)

    def for_releases(self, environment: Environment) -> ProjectFiles:
        """A lock holds a package back by itself, so no bound has to."""
        wanted, start = self._wanted(environment), self._start()
        listed = ExistingDependencies(start, self.spec).declared.requirements
        add = of_changed_packages(wanted, listed)
        remove = sorted(names_of(listed) - names_of(wanted))
        files = ExistingDependencies(start, self.spec).changed(add, remove) if add or remove else start
        then = self.history.attempt(1).environment.versions
        moved = [name for name, version in environment.versions.items() if then.get(name, version) != version]
        return files.of(ExistingDependencies(files.updated(unlocked=moved), self.spec).settled())

    def _wanted(self, environment: Environment) -> list[str]:
        then, now = self.history.attempt(1).environment.versions, environment.versions
        latest = ExistingDependencies(self.files, self.spec).declared.requirements
        theirs = names_of(self.original.declared.requirements)
        held = self._bounded_by(pins=True)
        settled = self._bounded_by(pins=False) | (set() if self.original.lock else held)
        if self._is_edited:
            settled = names_of(latest) - (held if self.original.lock else set())
        wanted = [text for text in latest if name_of(text) in settled or name_of(text) not in theirs | held]
        for text in self.original.declared.requirements:
            name = name_of(text)
            if name in names_of(latest) - settled and not holds(parse_requirement(text).marker, environment.python):
                wanted.append(text)
            elif name in names_of(latest) - settled:
                floor, is_published = self.upgrade.floors.get(name), self.original.is_published(text)
                wanted.append(raised_to(text, then.get(name), now.get(name), floor, is_published) or text)
        floors = {(name_of(text), parse_requirement(text).marker): text for text in self.floors}
        return [floors.get((name_of(text), parse_requirement(text).marker), text) for text in wanted]

    def _bounded_by(self, pins: bool) -> set[str]:
        """The packages whose bounds a pin set, or else a migration."""
        repairs = [step.repair for step in self.history.repairs(self.attempt)[1:] if step.repair]
        return names_of(text for one in repairs if one.is_pin == pins for text in one.result.add_requirements)

    @cached_property
    def _manifests(self) -> list[str]:
        declared = ExistingDependencies(self.files, self.spec).declared
        return [*declared.sources, *declared.also_listed]

    @cached_property
    def _is_edited(self) -> bool:
        """Whether a repair wrote in them directly, as a model may."""
        repairs = [step.repair for step in self.history.repairs(self.attempt)[1:] if step.repair]
        return any(edit.path in self._manifests for repair in repairs for edit in repair.result.edits)

    def _start(self) -> ProjectFiles:
        """A bound that goes back is then spelled as it came."""
        keeps_edits = self._is_edited or self.upgrade.moves_python
        return self.files if keeps_edits else self.files.without(self._manifests)
