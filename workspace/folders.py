"""Which of a user's files SAGE takes: never version control, environments, ignored files or secrets."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from ..reading import MAX_NESTING, SETTINGS_MB, check_project_file, nested_too_deeply, read_file
from ..state.errors import InputError
from ..state.manual import DOTENV_EXAMPLE
from ..state.paths import folders_of
from ..state.project import StoredFile, Tree, digest_of
from ..state.text import decode, storable
from ..state.trust import RECORD_NAME
from .logins import without_logins

MAX_FILES = 20_000
MAX_BYTES = 500 * 2**20

_TOOL_FOLDERS = {
    *(".git", ".hg", ".svn", ".tox", ".nox", ".venv", ".idea", ".vscode", ".ipynb_checkpoints", ".eggs"),
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", "node_modules", "site-packages", ".DS_Store"),
}
_SECRET_NAME = re.compile(
    r"\.env(\..*|rc)?|.*\.(env|pem|key|p12|pfx|jks|keystore|ppk|kdbx|gpg)|id_(rsa|dsa|ecdsa|ed25519).*"
    r"|\.(netrc|pypirc|npmrc|pgpass|git-credentials|htpasswd|ssh|aws|gnupg|kube|docker)"
    r"|\.?(secrets?|credentials?|client_secret.*|service.?account.*|token|api.?keys?)(\.(json|toml|ya?ml|ini|cfg|txt))"
    r"|credentials",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----[\s\\n]+[A-Za-z0-9+/:-]")

Ignores = tuple[tuple[Path, GitIgnoreSpec], ...]


@dataclass
class Selection:
    files: dict[str, Path] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    """Ignored files, secrets and links that lead elsewhere, which may explain a failure later.
    A name that ends in a slash is an empty folder, which is made again wherever the project runs."""
    folder_modes: dict[str, int] = field(default_factory=dict)
    size: int = 0

    def add(self, name: str, path: Path) -> None:
        if storable(name) != name:
            raise InputError(f"The name of {storable(str(path))} is not valid UTF-8; rename it.")
        self.files[name] = path
        for folder, place in zip(folders_of(name), path.parents, strict=False):
            if f"{folder}/" not in self.folder_modes:
                self._keep_mode(folder, place)
        self.size += path.stat().st_size
        if len(self.files) > MAX_FILES or self.size > MAX_BYTES:
            raise InputError(
                f"That is more than the limit of {MAX_FILES:,} files or {MAX_BYTES >> 20} MB. Name a smaller folder, "
                "or list what is not needed in .gitignore."
            )
        check_project_file(path)

    def add_folder(self, folder: Path, prefix: str = "", honour_ignores: bool = True) -> None:
        root = folder.resolve()
        for path in self._walk(root, root, _ignores_above(root) if honour_ignores else None, prefix):
            self.add(prefix + path.relative_to(root).as_posix(), path)

    def _keep_mode(self, name: str, folder: Path) -> None:
        self.folder_modes[storable(f"{PurePosixPath(name)}/")] = folder.stat().st_mode & 0o777

    def _walk(self, root: Path, folder: Path, ignores: Ignores | None, prefix: str) -> Iterator[Path]:
        if len(folder.parts) - len(root.parts) > MAX_NESTING:
            raise nested_too_deeply(root)
        self._keep_mode(prefix + folder.relative_to(root).as_posix(), folder)
        if ignores is not None:
            if _is_empty_folder(folder) and (name := prefix + f"{folder.relative_to(root)}/".removeprefix("./")):
                self.left_out.append(storable(name))
            ignores += _ignores_in(folder, ".gitignore")
        for path in sorted(folder.iterdir()):
            if belongs_to_a_tool(path):
                continue
            leads_elsewhere = path.is_symlink() and not (
                path.is_file() and is_plain_member(root, path.resolve(), prefix)
            )
            is_ignored = _is_ignored(path, ignores or ()) and not _is_empty_folder(path)
            name = prefix + path.relative_to(root).as_posix()
            if leads_elsewhere or is_ignored or _is_secret(name, path):
                self.left_out.append(storable(name))
            elif path.is_dir():
                yield from self._walk(root, path, ignores, prefix)
            elif path.is_file():
                yield path

    def store(self, keep_all: Callable[[Iterable[bytes]], list[str]], secrets: Iterable[str] = ()) -> Tree:
        """`secrets` are the keys in use. A file that holds one, or a private key, is left out whatever its name."""
        known = [secret.encode() for secret in secrets if len(secret) >= 16]
        sizes: dict[str, int] = {}

        def bodies() -> Iterator[bytes]:
            for name, path in self.files.items():
                body = without_logins(name, path.read_bytes())
                if _PRIVATE_KEY.search(body) or any(secret in body for secret in known):
                    self.left_out.append(name)
                else:
                    sizes[name] = len(body)
                    yield body

        digests = keep_all(bodies())
        tree = {}
        for (name, size), digest in zip(sizes.items(), digests, strict=True):
            mode = self.files[name].stat().st_mode & 0o777
            tree[name] = StoredFile(digest=digest, size=size, executable=bool(mode & 0o100), mode=mode)
        for names in names_of_one_file({name: self.files[name] for name in tree}):
            first = min(names, key=lambda name: self.files[name].is_symlink())
            for name in names:
                is_symlink = self.files[name].is_symlink() and not self.files[first].is_symlink()
                tree[name] = tree[name].model_copy(update={"same_as": first, "is_symlink": is_symlink})
        return tree


def names_of_one_file(places: Mapping[str, Path]) -> list[list[str]]:
    """Each group of names that symbolic or hard links lead to the same file."""
    groups: dict[tuple[int, int], list[str]] = {}
    for name, place in places.items():
        if place.is_file() and (status := place.stat()).st_ino:  # some file systems number no file
            groups.setdefault((status.st_dev, status.st_ino), []).append(name)
    return [names for names in groups.values() if len(names) > 1]


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and os.access(path, os.R_OK) and not any(path.iterdir())


def belongs_to_a_tool(path: Path) -> bool:
    return path.name in _TOOL_FOLDERS or is_environment(path)


def is_environment(path: Path) -> bool:
    return path.is_dir() and any(os.access(path / mark, os.F_OK) for mark in ("pyvenv.cfg", "conda-meta"))


def is_plain_member(root: Path, path: Path, prefix: str = "") -> bool:
    """Whether a resolved path lies in `root` (the project's `prefix`), and is neither a secret nor a tool's."""
    if not path.is_relative_to(root):
        return False
    name = path.relative_to(root)
    return _TOOL_FOLDERS.isdisjoint(name.parts) and not _is_secret(prefix + name.as_posix(), path)


def _is_secret(name: str, path: Path) -> bool:
    """By any part of its name. Python source that could be imported is code, but what lies beside it stays out."""
    suspects = [part for part in name.split("/") if _SECRET_NAME.fullmatch(part)]
    if not suspects or (name == DOTENV_EXAMPLE and _is_as_sage_delivered_it(path)):
        return False
    is_source = any(path.rglob("*.py")) if path.is_dir() else path.suffix in (".py", ".pyi")
    return not (is_source and all(part.removesuffix(".py").isidentifier() for part in suspects))


def _is_as_sage_delivered_it(path: Path) -> bool:
    record = path.with_name(RECORD_NAME)
    is_readable = record.is_file() and path.is_file() and not path.is_symlink()
    return is_readable and digest_of(read_file(path, SETTINGS_MB)).encode() in read_file(record, SETTINGS_MB)


def _ignores_in(folder: Path, name: str) -> Ignores:
    if not (folder / name).is_file():
        return ()
    return ((folder, ignore_patterns(decode(read_file(folder / name, SETTINGS_MB)))),)


def ignore_patterns(text: str) -> GitIgnoreSpec:
    valid = []
    for line in text.split("\n"):
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            continue  # git passes over a malformed pattern too
        valid.append(line)
    return GitIgnoreSpec.from_lines(valid)


def _ignores_above(root: Path) -> Ignores:
    """Those of the enclosing repository, unless they ignore the very folder that the user named."""
    repository = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if repository is None:
        return ()
    ignores = _ignores_in(repository, ".git/info/exclude")
    for folder in reversed([parent for parent in root.parents if parent.is_relative_to(repository)]):
        ignores += _ignores_in(folder, ".gitignore")
    return () if root != repository and _is_ignored(root, ignores) else ignores


def _is_ignored(path: Path, ignores: Ignores) -> bool:
    for folder, spec in reversed(ignores):
        name = path.relative_to(folder).as_posix()
        verdict = spec.check_file(f"{name}/" if path.is_dir() else name).include
        if verdict is not None:
            return verdict
    return False


def select_inputs(paths: Iterable[Path]) -> Selection:
    """Each input sits in the project under its own name; a folder keeps its name and what is in it."""
    selection = Selection()
    taken: dict[str, Path] = {}
    for path in paths:
        name = Path(os.path.normpath(path.absolute())).name
        if not path.exists():
            raise InputError(f"The input {path} does not exist.")
        if taken.setdefault(name.lower(), path.resolve()) != path.resolve():
            raise InputError(f"Two inputs are both named {name}; rename one, or hand over their folders.")
        before = len(selection.files)
        if _is_secret(name, path) and not name.lower().endswith((".txt", ".json")):
            raise InputError(
                f"The input {path} looks like a key file, and SAGE stores inputs and shows them to the model."
            )
        if path.is_dir():
            selection.add_folder(path, f"{name}/", honour_ignores=False)
        elif path.is_file():
            selection.add(name, path)
        if len(selection.files) == before and not any(known.split("/")[0] == name for known in selection.files):
            raise InputError(f"The input {path} is not a regular file, or a folder that holds any.")
    return selection
