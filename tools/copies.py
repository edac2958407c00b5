"""A role's copy of the project, in which placeholders stand for the secrets."""

import io
from dataclasses import dataclass

from ..masking.mask import Mask
from ..state.text import is_binary
from ..workspace.files import ProjectFiles
from ..workspace.preview import preview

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
            return self.mask.hide(_text_of_a_pdf(self.files[path]))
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


def _text_of_a_pdf(body: bytes) -> str:
    from pypdf import PdfReader  # few projects have one
    from pypdf.errors import PyPdfError

    try:
        pages = [page.extract_text() for page in PdfReader(io.BytesIO(body)).pages]
    except (PyPdfError, ValueError, LookupError, TypeError, RecursionError) as error:
        return f"This PDF cannot be read: {error}"
    text = "\n".join(f"[Page {number}]\n{page}" for number, page in enumerate(pages, 1))
    return text if any(map(str.strip, pages)) else "This PDF holds only pictures, and no text."
