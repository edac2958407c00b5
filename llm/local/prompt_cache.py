"""The server's state after each role's instructions, kept on disk. Computing it takes a CPU many seconds."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import httpx2

from ...state.project import digest_of

_TIMEOUT_SECONDS = 600


@dataclass
class PromptCache:
    folder: Path
    model: Path
    address: str
    key: str = field(repr=False)
    _loaded: set[str] = field(default_factory=set)

    def load(self, instructions: str) -> None:
        """For the request that follows at once. If this fails, that request is only slower."""
        if instructions in self._loaded:  # from then on, the server keeps them in memory
            return
        self._loaded.add(instructions)
        with suppress(OSError):
            file = self.model.stat()
            identity = (self.model, file.st_size, file.st_mtime_ns, version("xllamacpp"), instructions)
            name = digest_of(repr(identity).encode())[:20]
            if not self._restore(name):
                self._compute_and_save(instructions, name)

    def _restore(self, name: str) -> bool:
        """A damaged file would crash the server, so each has its own digest in its name."""
        for path in self.folder.glob(f"{name}.*"):
            if path.suffix == _checksum(path) and self._post("slots/0?action=restore", filename=path.name):
                return True
            path.unlink(missing_ok=True)
        return False

    def _compute_and_save(self, instructions: str, name: str) -> None:
        """Alone, so that no goal or data of the user's is kept with them."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": "."}]
        partial = self.folder / f"{name}-{secrets.token_hex(4)}"
        try:
            computed = self._post("v1/chat/completions", messages=messages, max_tokens=1, id_slot=0)
            if computed and self._post("slots/0?action=save", filename=partial.name):
                partial.replace(self.folder / f"{name}{_checksum(partial)}")
        finally:
            partial.unlink(missing_ok=True)

    def _post(self, route: str, **body: object) -> bool:
        url, headers = f"{self.address}/{route}", {"Authorization": f"Bearer {self.key}"}
        try:
            return httpx2.post(url, json=body, headers=headers, timeout=_TIMEOUT_SECONDS, trust_env=False).is_success
        except httpx2.HTTPError:
            return False


def _checksum(path: Path) -> str:
    return f".{digest_of(path.read_bytes())[:16]}"
