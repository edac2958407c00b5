"""A role's copy of the project, in which placeholders stand for the secrets."""

from dataclasses import dataclass

from ..masking.mask import Mask
from ..state.text import is_binary
from ..workspace.files import ProjectFiles
from ..workspace.preview import preview
from ..workspace.preview.documents import text_of

_LARGEST_FILE = 16 * 2**20


@dataclass(frozen=True)
class Copy:
    files: ProjectFiles
    mask: Mask

    def under(self, path: str) -> list[str]:
        return [name for name in self.files if not path or name == path or name.startswith(f"{path}/")]

    def text(self, path: str) -> str:
        """Masked before it is searched, since a search could otherwise spell a secret out."""
        if path.lower().endswith(".pdf"):
            return self.mask.hide(text_of(self.files[path]))
        return self.mask.hide(self.files.text(path) if self._is_text(path) else preview(path, self.files[path]))

    def to_run(self) -> dict[str, bytes]:
        """A command could print a secret in a form that no mask would know."""
        bodies = dict(self.files)
        for path in filter(self._is_text, self.files):
            text = bodies[path].decode("utf-8", "replace") if path.endswith(".ipynb") else self.files.text(path)
            if (hidden := self.mask.hide(text)) != text:
                bodies[path] = hidden.encode()
        return bodies

    def _is_text(self, path: str) -> bool:
        stored = self.files.stored.get(path)
        return stored is None or (stored.size <= _LARGEST_FILE and not is_binary(self.files[path]))
