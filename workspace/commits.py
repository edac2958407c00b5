"""How a work tree differs from an earlier commit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from ..state.errors import InputError
from ..state.project import Tree, digest_of
from .folders import Selection, is_plain_member
from .repository import Repository


@dataclass(frozen=True)
class Difference:
    folder: Path
    commit: str

    @classmethod
    def since(cls, folder: Path, name: str) -> "Difference":
        """From where the work tree's branch left that commit, so that what it has gained since is no deletion."""
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder.")
        return cls(folder.resolve(), Repository(folder.resolve()).fork_point(name))

    @cached_property
    def _repository(self) -> Repository:
        return Repository(self.folder)

    @cached_property
    def _committed(self) -> dict[str, str]:
        files = self._repository.plain_files(self.commit).items()
        return {name: blob for name, blob in files if is_plain_member(self.folder, (self.folder / name).resolve())}

    @cached_property
    def selection(self) -> Selection:
        """The work tree. An ignore list cannot hide a file that the commit has."""
        selection = Selection()
        selection.add_folder(self.folder)
        for name in self._committed.keys() - selection.files.keys():
            if (self.folder / name).is_file():
                selection.add(name, self.folder / name)
        selection.left_out = [name for name in selection.left_out if name not in selection.files]
        return selection

    @cached_property
    def _edited_and_new(self) -> tuple[list[str], list[str]]:
        edited, new = self._repository.uncommitted(self.commit, list(self.selection.files))
        return [name for name in edited if name in self._committed], new

    @property
    def digest(self) -> str:
        """Empty if nothing differs."""
        edited, new = self._edited_and_new
        places = {name: self.selection.files.get(name) for name in (*edited, *new)}
        parts = [f"{name} {place and digest_of(place.read_bytes())}" for name, place in places.items()]
        return digest_of("\0".join([self.commit, *parts]).encode(errors="replace")) if parts else ""

    @property
    def messages(self) -> str:
        return self._repository.messages_since(self.commit)

    def as_committed(self, name: str) -> bytes:
        return self._repository.blob(self._committed[name]) if name in self._committed else b""

    def committed_tree(self, work: Tree, keep_all: Callable[[Iterable[bytes]], list[str]], keys: Iterable[str]) -> Tree:
        """An unchanged file is the work tree's, as git's filters left it. The rest pass the same guards as those."""
        edited, new = self._edited_and_new
        with TemporaryDirectory() as folder:
            earlier = Selection()
            for name in edited:
                (place := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
                place.write_bytes(self.as_committed(name))
                place.chmod((work[name].mode or 0o644) if name in work else 0o644)
                earlier.add(name, place)
            gone = {*edited, *new}
            return {name: file for name, file in work.items() if name not in gone} | earlier.store(keep_all, keys)
