"""A user's project says what it needs in its own files, and a change goes into them."""

import posixpath
import re
import shlex
from collections import ChainMap
from collections.abc import Collection, Iterator
from functools import cached_property

from packaging.utils import canonicalize_name

from ..source.imports import imports_in, local_files, reachable
from ..state.paths import is_test_file, runs_tests
from ..state.requirements import is_requirement, merged, name_of, names_of, parse_requirement
from ..workspace.files import ProjectFiles
from ..workspace.suites import PYTEST_SETTINGS
from .base import Dependencies, imported_distributions
from .distribution import Packaging, is_a_library
from .locks.reading import Lock, read_lock
from .manifests import Declared, add_for_tests, bound_for_tests, edit_declared, listed_in, read_declared
from .manifests.declarations import TEST_GROUPS, Fact
from .manifests.formats import PACKAGE_FILES
from .manifests.requires_dist import split_extra
from .manifests.toml_entries import as_list, at
from .manifests.walk import Walk
from .packages import is_well_known
from .runners import tox_for_tests
from .tools import Usage, is_for_another_job

_TOX_LIST = "requirements.txt"


class ExistingDependencies(Dependencies):
    @cached_property
    def declared(self) -> Declared:
        if not runs_tests(self.spec.command):
            return self._for_the_program
        extras = [*tox_for_tests(self.files).extras, *self.files.project.extras]
        return read_declared(self.files, self.files.project.entry_point or None, with_tests=True, extras=extras)

    @cached_property
    def lock(self) -> Lock | None:
        """A script that lists its own dependencies runs apart from the project around it."""
        return None if self.files.project.entry_point in self.declared.sources else read_lock(self.files)

    @property
    def declares_its_own(self) -> bool:
        """Whether the project lists what it needs to run. A list for its tests alone does not say that."""
        return bool(self._for_the_program.sources)

    @cached_property
    def is_a_library(self) -> bool:
        """A distribution that others install, as against an application."""
        return is_a_library(self.files)

    @property
    def python_path(self) -> list[str]:
        """Installing the project would run its build code, so the folders that it would install go on the path."""
        roots = list(self.declared.local_paths)
        if self.files.is_packaged:
            roots.append(".")
        elif self._starts_a_package_in_src:
            roots.append("src")
        folders = [f"{root}/src".removeprefix("./") for root in roots]
        folders += as_list(at(Packaging.if_valid(self.files).tool, ("hatch", "build", "dev-mode-dirs")))
        roots += [folder for folder in folders if any(path.startswith(f"{folder}/") for path in self.files)]
        has_lib = any(re.fullmatch(r"lib/\w+/__init__\.py", path) for path in self.files.python)
        if has_lib and "setup.py" in self.files and "lib/__init__.py" not in self.files:
            roots.append("lib")  # what src/ is in older projects, whose setup.py may no longer run
        if runs_tests(self.spec.command):
            roots.append(".")
        return list(dict.fromkeys(roots))

    @property
    def _starts_a_package_in_src(self) -> bool:
        """SAGE chose `python -m NAME` for it, which finds nothing from the project's root."""
        entry_point = self.files.project.entry_point
        return self.spec.options.command is None and bool(re.fullmatch(r"src/.+/__main__\.py", entry_point))

    def files_in_use(self, surely: bool = False) -> list[str]:
        files = self.files
        roots = [files.project.entry_point, *files.notebooks]
        for word in shlex.split(self.spec.command):
            module = word.replace(".", "/")
            roots += [word.partition("::")[0], f"{module}.py", f"{module}/__main__.py", f"{module}/__init__.py"]
        if runs_tests(self.spec.command):
            roots += filter(is_test_file, files.python)
        python = set(files.python)
        return reachable(files, (root for root in roots if root in python), surely=surely) or files.python

    def to_run(self) -> list[str]:
        if self.declares_its_own:
            wanted = self.declared.requirements
        else:
            wanted = merged(self.lock.everything if self.lock else [], self.inferred(), [])
        unused = {*self.files.project.dropped, *filter(self._is_unused, self._only_for_tests)}
        return [text for text in wanted if name_of(text) not in unused]

    def test_tools(self) -> list[str]:
        """pytest, what tox installs, the plugins that options need, and well-known packages that only tests import."""
        tools = super().test_tools()
        if not runs_tests(self.spec.command):
            return tools
        used = self._usage.paths
        by_the_code = imported_distributions(self.files, (path for path in used if not is_test_file(path)))
        by_the_tests = imported_distributions(self.files, filter(is_test_file, used))
        guessed = [*tools, *self._usage.plugins(), *(name for name in by_the_tests if name not in by_the_code)]
        listed = [text for text in self._listed_by_tox if not self._is_unused(text)]
        tools = merged(list(dict.fromkeys(filter(is_well_known, guessed))), listed, [])
        return [text for text in tools if name_of(text) not in self.files.project.dropped]

    def is_published(self, requirement: str) -> bool:
        """Whether its bound holds for a library's users, and not just for its developers."""
        return self.is_a_library and parse_requirement(requirement) in map(parse_requirement, self.listed_for_users)

    def extras_in_use(self, installed: Collection[str]) -> list[str]:
        """Those with a package that is not installed, and that the tests or the code under them import."""
        absent = [fact for fact in self._packaged_requirements if name_of(fact.value) not in installed]
        members = tuple(f"{folder}/" for folder in self.declared.local_paths)  # no import is followed into one
        paths = [*self._usage.paths, *(path for path in self.files.python if path.startswith(members))]
        usage = Usage(self.files, paths, self.spec.command)
        return sorted({fact.group for fact in absent if fact.group and usage.imports(fact.value)})

    @property
    def all_listed(self) -> list[str]:
        """For the program, its tests or any extra."""
        in_any_group = (fact.value for fact in self._packaged_requirements)
        return list(filter(is_requirement, dict.fromkeys([*self.vouched_for, *in_any_group])))

    @property
    def listed_for_users(self) -> list[str]:
        """Without what only its tests and its developers get."""
        if not self.declares_its_own:
            return self.all_listed
        facts = (fact for fact in self._packaged_requirements if fact.place[:1] != ("dependency-groups",))
        in_extras = (
            fact.value for fact in facts if fact.group not in (*TEST_GROUPS, "dev") and "group" not in fact.place
        )
        return list(filter(is_requirement, [*self._for_the_program.requirements, *in_extras]))

    @property
    def _packaged_requirements(self) -> list[Fact]:
        walk = Walk(self.files)
        manifests = [walk.open(path).manifest for path in walk.package_files(self.declared.local_paths)]
        members = {manifest.name for manifest in manifests}
        facts = (fact for manifest in manifests for fact in manifest.facts)
        return [fact for fact in facts if fact.kind == "requirement" and name_of(fact.value) not in members]

    def dispensable(self, also_in_main_list: bool) -> list[str]:
        """What only its developers install, and nothing is seen to need. A linter may be in a program's own list."""
        own = read_declared({name: self.files[name] for name in PACKAGE_FILES if name in self.files})
        # Beside a package's own complete list, a requirements file is its author's environment.
        is_complete = own.sources and not own.notes and not self.files.project.entry_point
        needed = names_of((own if is_complete else self._for_the_program).requirements)
        if also_in_main_list:
            needed = {name for name in needed if not is_for_another_job(name)}
        spare = [text for text in self.settled().requirements if name_of(text) not in needed]
        return [text for text in spare if not self._usage.needs(text) or self._usage.copes_without(text)]

    @cached_property
    def _for_the_program(self) -> Declared:
        return read_declared(self.files, self.files.project.entry_point or None)

    @cached_property
    def _usage(self) -> Usage:
        return Usage(self.files, self.files_in_use(), self.spec.command)

    @cached_property
    def _listed_by_tox(self) -> list[str]:
        """Read as a requirements file, of which any line that SAGE cannot install is passed over."""
        deps, locks = tox_for_tests(self.files).deps, self.lock.paths if self.lock else []
        lines = [line for line in deps if posixpath.normpath(line.removeprefix("-r").strip()) not in locks]
        if not lines or not runs_tests(self.spec.command):
            return []
        listing = {_TOX_LIST: "\n".join(lines).encode()}
        return listed_in(ChainMap(listing, self.files), _TOX_LIST)  # type: ignore[arg-type]

    @cached_property
    def _only_for_tests(self) -> set[str]:
        return names_of(self.declared.requirements) - names_of(self._for_the_program.requirements)

    def _is_unused(self, tool: str) -> bool:
        """nose does not start on today's Python. Tests that import it get a fork that does."""
        if name_of(tool).partition("-")[0] == "nose":
            return name_of(tool) == "nose" or not self._usage.needs(tool)
        return is_for_another_job(tool) and not self._usage.needs(tool)

    def changed(self, add: list[str], remove: list[str], for_tests: bool = False) -> ProjectFiles:
        """`for_tests` changes only the tests' own requirements, even where the main list names the same package."""
        if for_tests:
            dropped = set(self.files.project.dropped) - names_of(add)
            return self.files.with_text(bound_for_tests(self.files, add, remove)).updated(dropped=sorted(dropped))
        listed = names_of(self.declared.requirements)
        program = ExistingDependencies(self.files, self.spec.program_only())
        if (listed - names_of(program.declared.requirements)) & set(map(canonicalize_name, add)):
            return program.changed(add, remove)  # the program needs what only its tests list
        tools = names_of(self.test_tools()) - listed
        new_tools = [text for text in add if name_of(text) in tools]
        add = [text for text in add if text not in new_tools]
        texts = {}
        if not self.declares_its_own:  # a new file, which must also list what was installed from the imports
            wanted = merged(self.files.project.requirements, add, remove)
            if remove or names_of(add) - listed:
                new = [text for text in wanted if name_of(text) not in listed | tools]
                texts = edit_declared(self.files, Declared(), new, [])
            add = [text for text in add if name_of(text) in listed]
        files = self.files.with_text(
            texts | edit_declared(self.files, self.declared, add, remove, self.spec.facts.python)
        )
        dropped = set(files.project.dropped) - names_of([*add, *new_tools])
        files = files.with_text(add_for_tests(files, new_tools))
        return files.updated(dropped=sorted(dropped), requires_dist=self._expected_of_the_backend(add, remove))

    def _expected_of_the_backend(self, add: list[str], remove: list[str]) -> list[str] | None:
        """It stands until the next attempt's build says what the edit really did."""
        lines = self.files.project.requires_dist
        if lines is None:
            return None
        main = [line for line in lines if not split_extra(line)[0]]
        added = [text for text in add if name_of(text) not in self._only_for_tests] if main else []
        gone = names_of([*add, *remove])
        return [
            *merged(main, added, remove),
            *(line for line in lines if line not in main and name_of(line) not in gone),
        ]

    @property
    def vouched_for(self) -> list[str]:
        """Every requirement that the project itself names."""
        return [*self.declared.requirements, *self._listed_by_tox]

    def undeclared(self) -> Iterator[str]:
        listed = names_of([*self.vouched_for, *(self.lock.everything if self.lock else []), "pytest"])
        unlisted = [text for text in self.settled().requirements if name_of(text) not in listed]
        is_computed = not self.declares_its_own and b"install_requires" in self.files.get("setup.py", b"")
        if unlisted and not is_computed:
            user = "The tests also use" if self.declares_its_own else "It uses"
            yield f"{user} {', '.join(unlisted)}, which SAGE installed though no dependency file lists it."

    def assumptions(self) -> Iterator[str]:
        """Where SAGE runs the project more kindly than the user's own shell will."""
        if re.match(r"py\.?test\b", self.spec.command) and not self._pytest_finds_the_root():
            yield "SAGE put the project's folder on the path; outside SAGE, run the tests with `python -m pytest`."
        if self._starts_a_package_in_src and not self.files.is_packaged:
            yield "SAGE put src/ on the path; outside SAGE, run it with PYTHONPATH=src."
        elif self.files.is_packaged and self._script_imports_from_src():
            yield "SAGE ran it as if installed, with src/ on the path; outside SAGE, first run `pip install -e .`."

    def _script_imports_from_src(self) -> bool:
        files, script = self.files, self.files.project.entry_point
        if script not in files or script.startswith("src/") or "sys.path" in files.text(script):
            return False
        imports = [found for found in imports_in(files.text(script)) if found.module.partition(".")[0] != "src"]
        return any(path.startswith("src/") for found in imports for path in local_files(files, script, found))

    def uses(self, tool: str) -> bool:
        return self._usage.needs(tool)

    def not_as_in_tox(self) -> Iterator[str]:
        if self.spec.options.command is not None or self.files.project.entry_point:
            return
        commands = map(" ".join, tox_for_tests(self.files).commands)
        if any(re.search(r" -W ?error", command) for command in commands):
            yield "tox turns warnings into errors, and SAGE did not; to do so, give --command with -W error."

    def _pytest_finds_the_root(self) -> bool:
        at_the_top = (path for path in self.files.python if re.fullmatch(r"[^/]+(/__init__\.py)?", path))
        if self.files.is_packaged or any(map(is_test_file, at_the_top)):
            return True
        settings = [path for path in self.files if path in PYTEST_SETTINGS or path.endswith("/conftest.py")]
        return any("pythonpath" in text or "sys.path" in text for text in map(self.files.text, settings))
