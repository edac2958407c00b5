"""Finds a project's dependency files, and follows them to the files and folders they name."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ...state.text import decode, visible, with_lf
from . import pipfile, pyproject_toml, requirements_txt, script_metadata, setup_cfg, setup_py
from .declarations import TEST_GROUPS, Changes, Fact, Manifest, quoted
from .mixed_encoding import decode_mixed

_PACKAGE_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_MAIN_FILES = (
    r"requirements\.txt",
    *(rf"requirements[-_./]{word}\.txt" for word in ("base", "common", "main", "default", "prod(?:uction)?")),
    r"requirements/(?:requirements|runtime|core|app)\.txt",
    r"requirements(?:/base)?\.in",
    r"requirements\.txt\.txt|requirement\.txt|reqs?\.txt",
)
_FOR_TESTS = r"(?:dev|development|tests?|testing)"
_TEST_FILE = rf"requirements[-_./]{_FOR_TESTS}\.txt|{_FOR_TESTS}[-_]requirements\.txt|tests?/requirements\.txt"
_MAX_DEPTH = 40


class Format(NamedTuple):
    read: Callable[[str], Manifest]
    edit: Callable[[str, Changes, Sequence[Requirement]], str]


REQUIREMENTS = Format(requirements_txt.read, requirements_txt.edit)
_SCRIPT = Format(script_metadata.read, script_metadata.edit)
_BY_NAME = {
    "pyproject.toml": Format(pyproject_toml.read, pyproject_toml.edit),
    "setup.cfg": Format(setup_cfg.read, setup_cfg.edit),
    "setup.py": Format(setup_py.read, setup_py.edit),
    "pipfile": Format(pipfile.read, pipfile.edit),
}


class Opened(NamedTuple):
    format: Format
    text: str
    manifest: Manifest


def open_manifest(path: str, data: bytes) -> Opened:
    text = decode(data, path)
    form = _BY_NAME.get(posixpath.basename(path).lower())
    if not path.lower().endswith((".txt", ".toml")) and script_metadata.has_block(text):
        form = _SCRIPT
    if form:
        return Opened(form, text, form.read(text))
    decoded = decode_mixed(data)
    text = with_lf(decoded.text)
    manifest = requirements_txt.read(text)
    faults = [Fact("unreadable", decoded.fault, decoded.line)] if decoded.fault else []
    return Opened(REQUIREMENTS, text, replace(manifest, facts=[*faults, *manifest.facts]))


class Walk:
    """Gathers what the files say into `found`, under the names of `Declared`'s fields."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self.paths = {path.lower(): path for path in sorted(files)} | {path: path for path in files}
        self.found: defaultdict[str, list[str]] = defaultdict(list)
        self.constraint_files: list[str] = []
        self.local_names: set[str] = set()
        self._opened: dict[str, Opened] = {}
        self._visited: set[tuple[str, str, bool]] = set()
        self._trail: list[str] = []

    def open(self, path: str) -> Opened:
        if path not in self._opened:
            self._opened[path] = open_manifest(path, self.files[path])
        return self._opened[path]

    def project(self, script: str | None, with_tests: bool) -> None:
        script = script and self._find(posixpath.normpath(script))
        folders = list(dict.fromkeys(["", posixpath.dirname(script or "")]))
        if script and script_metadata.has_block(decode(self.files[script])):
            self.visit(script)
        else:
            self._first_of([path for folder in folders for path in self._candidates(folder)])
        packaging = self._existing("", (*_PACKAGE_FILES, "pipfile"))
        if with_tests:
            self._tests(packaging)
        for path in packaging:
            if not self.found["python"]:
                self.found["python"] += [fact.value for fact in self._facts(path) if fact.kind == "python"]

    def visit(self, path: str, group: str = "", constraining: bool = False) -> None:
        group = canonicalize_name(group)
        if (path, group, constraining) in self._visited:
            return
        self._visited.add((path, group, constraining))
        facts = self._facts(path, group)
        if constraining:
            self.constraint_files.append(path)
        elif any(fact.kind != "include" for fact in facts) if group else self.open(path).manifest.declares:
            self.found["sources"].append(path)
        self._trail.append(path)
        for fact in facts:
            self._take(path, fact, constraining)
        self._trail.pop()

    def test_files(self) -> list[str]:
        return self._matching(_TEST_FILE)

    def _find(self, path: str) -> str | None:
        """In any case, as on Windows and macOS."""
        return self.paths.get(path) or self.paths.get(path.lower())

    def _existing(self, folder: str, names: Iterable[str]) -> list[str]:
        return [path for name in names if (path := self._find(posixpath.join(folder, name)))]

    def _matching(self, pattern: str) -> list[str]:
        matches = re.compile(pattern).fullmatch
        return sorted({path for key, path in self.paths.items() if matches(key)})

    def _candidates(self, folder: str) -> list[str]:
        prefix = re.escape(posixpath.join(folder, "").lower())
        listed = [path for pattern in _MAIN_FILES for path in self._matching(f"{prefix}(?:{pattern})")]
        return listed + self._existing(folder, (*_PACKAGE_FILES, "pipfile"))

    def _facts(self, path: str, group: str = "") -> list[Fact]:
        return [fact for fact in self.open(path).manifest.facts if canonicalize_name(fact.group) == group]

    def _first_of(self, paths: list[str]) -> None:
        """The first file that lists something. An empty list counts only if no file does."""
        for path in paths:
            kinds = {fact.kind for fact in self._facts(path)} - {"python", "note"}
            if "include" in kinds or (kinds and self.open(path).manifest.declares):
                self.visit(path)
                return
        declaring = [path for path in paths if self.open(path).manifest.declares]
        for path in declaring[:1] + [path for path in paths if path not in declaring]:
            self.visit(path)

    def _tests(self, packaging: list[str]) -> None:
        for path in self.test_files():
            self.visit(path)
        has_test_group = any(self._facts(path, group) for path in packaging for group in TEST_GROUPS)
        for path in packaging:
            for group in TEST_GROUPS if has_test_group else ("dev",):
                self.visit(path, group)

    def _say(self, field: str, path: str, fact: Fact, sentence: str) -> None:
        self.found[field].append(f"{visible(path)}, line {fact.line}: {sentence}")

    def _take(self, path: str, fact: Fact, constraining: bool) -> None:
        if len(self._trail) > _MAX_DEPTH:
            self._say("unreadable", path, fact, f"files or groups include each other more than {_MAX_DEPTH} deep.")
        elif fact.kind == "requirement":
            self._requirement(path, Requirement(fact.value), constraining)
        elif fact.kind in ("include", "constraints"):
            self._include(path, fact, constraining or fact.kind == "constraints")
        elif fact.kind == "folder":
            self._folder(path, fact)
        elif fact.kind == "member":
            self._member(path, fact)
        elif fact.kind == "group":
            self.visit(path, fact.value)
        elif fact.kind == "python":
            self.found["python"].append(fact.value)
        else:
            self._say("notes" if fact.kind == "note" else fact.kind, path, fact, fact.value)

    def _requirement(self, path: str, requirement: Requirement, constraining: bool) -> None:
        if canonicalize_name(requirement.name) != canonicalize_name(self.open(path).manifest.name):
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
        elif not (found := self._find(target)):
            self._say("unreadable", path, fact, f"the file {quoted(fact.value)} does not exist.")
        elif found in self._trail:
            self._say("unreadable", path, fact, f"{quoted(fact.value)} ends up including itself.")
        else:
            self.visit(found, constraining=constraining)

    def _folder(self, path: str, fact: Fact) -> None:
        written, _, extras = fact.value.partition("[")
        # pip starts from where it is run, which is the top of the project more often than the file's own folder.
        bases = ["", posixpath.dirname(path)] if self.open(path).format is REQUIREMENTS else [posixpath.dirname(path)]
        targets = [target for base in bases if (target := _inside(base, written.strip())) is not None]
        if packages := [target for target in targets if self._existing(target, _PACKAGE_FILES)]:
            self._install(packages[0], re.findall(r"[\w.-]+", extras))
        elif not targets:
            self._say(
                "unsupported", path, fact, f"{quoted(written)} is outside the project, so SAGE does not install it."
            )
        elif any(map(self._find, targets)) or written.endswith((".whl", ".zip", ".gz")):
            self._say(
                "unsupported", path, fact, f"{quoted(written)} is an archive, and SAGE installs only from an index."
            )
        else:
            self._say(
                "unreadable", path, fact, f"{quoted(written)} is not a folder with a pyproject.toml or a setup.py."
            )

    def _member(self, path: str, fact: Fact) -> None:
        wanted = Requirement(fact.value)
        for member in self._matching(r"(?:.*/)?pyproject\.toml"):
            if canonicalize_name(self.open(member).manifest.name) == canonicalize_name(wanted.name):
                self._install(posixpath.dirname(member), sorted(wanted.extras))
                return
        self._say("unsupported", path, fact, f"the workspace member {quoted(wanted.name)} is outside the project.")

    def _install(self, folder: str, extras: list[str]) -> None:
        self.found["local_paths"].append(folder or ".")
        paths = self._existing(folder, _PACKAGE_FILES)
        self.local_names |= {canonicalize_name(self.open(path).manifest.name) for path in paths}
        # A package may well read the very requirements file that installs it: that is no cycle.
        trail, self._trail = self._trail, [""] * len(self._trail)
        self._first_of(paths)
        for path in paths:
            for extra in extras:
                self.visit(path, extra)
        self._trail = trail


def _inside(base: str, written: str) -> str | None:
    """The path from the top of the project (empty for the top itself), or None if it leads out."""
    written = written.replace("\\", "/")
    path = posixpath.normpath(posixpath.join(base, written))
    if re.match(r"[/~$]|[a-zA-Z][\w+.-]*:", written) or path.split("/")[0] == "..":
        return None
    return "" if path == "." else path
