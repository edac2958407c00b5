"""What is the same for the dependencies of every project, whoever wrote it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from ..source.imports import imports_in, local_files, own_module_names
from ..state.project import Project
from ..state.requirements import is_requirement, is_suggestible, merged, name_of, names_of, parse_requirement, unpinned
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .locks.reading import Lock
from .manifests import Declared, read_declared
from .packages import is_standard, is_usually_local, is_well_known, known_provider, provider, real_name
from .stated_versions import with_stated_version


@dataclass(frozen=True)
class Dependencies(ABC):
    files: ProjectFiles
    spec: Spec

    @property
    def declared(self) -> Declared:
        return Declared()

    @property
    def lock(self) -> Lock | None:
        return None

    def locked(self, python: str) -> dict[str, str]:
        """The release of each package that its lock still holds on this Python. They are no part of `declared`."""
        wanted = [(name_of(text), parse_requirement(text).specifier) for text in self.declared.requirements]
        locked = {}
        for name, versions in self.lock.versions(python).items() if self.lock else ():
            ranges = [allowed for other, allowed in wanted if other == name]
            fitting = (version for version in versions if all(version in allowed for allowed in ranges))
            if name not in self.files.project.unlocked:
                locked[name] = next(fitting, versions[0])
        return locked

    @property
    def python_path(self) -> list[str]:
        return []

    @abstractmethod
    def files_in_use(self, surely: bool = False) -> list[str]:
        """The Python files that the entry point or the command can reach. `surely` follows no optional import."""

    @abstractmethod
    def to_run(self) -> list[str]:
        """What the program needs, without the tools of its tests."""

    @abstractmethod
    def changed(self, add: list[str], remove: list[str], for_tests: bool = False) -> ProjectFiles:
        """The project with its requirements changed."""

    def test_tools(self) -> list[str]:
        return ["pytest"] if re.search(r"\bpy\.?test\b", self.spec.command) else []

    def settled(self) -> Project:
        """The project, with what to install worked out from its files as they now stand."""
        requirements = self.to_run()
        listed = names_of(requirements)
        tools = [name for name in self.test_tools() if name_of(name) not in listed]
        return self.files.project.model_copy(update={"requirements": [*requirements, *tools]})

    def imported(self) -> list[str]:
        """A file that only an optional import reaches may never load, so only its well-known imports count."""
        absent = [file.path for file in self.spec.plan.files] if self.spec.plan else []
        absent += [f"{name.removesuffix('.py')}.py" for name in self.spec.left_out]
        maybe = imported_distributions(self.files, self.files_in_use(), absent)
        if all(map(is_well_known, maybe)):
            return maybe
        surely = imported_distributions(self.files, self.files_in_use(surely=True), absent)
        return [name for name in maybe if name in surely or is_well_known(name)]

    def inferred(self) -> list[str]:
        project = self.files.project
        names = [name for found in self.imported() for name in self._vouched_for(found)]
        imported = [with_stated_version(name, self.spec.goal) for name in dict.fromkeys(names)]
        imported = merged(imported, list(self.spec.reviewed_requirements), [])
        return merged(imported, [*project.added, *self.declared.requirements], project.dropped)

    def _vouched_for(self, guess: str) -> list[str]:
        """Anyone could register the name of a module, so it is installed only if it is well known or was asked for."""
        if is_well_known(guess):
            return [guess]
        planned = [*(self.spec.plan.requirements if self.spec.plan else []), *read_declared(self.files).requirements]
        offered = [unpinned(text) for text in planned if is_suggestible(text)]
        if same := [text for text in offered if name_of(text) == name_of(guess)]:
            return same[:1]
        # A package's name often adds a word to its module's, as python-slugify does.
        return [text for text in offered if name_of(guess) in name_of(text).removeprefix("py").split("-")]

    def corrected(self, suggestions: list[str]) -> list[str]:
        """A model's suggestions under their real names, without standard or local modules."""
        own = own_module_names(self.files)
        kept = []
        for text in suggestions:
            name = name_of(text)
            module = name.replace("-", "_")
            is_local = module in own and not is_well_known(name)
            if not (is_standard(module) or name == "python" or is_local):
                kept.append(real_name(unpinned(text)) or text)
        return kept


def imported_distributions(files: ProjectFiles, paths: Iterable[str], absent: Iterable[str] = ()) -> list[str]:
    """Never a standard-library module, and never one of the project's own, even one that is misplaced or `absent`."""
    own = own_module_names([*files, *absent])
    needed = set()
    for path in paths:
        for found in imports_in(files.text(path)):
            if found.level or is_standard(found.module) or local_files(files, path, found):
                continue
            known = known_provider(found.module) or known_provider(".".join([found.module, *found.names[:1]]))
            doubtful = found.optional or is_usually_local(found.module) or found.module.partition(".")[0] in own
            if known or not doubtful:
                needed.add(known or provider(found.module))
    return sorted(filter(is_requirement, needed), key=str.lower)
