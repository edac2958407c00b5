"""Resumable, checksummed downloads from the Hugging Face hub.

huggingface_hub would start an interrupted download again from its first byte, so this speaks to the hub directly.
"""

import hashlib
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

from ...state.errors import UnavailableError

_REFUSALS = {401, 403, 404, 410, 451}
_PAUSES = (0.2, 1.0, 3.0)
"""Seconds before each new try of a transfer that brought no bytes."""


class RefusedError(UnavailableError):
    """The hub answers, but will not hand over this model."""


class UnreachableError(UnavailableError):
    """The hub does not answer, or not as a hub does."""


@dataclass(frozen=True)
class RemoteFile:
    repo: str
    name: str
    size: int
    checksum: str
    """SHA-256 for a large file, git's object id for a small one."""
    path: Path
    """Where it goes."""

    @property
    def partial(self) -> Path:
        # The checksum in the name keeps bytes of two revisions from being joined.
        return self.path.with_name(f"{self.name}.{self.checksum[:16]}.part")

    def bytes_downloaded(self) -> int:
        present = [path for path in (self.path, self.partial) if path.exists()]
        return min(present[0].stat().st_size, self.size) if present else 0

    def matches(self, path: Path) -> bool:
        if not path.exists() or path.stat().st_size != self.size:
            return False
        digest = hashlib.sha256() if len(self.checksum) == 64 else hashlib.sha1(b"blob %d\0" % self.size)
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: digest).hexdigest() == self.checksum


def describe(repo: str, name: str, folder: Path) -> RemoteFile:
    """Ask for a file's size and checksum."""
    with _client() as client:
        response = client.head(_url(repo, name))
        # A large file's facts are on the redirect to its storage; any other redirect leads to the facts.
        for _ in range(client.max_redirects):
            if response.next_request is None or "x-linked-size" in response.headers:
                break
            response = client.send(response.next_request)
        _check_status(response, repo)
    size = response.headers.get("x-linked-size") or response.headers.get("content-length", "")
    etag = response.headers.get("x-linked-etag") or response.headers.get("etag", "")
    checksum = re.fullmatch(r'(?:W/)?"?([0-9a-f]{64}|[0-9a-f]{40})"?', etag)
    if not (checksum and size.isdecimal()):
        raise UnreachableError(
            f"{_shown_endpoint()} gave no size and checksum for {name}; a proxy or login page may be in the way."
        )
    return RemoteFile(repo, name, int(size), checksum[1], folder / name)


def download(file: RemoteFile, on_bytes: Callable[[int], None]) -> None:
    """The file gets its name only once its checksum is right."""
    if file.matches(file.path):
        return
    file.path.unlink(missing_ok=True)
    for _ in range(2):  # a crash may have damaged the bytes that the first round resumes from
        _fetch_rest(file, on_bytes)
        if file.matches(file.partial):
            file.partial.replace(file.path)
            return
        file.partial.unlink()
    raise UnavailableError(f"{file.name} of {file.repo} arrived damaged twice (wrong checksum); try again later.")


def _fetch_rest(file: RemoteFile, on_bytes: Callable[[int], None]) -> None:
    """Keep resuming for as long as that gets further."""
    file.partial.touch()
    furthest, pauses = file.partial.stat().st_size, list(_PAUSES)
    while file.partial.stat().st_size < file.size:
        try:
            _fetch_once(file, on_bytes)
        except UnreachableError as error:
            if file.partial.stat().st_size > furthest:
                furthest, pauses = file.partial.stat().st_size, list(_PAUSES)
            elif pauses:
                time.sleep(pauses.pop(0))
            else:
                raise UnreachableError(f"{error} The download continues from where it stopped.") from error


def _fetch_once(file: RemoteFile, on_bytes: Callable[[int], None]) -> None:
    have = file.partial.stat().st_size
    headers = {"Range": f"bytes={have}-"} if have else {}
    url = _url(file.repo, file.name)
    with _client() as client, client.stream("GET", url, headers=headers, follow_redirects=True) as response:
        _check_status(response, file.repo)
        # A server that ignores Range sends the whole file.
        with file.partial.open("ab" if response.status_code == 206 else "wb") as out:
            for chunk in response.iter_bytes():
                out.write(chunk)
                if out.tell() > file.size:
                    break
                on_bytes(out.tell())
    if file.partial.stat().st_size < file.size:
        raise UnreachableError(f"{_shown_endpoint()} sent only part of {file.name}; try again later.")


@contextmanager
def _client() -> Iterator[httpx2.Client]:
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in {"1", "on", "true", "yes"}:
        raise UnreachableError("The local model is not downloaded yet, and HF_HUB_OFFLINE forbids downloading it.")
    seconds = os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", "")
    timeout = httpx2.Timeout(int(seconds) if seconds.isdecimal() else 30, connect=10)
    try:
        # Sizes and ranges must count the file's own bytes, not compressed ones.
        with httpx2.Client(timeout=timeout, headers={"Accept-Encoding": "identity"}) as client:
            yield client
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        reason = str(error).rstrip(".") or type(error).__name__
        raise UnreachableError(
            f"Cannot download the local model from {_shown_endpoint()} ({reason}); "
            "check the connection, or pass --model a .gguf file."
        ) from error


def _check_status(response: httpx2.Response, repo: str) -> None:
    if response.status_code in _REFUSALS:
        raise RefusedError(f"{_shown_endpoint()} refused {repo} (HTTP {response.status_code}).")
    if response.is_error:
        raise UnreachableError(f"{_shown_endpoint()} answered HTTP {response.status_code} for {repo}; try again later.")


def _endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _shown_endpoint() -> str:
    """A mirror's address may hold a password."""
    return re.sub(r"//[^/]*@", "//", _endpoint())


def _url(repo: str, name: str) -> str:
    return f"{_endpoint()}/{repo}/resolve/main/{name}"
