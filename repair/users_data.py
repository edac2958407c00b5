"""Which of a user's files a model may change: source, templates, dependency files and docs. The rest is their data."""

import ast
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import PurePosixPath

from ..dependencies.manifests.formats import CONDA_FILES, PACKAGE_FILES
from ..dependencies.manifests.precedence import walk_project
from ..dependencies.manifests.walk import Walk
from ..source.quotes import names_file
from ..source.syntax import parse
from ..state.paths import PYTHON_SUFFIXES, folders_of, is_test_file
from ..state.project import Project
from ..state.spec import Spec
from ..workspace.files import ProjectFiles

_SOURCE_SUFFIXES = {
    *(".py", ".pyi", ".pyw", ".pyx", ".pxd", ".ipynb", ".c", ".h", ".cpp", ".hpp", ".rs", ".sh", ".bash"),
    *(".js", ".mjs", ".jsx", ".ts", ".tsx", ".vue", ".css", ".scss", ".tcss", ".kv", ".qml"),
    *(".j2", ".jinja", ".jinja2", ".mako", ".mustache", ".tmpl", ".tpl"),
}
_BUILD_FILES = {*PACKAGE_FILES, *CONDA_FILES, "pipfile", "manifest.in", "makefile", "dockerfile"}
_REQUIREMENTS = re.compile(r"(.*[/_-])?(requirements|constraints)([/_.-][^/]*)?\.(txt|in)")
_PAGE_SUFFIXES = (".html", ".htm")
_TEXT_SUFFIXES = (".md", ".rst", ".adoc", ".txt", *_PAGE_SUFFIXES)
_TEMPLATE_WORDS = {"template", "templates", "layouts", "partials"}
_PAGE_FOLDERS = {"static", "public", "www"}
_DOC_FOLDERS = {"doc", "docs", "documentation"}
_DOC_NAMES = {
    *("readme", "changelog", "changes", "contributing", "install", "usage", "manual", "guide", "tutorial", "api"),
    *("faq", "upgrading", "architecture"),
}


def check_data_kept(paths: Iterable[str], files: ProjectFiles, spec: Spec, deleted: Collection[str] = ()) -> None:
    """Raises ValueError. The project as it came decides, so that no edit can make data pass for something else."""
    own = _UsersFiles(files.of(Project(base=files.project.base, entry_point=files.project.entry_point)), spec)
    for path in paths:
        if path not in own.files or own.is_named(path):
            continue
        is_needlessly_lost = path in deleted and spec.job.only_repairs and not path.endswith(PYTHON_SUFFIXES)
        if is_needlessly_lost or any(map(own.is_data, own.files.names_of(path))):
            raise ValueError(f"{path} is the user's data, and may change only if their request or --hint names it")


@dataclass
class _UsersFiles:
    files: ProjectFiles
    spec: Spec

    def is_named(self, path: str) -> bool:
        """By its path, or by a name that no other file has. One without a suffix could be a word, so needs quotes."""
        words, name = "\n".join([self.spec.goal, *self.spec.hints]), PurePosixPath(path).name
        others = {other for other in (*self.files, *self.spec.left_out) if other != path and name in other}
        other_names = {PurePosixPath(other).name for other in others}
        for longer in sorted((others | other_names) - {name}, key=len, reverse=True):
            if longer not in path:  # such as "old sales.csv"
                words = words.replace(longer, "?")
        spellings = [path] if name in other_names else [path, name]
        return any(
            names_file(words, text) if "." in text or "/" in text else _is_set_apart(text, words) for text in spellings
        )

    def is_data(self, path: str) -> bool:
        file = PurePosixPath(path.lower())
        if file.suffix in _SOURCE_SUFFIXES or file.name in _BUILD_FILES or path in self.files.python:
            return False
        if file.suffix == ".sql":
            return bool(re.search(r"\b(insert|copy|values)\b", self.files.text(path), re.IGNORECASE))
        if path in self._dependency_files or self._is_template(path):
            return False
        is_page = file.suffix in _PAGE_SUFFIXES and (file.stem == "index" or not _PAGE_FOLDERS.isdisjoint(file.parts))
        if is_page and self.spec.kind in ("web", "service"):
            return False
        is_for_others = is_page or _is_doc(file) or _REQUIREMENTS.fullmatch(str(file))
        return not is_for_others or self._may_be_read(path)

    @cached_property
    def _dependency_files(self) -> list[str]:
        walk = Walk(self.files)
        walk_project(walk, self.files.project.entry_point or None, with_tests=True)
        return [*walk.found["sources"], *walk.found["also_listed"], *walk.constraint_files]

    def _is_template(self, path: str) -> bool:
        if not path.lower().endswith(_TEXT_SUFFIXES):
            return False
        if not _TEMPLATE_WORDS.isdisjoint(re.split(r"[/_.-]", path.lower())):
            return True
        has_placeholders = path.lower().endswith(_PAGE_SUFFIXES) and re.search(r"\{[{%]", self.files.text(path))
        return bool(has_placeholders) and any("template" in source.lower() for source in self._program)

    def _may_be_read(self, path: str) -> bool:
        """Whether the program or its command spells out its name, its suffix, its folder or a pattern that it fits."""
        file = PurePosixPath(path)
        names = {path, file.name, file.stem, *folders_of(path), *file.parts[:-1]}
        for text in self._literals:
            if text in names or text == file.suffix or text.endswith(f"/{file.name}"):
                return True
            if "*" in text and PurePosixPath(text).suffix and fnmatch(path, text.replace("**/", "*")):
                return True
            if text.endswith("/*") and text.removesuffix("/*") in names:
                return True
        return False

    @cached_property
    def _program(self) -> list[str]:
        """Without what only builds, documents or tests it."""
        paths = [path for path in self.files.python if path not in ("setup.py", "docs/conf.py", "noxfile.py")]
        return [self.files.text(path) for path in paths if not is_test_file(path)]

    @cached_property
    def _literals(self) -> set[str]:
        texts = re.split(r"""[\s"'=<]+""", self.spec.command)
        for source in self._program:
            if tree := parse(source):
                constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
                texts += [value for value in constants if isinstance(value, str) and len(value) < 300]
            else:
                texts += re.split("[\"'\n]", source)
        return {text.removeprefix("./").strip("/") for text in texts} - {""}


def _is_doc(file: PurePosixPath) -> bool:
    if file.name.partition(".")[0] in _DOC_NAMES:
        return file.suffix in ("", *_TEXT_SUFFIXES)
    return file.suffix in _TEXT_SUFFIXES and file.suffix != ".txt" and not _DOC_FOLDERS.isdisjoint(file.parts[:-1])


def _is_set_apart(name: str, words: str) -> bool:
    return names_file(words, f"./{name}") or any(f"{mark}{name}{mark}" in words for mark in "`'\"")
