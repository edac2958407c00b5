"""Which of a project's dependency files count."""

import posixpath
import re
from collections.abc import Mapping
from itertools import product

from packaging.utils import canonicalize_name

from ...state.paths import is_for_developers, is_test_file, is_test_module
from ...state.requirements import name_of
from ...state.text import decode
from . import script_metadata
from .compiled_from import Compiled, compiled_files
from .declarations import TEST_GROUPS
from .formats import CONDA_FILES, PACKAGE_FILES
from .walk import Walk, walked

_MAIN_FILES = (
    r"requirements\.txt",
    *(rf"requirements[-_./]{word}\.txt" for word in ("base", "common", "main", "default", "prod(?:uction)?")),
    r"requirements/(?:requirements|runtime|core|app)\.txt",
    r"requirements(?:/base)?\.in",
    r"requirements\.txt\.txt|requirement\.txt|reqs?\.txt",
)
_FOR_TESTS = r"(?:dev|development|tests?|testing)"
_TEST_FILE = rf"requirements[-_./]{_FOR_TESTS}\.txt|{_FOR_TESTS}[-_]requirements\.txt|tests?/requirements\.txt"


def walk_project(walk: Walk, script: str | None, with_tests: bool) -> None:
    script = script and walk.find(posixpath.normpath(script))
    packaging = walk.existing("", (*PACKAGE_FILES, "pipfile"))
    compiled: dict[str, Compiled] = {}
    if script and script_metadata.has_block(decode(walk.files[script])):
        walk.visit(script)
    else:
        compiled = compiled_locks(walk.files)
        _set_aside(walk, compiled)
        _walk_main_list(walk, script or "", with_tests, compiled)
        for path in walk.existing("", (*PACKAGE_FILES, "uv.toml")):
            walk.take_settings(path)
    if with_tests:
        _walk_tests(walk, packaging, compiled)
    _add_what_is_only_pinned(walk, compiled, with_tests)
    for path in [*packaging, *walk.existing("", CONDA_FILES)]:
        if not walk.found["python"]:
            walk.found["python"] += [fact.value for fact in walk.facts(path) if fact.kind == "python"]
    pythons = [one.header.python for one in compiled.values() if re.fullmatch(r"3\.(?:[89]|\d\d)", one.header.python)]
    walk.found["python"] += [f"=={python}.*" for python in pythons]


def compiled_locks(files: Mapping[str, bytes]) -> dict[str, Compiled]:
    """The compiled files that the program or its tests are installed from."""
    walk = Walk(files)
    installed = [*_requirements_files(walk, ""), *_lists_for_tests(walk)]
    return {path: one for path, one in compiled_files(files).items() if path in installed} if installed else {}


def test_files(walk: Walk) -> list[str]:
    """With the `.in` file in the place of one that is compiled from it."""
    sources = {path: one.sources[-1] for path, one in compiled_locks(walk.files).items()}
    return [sources[path] if sources.get(path, "").endswith(".in") else path for path in _lists_for_tests(walk)]


def _lists_for_tests(walk: Walk) -> list[str]:
    """Where each job has a compiled list, a developer's only joins them."""
    paths = walk.matching(_TEST_FILE)
    own = [path for path in paths if "dev" not in path.lower()]
    return own if own and own != paths and compiled_files(walk.files).keys() >= set(paths) else paths


def _set_aside(walk: Walk, compiled: Mapping[str, Compiled]) -> None:
    """They give their hashes and indexes. Their pins are the lock's, even where another file includes them."""
    for path in compiled:
        walk.visit(path, constraining=True)
    walk.found["constraints"].clear()
    walk.constraint_files.clear()
    for path in compiled:
        walk.skim(path, lambda _: False)
    walk.found["also_listed"].clear()


def _add_what_is_only_pinned(walk: Walk, compiled: Mapping[str, Compiled], with_tests: bool) -> None:
    """Whoever installs a compiled file also gets what was added to it by hand."""
    paths = [path for path in compiled if with_tests or not re.fullmatch(_TEST_FILE, path)]
    pinned = {name_of(fact.value): fact for path in paths for fact in walk.facts(path) if fact.kind == "requirement"}
    annotated = [walk.open(path).text for path in paths]
    explained = re.findall(r"(?m)^([\w.-]+)(?:.*\\\n)*.*\s+# via", "\n".join(annotated))
    if unlisted := pinned.keys() - walk.names() - set(map(name_of, explained)):
        used = walk.imported(path for path in walk.files if with_tests or not is_test_file(path))
        wanted = [name for name in sorted(unlisted) if name in used or (with_tests and name.startswith("pytest-"))]
        walk.found["requirements"] += [name + "".join(pinned[name].value.partition(";")[1:]) for name in wanted]


def _walk_main_list(walk: Walk, script: str, with_tests: bool, compiled: Mapping[str, Compiled]) -> None:
    folder = posixpath.dirname(script)
    package, lists = walk.packaging, _requirements_files(walk, "")
    if lists and (main := compiled.get(lists[0])):
        lists = [source for source in main.sources if source not in package]
        if not (lists and _metadata_decides(walk, package, lists[0], script)):
            main.visit_sources(walk)
            return
    beside_script = [*_requirements_files(walk, folder), *walk.existing(folder, PACKAGE_FILES)] if folder else []
    others = [path for place in dict.fromkeys(["", folder]) for path in walk.existing(place, ("pipfile", *CONDA_FILES))]
    if not (lists and _metadata_decides(walk, package, lists[0], script)):
        walk.first_of([*lists, *package, *beside_script, *others])
        return
    walk.first_of(package)
    if not walk.has_visited(lists[0]):
        used = walk.imported(filter(is_test_file, walk.files)) if with_tests else set()
        walk.skim(lists[0], lambda name: name in used or (with_tests and name.startswith("pytest-")))


def _metadata_decides(walk: Walk, package: list[str], listing: str, script: str) -> bool:
    """Whether `pip install .` gives the project what it needs, so that `listing` is only a developer's."""
    declaring = [path for path in package if walk.open(path).manifest.declares]
    kinds = {fact.kind for path in declaring for fact in walk.facts(path)}
    if "unreadable" in kinds:
        return False
    if kinds & {"requirement", "located", "member"}:
        return True
    if not declaring or any(fact.kind in ("note", "include") for path in package for fact in walk.facts(path)):
        return False  # the list is computed, most likely from that very file
    # An application often has a package file that lists nothing, and is installed from its requirements.
    program = [path for path in walk.files if not (is_test_file(path) or is_for_developers(path))]
    listed = walked(walk.files, listing)
    if listed.found["unreadable"] or set(listed.found["local_paths"]) - {"."}:
        return False
    return not listed.names() & walk.imported([script, *program])


def _requirements_files(walk: Walk, folder: str) -> list[str]:
    prefix = re.escape(posixpath.join(folder, "").lower())
    return [path for pattern in _MAIN_FILES for path in walk.matching(f"{prefix}(?:{pattern})")]


def _walk_tests(walk: Walk, packaging: list[str], compiled: Mapping[str, Compiled]) -> None:
    for path in _lists_for_tests(walk):
        if path in compiled:
            compiled[path].visit_sources(walk)
        else:
            walk.visit(path)
    walk.install_tested_members()
    for path in packaging:
        for group in groups_for_tests(walk, packaging):
            walk.visit(path, group)
    for folder in sorted(set(walk.found["local_paths"]) - {"."}):
        if any(path.startswith(f"{folder}/") and is_test_module(path) for path in walk.files):
            own = walk.existing(folder, PACKAGE_FILES)
            for path, group in product(own, groups_for_tests(walk, own)):
                walk.visit(path, group)


def groups_for_tests(walk: Walk, packaging: list[str]) -> list[str]:
    """Those that are named so, else "dev", else the first that has pytest."""
    facts = [fact for path in packaging for fact in walk.open(path).manifest.facts if fact.group]
    groups = {canonicalize_name(fact.group) for fact in facts}
    with_pytest = [fact.group for fact in facts if fact.kind == "requirement" and name_of(fact.value) == "pytest"]
    named = [name for name in TEST_GROUPS if name in groups] or ["dev"] * ("dev" in groups)
    return named or [str(canonicalize_name(group)) for group in with_pytest[:1]]
