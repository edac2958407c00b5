"""A password in a dependency file's URL stays in the user's folder: SAGE stores, shows and edits the file without."""

import re
from pathlib import Path

from ..state.sources import MASK, masked, unmasked
from ..state.text import decode, encoding_of
from .files import ProjectFiles

_DEPENDENCY_FILE = re.compile(
    r".*(?:requirement|constraint|\breqs?\b).*\.(?:txt|in)"
    r"|(?:.*/)?(?:pyproject\.toml|uv\.toml|setup\.cfg|setup\.py|tox\.ini|pip\.conf|environment\.ya?ml"
    r"|pipfile|pipfile\.lock|poetry\.lock|uv\.lock|pylock\.toml)",
    re.IGNORECASE,
)
_INLINE_METADATA = re.compile(rb"^(?:\xef\xbb\xbf)?# /// script\s*\n(?:#.*\n)*?# ///", re.MULTILINE)


def without_logins(path: str, body: bytes) -> bytes:
    if not _DEPENDENCY_FILE.fullmatch(path):
        return _INLINE_METADATA.sub(lambda block: _masked(block[0]), body) if path.endswith(".py") else body
    return _masked(body)


def _masked(body: bytes) -> bytes:
    codec = _exact_codec(body)
    text = body.decode(codec, "replace")
    return body if masked(text) == text else masked(text).encode(codec)


class WithLogins(ProjectFiles):
    """The files as they are handed back, with the passwords that the user's own `folder` has."""

    def __init__(self, files: ProjectFiles, folder: str | None) -> None:
        super().__init__(files.project, files.bodies, files._outputs)
        self._folder = folder

    def __getitem__(self, path: str) -> bytes:
        body = super().__getitem__(path)
        may_have_logins = _DEPENDENCY_FILE.fullmatch(path) or (path.endswith(".py") and _INLINE_METADATA.search(body))
        if not (self._folder and may_have_logins and Path(self._folder, path).is_file()):
            return body
        original, codec = Path(self._folder, path).read_bytes(), _exact_codec(body)
        if body == without_logins(path, original):
            return original
        text = body.decode(codec, "replace")
        return unmasked(text, decode(original, path)).encode(codec) if MASK in text else body


def _exact_codec(body: bytes) -> str:
    """One that gives every other byte back as it was."""
    return encoding_of(body) if encoding_of(body).startswith(("utf-16", "utf-32")) else "latin-1"
