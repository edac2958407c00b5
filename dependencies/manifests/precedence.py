"""Which of a project's dependency files count."""

import posixpath
import re

from ...state.paths import is_test_file
from ...state.text import decode
from . import script_metadata
from .declarations import TEST_GROUPS
from .formats import CONDA_FILES, PACKAGE_FILES
from .walk import Walk

_MAIN_FILES = (
    r"requirements\.txt",
    *(rf"requirements[-_./]{word}\.txt" for word in ("base", "common", "main", "default", "prod(?:uction)?")),
    r"requirements/(?:requirements|runtime|core|app)\.txt",
    r"requirements(?:/base)?\.in",
    r"requirements\.txt\.txt|requirement\.txt|reqs?\.txt",
)
_FOR_TESTS = r"(?:dev|development|tests?|testing)"
_TEST_FILE = rf"requirements[-_./]{_FOR_TESTS}\.txt|{_FOR_TESTS}[-_]requirements\.txt|tests?/requirements\.txt"
_NO_PART_OF_THE_PROGRAM = re.compile(r"(?:docs?|examples?|benchmarks?|scripts|tools)/|(?:setup|noxfile|tasks)\.py$")


def walk_project(walk: Walk, script: str | None, with_tests: bool) -> None:
    script = script and walk.find(posixpath.normpath(script))
    packaging = walk.existing("", (*PACKAGE_FILES, "pipfile"))
    if script and script_metadata.has_block(decode(walk.files[script])):
        walk.visit(script)
    else:
        _walk_main_list(walk, script or "", with_tests)
        for path in walk.existing("", (*PACKAGE_FILES, "uv.toml")):
            walk.take_settings(path)
    if with_tests:
        _walk_tests(walk, packaging)
    for path in [*packaging, *walk.existing("", CONDA_FILES)]:
        if not walk.found["python"]:
            walk.found["python"] += [fact.value for fact in walk.facts(path) if fact.kind == "python"]


def test_files(walk: Walk) -> list[str]:
    return walk.matching(_TEST_FILE)


def _walk_main_list(walk: Walk, script: str, with_tests: bool) -> None:
    folder = posixpath.dirname(script)
    package, lists = walk.existing("", PACKAGE_FILES), _requirements_files(walk, "")
    beside_script = [*_requirements_files(walk, folder), *walk.existing(folder, PACKAGE_FILES)] if folder else []
    others = [path for place in dict.fromkeys(["", folder]) for path in walk.existing(place, ("pipfile", *CONDA_FILES))]
    if not (lists and _metadata_decides(walk, package, lists[0], script)):
        walk.first_of([*lists, *package, *beside_script, *others])
        return
    walk.install_project()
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
    program = [path for path in walk.files if not is_test_file(path) and not _NO_PART_OF_THE_PROGRAM.match(path)]
    listed = Walk(walk.files)
    listed.visit(listing)
    if listed.found["unreadable"] or set(listed.found["local_paths"]) - {"."}:
        return False
    return not listed.names() & walk.imported([script, *program])


def _requirements_files(walk: Walk, folder: str) -> list[str]:
    prefix = re.escape(posixpath.join(folder, "").lower())
    return [path for pattern in _MAIN_FILES for path in walk.matching(f"{prefix}(?:{pattern})")]


def _walk_tests(walk: Walk, packaging: list[str]) -> None:
    for path in test_files(walk):
        walk.visit(path)
    has_test_group = any(walk.facts(path, group) for path in packaging for group in TEST_GROUPS)
    for path in packaging:
        for group in TEST_GROUPS if has_test_group else ("dev",):
            walk.visit(path, group)
