"""Follows dependency files to the files, folders and sources that they name."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatch
from functools import cached_property

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ...source.imports import imports_in
from ...state.paths import is_test_file
from ...state.requirements import name_of, names_of
from ...state.sources import Source, Sourcing, masked
from ...state.text import decode, visible
from ..packages import is_well_known, known_provider, provider
from .declarations import CONDA, Fact, Manifest, parse, quoted
from .formats import PACKAGE_FILES, REQUIREMENTS, Opened, open_manifest
from .locations import ARCHIVES, Located, local_form, parse_located
from .pyproject_toml import with_uv_source
from .requires_dist import as_built
from .toml_entries import at, load

_MAX_DEPTH = 40
_LIKE_A_LIST = r".*(?:req|dep|install).*\.(?:txt|in|pip)"


class Walk:
    """Gathers what the files say into `found`, under the names of `Declared`'s fields or else of their kinds."""

    def __init__(self, files: Mapping[str, bytes], requires_dist: list[str] | None = None) -> None:
        self.files = files
        self._requires_dist = requires_dist
        self.paths = {path.lower(): path for path in sorted(files)} | {path: path for path in files}
        self.packaging = self.existing("", PACKAGE_FILES)
        """The package files at the top of the project."""
        self.found: defaultdict[str, list[str]] = defaultdict(list)
        self.constraint_files: list[str] = []
        self.local_names: set[str] = set()
        self._sources: list[Source] = []
        self._hashes: dict[str, list[str]] = {}
        self._opened: dict[str, Opened] = {}
        self._visited: set[tuple[str, str, bool]] = set()
        self._trail: list[str] = []

    def open(self, path: str) -> Opened:
        if path not in self._opened:
            opened = open_manifest(path, self.files[path])
            manifest = opened.manifest
            if self._is_the_only_metadata(path, manifest):
                manifest = replace(manifest, declares=True)
            if self._requires_dist is not None and path in self.packaging:
                manifest = as_built(manifest, self._requires_dist if path == self.packaging[-1] else None)
            self._opened[path] = opened._replace(manifest=manifest)
        return self._opened[path]

    def _holders_of_the_built_list(self) -> list[str]:
        """Where the text of the backend's requirements stands: the package's own files, and lists that they read."""
        written, packaging = Walk(self.files), self.packaging
        required = names_of(fact.value for fact in self.facts(packaging[-1]) if fact.kind == "requirement")
        text = b"".join(self.files[path] for path in packaging).decode(errors="replace")

        def names_in(path: str) -> set[str]:
            return names_of(fact.value for fact in written.facts(path) if fact.kind in ("requirement", "mention"))

        def is_named(path: str) -> bool:
            return posixpath.basename(path) in text

        holders = [path for path in packaging if names_in(path) & required]
        missing = required.difference(*map(names_in, holders))
        lists = [path for path in self.matching(_LIKE_A_LIST) if missing and ".egg-info/" not in path]
        for path in sorted(lists, key=lambda path: (not is_named(path), len(names_in(path) ^ missing))):
            if names_in(path) & missing and (is_named(path) or names_in(path) <= required):
                holders.append(path)
                missing -= names_in(path)
        written.first_of(packaging)
        return holders or written.found["sources"][:1] or packaging[-1:]

    def _is_the_only_metadata(self, path: str, manifest: Manifest) -> bool:
        """A setup.cfg with no setup.py has the package's list, even if it lists nothing."""
        if posixpath.basename(path) != "setup.cfg" or self.existing(posixpath.dirname(path), ["setup.py"]):
            return False
        return bool(manifest.name) and not any(fact.kind == "include" and not fact.group for fact in manifest.facts)

    def find(self, path: str) -> str | None:
        """In any case, as on Windows and macOS."""
        return self.paths.get(path) or self.paths.get(path.lower())

    def existing(self, folder: str, names: Iterable[str]) -> list[str]:
        return [path for name in names if (path := self.find(posixpath.join(folder, name)))]

    def package_files(self, members: Iterable[str]) -> list[str]:
        """The project's own, and those of the folders that it installs."""
        folders = dict.fromkeys(["", *(folder for folder in members if folder != ".")])
        return [path for folder in folders for path in self.existing(folder, PACKAGE_FILES)]

    def matching(self, pattern: str) -> list[str]:
        matches = re.compile(pattern).fullmatch
        return sorted({path for key, path in self.paths.items() if matches(key)})

    def facts(self, path: str, group: str = "") -> list[Fact]:
        return [fact for fact in self.open(path).manifest.facts if canonicalize_name(fact.group) == group]

    def names(self) -> set[str]:
        return names_of(self.found["requirements"])

    def imported(self, paths: Iterable[str]) -> set[str]:
        """The packages that would provide what these files import."""
        names: set[str] = set()
        for path in paths:
            source = decode(self.files[path], path) if path.endswith(".py") and path in self.files else ""
            for found in imports_in(source):
                if found.module and not found.level:
                    known = known_provider(".".join([found.module, *found.names[:1]]))
                    names.add(canonicalize_name(known or provider(found.module)))
        return names

    def has_visited(self, path: str) -> bool:
        return (path, "", False) in self._visited

    def visit(self, path: str, group: str = "", constraining: bool = False) -> None:
        group = canonicalize_name(group)
        if (path, group, constraining) in self._visited:
            return
        self._visited.add((path, group, constraining))
        facts = self._without_unused_conda(path, self.facts(path, group))
        if constraining:
            self.constraint_files.append(path)
        elif self._requires_dist is not None and not group and [path] == self.packaging[-1:]:
            self.found["sources"] += self._holders_of_the_built_list()
        elif any(fact.kind != "include" for fact in facts) if group else self.open(path).manifest.declares:
            self.found["sources"].append(path)
        self._trail.append(path)
        for fact in facts:
            if fact.kind != "mention":
                self._take(path, fact, constraining)
        self._trail.pop()
        if not group:
            self.take_settings(path)

    def first_of(self, paths: list[str]) -> None:
        """The first file that lists something. An empty list counts only if no file does."""
        for path in paths:
            kinds = {fact.kind for fact in self.facts(path)} - {"python", "note", "mention", "whereabouts"}
            if "include" in kinds or (kinds and self.open(path).manifest.declares):
                self.visit(path)
                return
        declaring = [path for path in paths if self.open(path).manifest.declares]
        for path in declaring[:1] + [path for path in paths if path not in declaring]:
            self.visit(path)

    def install_tested_members(self) -> None:
        """A workspace's root need not depend on the members that its tests import, as `--all-packages` adds them."""
        patterns = at(self._root, ("tool", "uv", "workspace", "members"))
        if not isinstance(patterns, list):
            return
        tests = (decode(self.files[path]) for path in self.files if path.endswith(".py") and is_test_file(path))
        modules = {one.module.partition(".")[0] for test in tests for one in imports_in(test)}
        for folder in map(posixpath.dirname, self.matching(r".+/pyproject\.toml")):
            packages = (f"{folder}/{source}{module}/__init__.py" for source in ("", "src/") for module in modules)
            if any(fnmatch(folder, str(pattern)) for pattern in patterns) and any(map(self.find, packages)):
                self._install(folder, [])

    def skim(self, path: str, is_wanted: Callable[[str], bool]) -> None:
        """Read a developer's list for where packages come from, and for the wanted ones that nothing else lists."""
        if self.has_visited(path):
            return
        self._visited.add((path, "", False))
        self.found["also_listed"].append(path)
        listed = self.names()
        for fact in self.facts(path):
            located = parse_located(fact.value) if fact.kind == "located" else None
            name = name_of(fact.value) if fact.kind == "requirement" else located and canonicalize_name(located.name)
            if name and is_wanted(name) and name not in listed:
                self.found["sources"].append(path)
                self._take(path, fact, constraining=False)
            elif located:
                self._located(path, fact, located, required=self._package_folder(path, located) is not None)
            elif fact.kind in ("source", "no-index"):
                self._take(path, fact, constraining=False)
            elif fact.kind == "include" and (found := self.find(_inside(posixpath.dirname(path), fact.value) or "")):
                self.skim(found, is_wanted)

    def take_settings(self, path: str) -> None:
        """What holds whichever group is installed. uv reads constraints and overrides only at the top."""
        manifest = self.open(path).manifest
        for fact in manifest.settings:
            if fact.kind not in ("constraint", "override", "exclude") or not self._is_member(path):
                self._take(path, fact, constraining=False)
        for fact in manifest.facts:
            if fact.kind == "located" and fact.group:
                self._located(path, fact, parse_located(fact.value), required=False)

    def sourcing(self) -> Sourcing:
        """Takes its lists out of `found`."""
        own = {self.open(path).manifest.name for path in self.packaging}
        sources = list(self._sources)
        links = [source for source in sources if source.kind == "links" and not source.package]
        if self.found.pop("no-index", []) and links:
            unplaced = self.names() - self.local_names - {source.package for source in sources}
            sources += [self._holder(name, links).model_copy(update={"package": name}) for name in sorted(unplaced)]
        excluded = names_of(self.found.pop("exclude", [])) | (self.local_names - own - {""})
        return Sourcing(
            sources=[source for source in dict.fromkeys(sources) if not source.package or source.package not in own],
            overrides=list(dict.fromkeys(self.found.pop("override", []))),
            excluded=sorted(excluded),
            hashes=self._hashes,
            variable_bounds=list(dict.fromkeys(self.found.pop("variable-bound", []))),
        )

    def _holder(self, name: str, links: list[Source]) -> Source:
        return next((source for source in links if name in self._archives_in(source.location)), links[0])

    def _archives_in(self, folder: str) -> set[str]:
        """The packages that have an archive in a folder of the project."""
        paths = [path for path in self.files if posixpath.dirname(path) == folder.removeprefix(".").removeprefix("/")]
        return {canonicalize_name(parse_located(f"./{path}").name) for path in paths if path.endswith(ARCHIVES)}

    def _is_member(self, path: str) -> bool:
        return path.endswith("/pyproject.toml") and posixpath.dirname(path) in self.found["local_paths"]

    def _without_unused_conda(self, path: str, facts: list[Fact]) -> list[Fact]:
        """A conda package's name may be a stranger's on a Python index, so only a well-known, imported one counts."""
        conda = [fact for fact in facts if fact.place[:1] == (CONDA,)]
        if not conda:
            return facts
        imported = self.imported(self.files)
        unused = [fact for fact in conda if not (name_of(fact.value) in imported and is_well_known(fact.value))]
        if unused:
            names = ", ".join(name_of(fact.value) for fact in unused[:8]) + (" and more" if unused[8:] else "")
            self._say("notes", path, unused[0], f"SAGE does not use conda, and leaves out {names}.")
        return [fact for fact in facts if fact not in unused]

    def _say(self, field: str, path: str, fact: Fact, sentence: str) -> None:
        self.found[field].append(f"{visible(path)}, line {fact.line}: {sentence}")

    def _take(self, path: str, fact: Fact, constraining: bool) -> None:
        if len(self._trail) > _MAX_DEPTH:
            self._say("unsupported", path, fact, f"files or groups include each other more than {_MAX_DEPTH} deep.")
        elif fact.kind == "member" or (fact.kind == "requirement" and self._is_in_the_workspace(path, fact)):
            self._member(path, fact)
        elif fact.kind == "requirement":
            self._requirement(path, Requirement(fact.value), constraining)
            if fact.hashes:
                self._hashes[fact.value.partition(";")[0]] = list(fact.hashes)
        elif fact.kind in ("include", "constraints"):
            self._include(path, fact, constraining or fact.kind == "constraints")
        elif fact.kind in ("located", "whereabouts"):
            self._located(path, fact, parse_located(fact.value), fact.kind == "located" and not constraining)
        elif fact.source:
            self._index(path, fact, fact.source)
        elif fact.kind == "group":
            self.visit(path, fact.value)
        elif fact.kind in ("unreadable", "unsupported", "note"):
            self._say("notes" if fact.kind == "note" else fact.kind, path, fact, fact.value)
        else:
            self.found["constraints" if fact.kind == "constraint" else fact.kind].append(fact.value)

    def _is_in_the_workspace(self, path: str, fact: Fact) -> bool:
        """The root's sources hold for its members too."""
        return self._is_member(path) and with_uv_source(fact, self._root).kind == "member"

    @cached_property
    def _root(self) -> object:
        return load(self.open(found).text) if (found := self.find("pyproject.toml")) else {}

    def _requirement(self, path: str, requirement: Requirement, constraining: bool) -> None:
        if canonicalize_name(requirement.name) != self.open(path).manifest.name:
            self.found["constraints" if constraining else "requirements"].append(str(requirement))
            return
        # A package names itself to build one extra from others.
        for extra in sorted(requirement.extras):
            self.visit(path, extra)

    def _include(self, path: str, fact: Fact, constraining: bool) -> None:
        target = _inside(posixpath.dirname(path), fact.value)
        if target is None:
            self._say(
                "unsupported", path, fact, f"{quoted(fact.value)} is outside the project, so SAGE does not read it."
            )
        elif not (found := self.find(target)):
            self._say("unreadable", path, fact, f"the file {quoted(fact.value)} does not exist.")
        elif found in self._trail:
            self._say("unreadable", path, fact, f"{quoted(fact.value)} ends up including itself.")
        else:
            self.visit(found, constraining=constraining)

    def _targets(self, path: str, written: str) -> list[str]:
        """The places in the project that a path may mean."""
        # pip starts from where it is run, which is the top of the project more often than the file's own folder.
        bases = ["", posixpath.dirname(path)] if self.open(path).format is REQUIREMENTS else [posixpath.dirname(path)]
        return [target for base in bases if (target := _inside(base, written)) is not None]

    def _from_the_top(self, path: str, written: str) -> str:
        """A URL or an absolute path as it is; any other path starts with a dot."""
        if re.match(r"[/~$]|[a-zA-Z][\w+.-]*[:@]", written):
            return written
        targets = self._targets(path, written)
        existing = [each for each in targets if any(f"{file}/".startswith(f"{each}/") for file in self.files)]
        if targets:
            return f"./{(existing or targets)[0]}"
        return posixpath.normpath(posixpath.join(posixpath.dirname(path), written.replace("\\", "/")))

    def _package_folder(self, path: str, located: Located) -> str | None:
        return next(
            (each for each in self._targets(path, located.location) if self.existing(each, PACKAGE_FILES)), None
        )

    def _index(self, path: str, fact: Fact, source: Source) -> None:
        written = source.location if source.location.startswith("file:///") else local_form(source.location)
        place = {"location": self._from_the_top(path, written), "file": path, "line": fact.line}
        source = source.model_copy(update=place)
        self._sources.append(source)
        if source.kind == "links" and not source.package:
            # Among links, the highest version wins, and a stranger's may be higher.
            private = sorted(name for name in self._archives_in(source.location) if parse(name))
            self._sources += [source.model_copy(update={"package": n}) for n in private if not is_well_known(n)]

    def _located(self, path: str, fact: Fact, located: Located, required: bool) -> None:
        folder, requirement = self._package_folder(path, located), parse(located.requirement)
        if folder is not None:
            if required:
                self._install(folder, located.extras)
            elif folder:
                self.found["exclude"] += [located.name] if requirement else []
        elif self._targets(path, located.location) and not located.location.endswith(ARCHIVES):
            fault = f"{quoted(located.location)} is not a folder with a pyproject.toml or a setup.py."
            is_meant = located.location.startswith("./") or "@" in fact.value  # and not prose with a slash in it
            if required:
                self._say("unsupported" if is_meant else "unreadable", path, fact, fault)
        elif requirement:
            location = masked(self._from_the_top(path, located.location))
            package = canonicalize_name(requirement.name)
            self._sources.append(
                Source(
                    kind="direct", location=location, package=package, marker=located.marker, file=path, line=fact.line
                )
            )
            if required:
                self._requirement(path, requirement, constraining=False)
        elif required:
            self._say("unsupported", path, fact, f"{quoted(fact.value)} names no package; write it as NAME @ URL.")

    def _member(self, path: str, fact: Fact) -> None:
        wanted = Requirement(fact.value)
        for member in self.matching(r"(?:.*/)?pyproject\.toml"):
            if self.open(member).manifest.name == canonicalize_name(wanted.name):
                self._install(posixpath.dirname(member), sorted(wanted.extras))
                return
        self._say("unsupported", path, fact, f"the workspace member {quoted(wanted.name)} is outside the project.")

    def _install(self, folder: str, extras: list[str]) -> None:
        self.found["local_paths"].append(folder or ".")
        paths = self.existing(folder, PACKAGE_FILES)
        self.local_names |= {self.open(path).manifest.name for path in paths}
        # A package may well read the very requirements file that installs it: that is no cycle.
        trail, self._trail = self._trail, [""] * len(self._trail)
        self.first_of(paths)
        if folder and not any(self.open(path).manifest.declares or self.facts(path) for path in paths):
            self.found["notes"].append(f"SAGE does not build {visible(folder)}, so it leaves out what that computes.")
        for path in paths:
            for extra in extras:
                self.visit(path, extra)
        self._trail = trail


def walked(files: Mapping[str, bytes], *paths: str) -> Walk:
    """From these files alone, whatever else the project declares."""
    walk = Walk(files)
    for path in paths:
        walk.visit(path)
    return walk


def _inside(base: str, written: str) -> str | None:
    """The path from the top of the project (empty for the top itself), or None if it leads out."""
    written = written.replace("\\", "/")
    path = posixpath.normpath(posixpath.join(base, written))
    if re.match(r"[/~$]|[a-zA-Z][\w+.-]*:|git@", written) or path.split("/")[0] == "..":
        return None
    return "" if path == "." else path
