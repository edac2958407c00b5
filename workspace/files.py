"""A project's files: what SAGE wrote, over the user's own."""

import difflib
import io
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Protocol

from ..masking.mask import Mask
from ..state.paths import folders_of
from ..state.project import Project, Tree
from ..state.text import decode, encode_like, encoding_of, is_binary, one_line, split_lines
from ..state.trust import RECORD_NAME
from .notebooks import as_view, notebook_from, notebook_view

_NO_CODE = (".md", RECORD_NAME)


class Bodies(Protocol):
    def get(self, digest: str) -> bytes: ...

    def tree(self, digest: str | None) -> Tree: ...


class ProjectFiles(Mapping[str, bytes]):
    """Each file's exact bytes, read when asked for. `outputs` never hide the project's own files."""

    def __init__(self, project: Project, bodies: Bodies, outputs: Tree | None = None) -> None:
        self.project = project
        self.bodies = bodies
        self._outputs = outputs
        deleted = set(project.deleted)
        self.stored = {path: file for path, file in bodies.tree(project.base).items() if path not in deleted}
        self.stored |= project.replaced
        self.stored |= self.with_room(outputs or {})

    def with_room(self, written: Tree) -> Tree:
        """Those that can lie beside these files: none has the name of one or of its folder, or lies under one."""
        folders = {folder for path in self for folder in folders_of(path)} if written else set()
        return {
            path: file
            for path, file in written.items()
            if path not in folders and not any(name in self for name in (path, *folders_of(path)))
        }

    def __getitem__(self, path: str) -> bytes:
        original = self.bodies.get(self.stored[path].digest) if path in self.stored else None
        if path in self.project.files:
            text = self.project.files[path]
            if self.is_notebook(path):
                return notebook_from(text, original)
            return text.encode() if original is None else encode_like(original, text, path)
        if original is None:
            raise KeyError(path)
        return original

    def __contains__(self, path: object) -> bool:
        return path in self.stored or path in self.project.files

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self.stored.keys() | self.project.files.keys()))

    def __len__(self) -> int:
        return len(self.stored.keys() | self.project.files.keys())

    def text(self, path: str) -> str:
        """A notebook's is its view, which is plain Python."""
        if path in self.project.files:
            return self.project.files[path]
        view = notebook_view(self[path]) if path.endswith(".ipynb") else None
        return decode(self[path], path) if view is None else view

    def is_notebook(self, path: str) -> bool:
        """A user's file that does not read as a Python notebook is plain text."""
        if not path.endswith(".ipynb"):
            return False
        return path not in self.stored or notebook_view(self.bodies.get(self.stored[path].digest)) is not None

    def line(self, path: str, number: int) -> str:
        lines = self.text(path).split("\n") if path in self else []
        return lines[number - 1].strip() if 0 < number <= len(lines) else ""

    @cached_property
    def python(self) -> list[str]:
        others = {self.project.entry_point, *self.notebooks}
        return [path for path in self if path.endswith(".py") or path in others]

    @cached_property
    def notebooks(self) -> list[str]:
        """They are part of the program only if it starts with one. Beside a script, nothing would run an edit."""
        entry_point = self.project.entry_point
        if not entry_point.endswith(".ipynb"):
            return []
        written = (self._outputs or {}).keys() - {entry_point}
        return [path for path in self if self.is_notebook(path) and path not in written]

    @property
    def executable(self) -> set[str]:
        return {path for path, file in self.stored.items() if file.executable}

    @property
    def modes(self) -> dict[str, int]:
        """A file that takes the place of one of the user's has that one's."""
        known = [*self.stored.items(), *self.bodies.tree(self.project.base).items()]
        return dict.fromkeys(self.executable, 0o755) | {path: file.mode for path, file in known if file.mode}

    @property
    def symlinks(self) -> dict[str, str]:
        """The file that each of the user's symbolic links leads to."""
        linked = {path: file for path, file in self.stored.items() if file.same_as}
        return {path: file.same_as for path, file in linked.items() if file.is_symlink and file.same_as in linked}

    def names_of(self, path: str) -> list[str]:
        """It, and the others that the user's links make the same file."""
        if path not in self.stored or not (first := self.stored[path].same_as):
            return [path]
        return [name for name, file in self.stored.items() if file.same_as == first]

    def without_edits(self) -> "ProjectFiles":
        return ProjectFiles(self.project.model_copy(update={"files": {}, "replaced": {}}), self.bodies)

    def changed_from(self, earlier: "ProjectFiles") -> list[str]:
        touched = {path for side in (self.project, earlier.project) for path in (*side.files, *side.deleted)}
        touched |= {*(self._outputs or {}), *self.project.replaced, *earlier.project.replaced}
        return sorted(path for path in touched if self.get(path) != earlier.get(path))

    @cached_property
    def is_packaged(self) -> bool:
        """It describes something to install. A pyproject.toml or setup.cfg may hold only the settings of tools."""
        if "setup.py" in self:
            return True
        if "setup.cfg" in self and re.search(r"^\[(metadata|options)\b", self.text("setup.cfg"), re.MULTILINE):
            return True
        try:
            tables = tomllib.loads(self.text("pyproject.toml")) if "pyproject.toml" in self else {}
        except tomllib.TOMLDecodeError:
            return True  # its own error is reported, rather than the imports that would fail without it
        tools = tables.get("tool")
        return "project" in tables or "build-system" in tables or (isinstance(tools, dict) and "poetry" in tools)

    def with_text(self, texts: Mapping[str, str]) -> "ProjectFiles":
        """A user's file that is back to its original text leaves the overlay, and so counts as unchanged."""
        original = self.without_edits()
        texts = {name: text for path, text in texts.items() for name in self.names_of(path)}
        texts = {path: as_view(text) if self.is_notebook(path) else text for path, text in texts.items()}
        overlay = {**self.project.files, **texts}
        for path, text in texts.items():
            if path in original and original.text(path) == text and path not in self.project.replaced:
                del overlay[path]
        return self.updated(files=overlay)

    def updated(self, **fields: object) -> "ProjectFiles":
        return ProjectFiles(self.project.model_copy(update=fields), self.bodies, self._outputs)

    def of(self, project: Project) -> "ProjectFiles":
        """Another project of the same run."""
        return ProjectFiles(project, self.bodies)

    def without(self, paths: Collection[str]) -> "ProjectFiles":
        """Without these files of SAGE's."""
        return self.updated(files={path: text for path, text in self.project.files.items() if path not in paths})


def check_encodable(path: str, text: str, files: ProjectFiles) -> None:
    """Saving it in another encoding would change lines that the edit leaves alone."""
    if path not in files.stored:
        return
    original = files.without_edits()[path]
    codec = encoding_of(original, path)
    if encode_like(original, decode(original, path), path) != original:
        raise ValueError(f"{path} holds bytes that {codec} does not write back, which an edit would lose")
    try:
        text.encode(codec)
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise ValueError(f"{path} is saved as {codec}, which has no {character}; write {character!a}") from error


def diff(before: ProjectFiles, after: ProjectFiles, context: int = 3, but_for: Collection[str] = ()) -> str:
    """For people and models to read, so the code comes first, and locks last."""
    parts = []
    for path in sorted(after.changed_from(before), key=lambda path: (path.endswith(".lock"), path.endswith(_NO_CODE))):
        if path in but_for:
            continue
        old, new = _header(before, "a", path), _header(after, "b", path)
        if changes := _unified(_shown(before, path), _shown(after, path), old, new, context):
            parts.append(changes)
        elif path in before and path in after:
            parts.append(f"{one_line(path)}: saved as plain UTF-8\n")
        else:
            parts.append(f"--- {old}\n+++ {new}\n")
    return "".join(parts)


def patch(before: ProjectFiles, after: ProjectFiles, mask: Mask) -> bytes:
    """For `git apply` and `patch -p1`, which need each file's own encoding and line ends.

    A placeholder would not apply, so a secret is left out with the context that holds it. git needs one line of that.
    """
    parts = []
    symlinks = after.symlinks  # which follow their file
    for path in after.changed_from(before):
        if path in symlinks:
            continue
        parts.append(f"diff --git {_quoted(f'a/{path}')} {_quoted(f'b/{path}')}\n")
        if path not in before:
            parts.append("new file mode 100644\n")
        elif path not in after:
            parts.append("deleted file mode 100644\n")
        end = "\t" if " " in path else ""
        old, new = _header(before, "a", path, end), _header(after, "b", path, end)
        hunks = [_unified(_raw(before, path), _raw(after, path), old, new, context) for context in (3, 2, 1)]
        parts.append(min(hunks, key=lambda text: len(mask.found_in(text))))
    return "".join(parts).encode(errors="surrogateescape")


def _header(files: ProjectFiles, side: str, path: str, end: str = "") -> str:
    return _quoted(f"{side}/{path}") + end if path in files else "/dev/null"


def _quoted(name: str) -> str:
    """As git writes a name that holds a control character."""
    if name.isprintable():
        return name
    letters = (chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\{byte:03o}" for byte in name.encode())
    return f'"{"".join(letters)}"'


def _raw(files: ProjectFiles, path: str) -> list[str]:
    return [line.decode(errors="surrogateescape") for line in io.BytesIO(files.get(path, b""))]


def _shown(files: ProjectFiles, path: str) -> list[str]:
    if path not in files:
        return []
    if path not in files.project.files and is_binary(files[path]):
        return ["(binary)\n"]
    return split_lines(files.text(path))


def _unified(old: list[str], new: list[str], old_name: str, new_name: str, context: int) -> str:
    lines = difflib.unified_diff(old, new, old_name, new_name, n=context)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
