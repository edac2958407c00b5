"""Old source releases, listed in releases.toml and fetched into the cache. None of their code runs here."""

import datetime
import json
import sys
import tarfile
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import httpx2
from pydantic import BaseModel, Field, PositiveInt, TypeAdapter, ValidationError

from ..reading import read_file
from ..sandbox.scratch import scratch_folder
from ..sandbox.user_indexes import local_path
from ..sandbox.uv import Uv, complaint
from ..state.errors import InputError, UnavailableError
from ..state.options import Settings
from ..state.paths import inside_project
from ..state.project import digest_of
from ..state.text import decode, visible
from ..workspace.delivery import write_files
from ..workspace.folders import Selection
from .records import TaskLabel
from .task import Text, cause_of

_LIST = "releases.toml"

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]
Python = Annotated[str, Field(pattern=r"^3\.\d+$")]


class OwnTime(BaseModel, frozen=True, extra="forbid"):
    passed: PositiveInt
    python: Python
    packages_of: datetime.date


class Listing(BaseModel, frozen=True, extra="forbid"):
    version: Annotated[str, Field(pattern=r"^\d[A-Za-z0-9.]*$")]
    command: Text
    tools: list[Name] = []
    """What the command needs besides the release's own requirements. Only the grader is told."""
    python: Python
    own_time: OwnTime
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Release(Listing, frozen=True):
    """Complete in itself, since a worker may have no access to the cache that it was fetched into."""

    name: str
    project: dict[str, bytes]

    @property
    def label(self) -> TaskLabel:
        content = json.dumps([self.sha256, self.command, self.tools, self.python, self.own_time.passed])
        return TaskLabel(name=self.name, digest=digest_of(content.encode())[:16])

    def on_its_python(self, settings: Settings) -> Settings:
        return settings.model_copy(update={"python": self.python})


def load_releases(cache: Path, folder: Path | None = None, only: Sequence[str] = ()) -> list[Release]:
    """The bundled releases or those that `folder` lists, by name."""
    listings = read_listings(folder)
    for wanted in only:
        if wanted not in listings:
            raise InputError(f"No release of this suite is named {wanted!r}. They are: {', '.join(listings)}.")
    releases = []
    for name in sorted(set(only or listings)):
        listing = listings[name]
        project = source_of(name, listing.version, listing.sha256, listing.python, cache)
        releases.append(Release(name=name, project=project, **dict(listing)))
    return releases


def read_listings(folder: Path | None = None) -> dict[str, Listing]:
    path = (folder or Path(__file__).parent) / _LIST
    try:
        listings = TypeAdapter(dict[Name, Listing]).validate_python(tomllib.loads(decode(read_file(path))))
    except ValidationError as error:
        raise InputError(visible(f"{path}: {cause_of(error)}.")) from error
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    if not listings:
        raise InputError(f"{path} lists no releases.")
    return listings


def source_of(name: str, version: str, sha256: str, python: str, cache: Path) -> dict[str, bytes]:
    path = cache / "releases" / f"{name}-{version}.tar.gz"
    if path.is_file() and digest_of(path.read_bytes()) == sha256:
        return _unpacked(path)
    try:
        body = _download(_address(f"{name}=={version}", python, Uv(cache / "uv")))
    except (httpx2.HTTPError, OSError) as error:
        reason = f"HTTP {error.response.status_code}" if isinstance(error, httpx2.HTTPStatusError) else str(error)
        raise UnavailableError(
            f"The source of {name} {version} could not be fetched ({reason}); try again, or save it as {path}."
        ) from error
    if digest_of(body) != sha256:
        raise UnavailableError(f"The index's source of {name} {version} does not have the listed sha256.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(body)
    return _unpacked(path)


def _address(requirement: str, python: str, uv: Uv) -> str:
    """With --no-deps uv needs no metadata, so it builds nothing. --no-build would hide the source archive."""
    arguments = ["compile", "-", "--no-deps", "--format", "pylock.toml"]
    result = uv.pip([*arguments, "--python", sys.executable, "--python-version", python], requirement)
    if result.returncode:
        raise UnavailableError(f"The index does not offer {requirement}: {' '.join(complaint(result).split())}")
    source = tomllib.loads(result.stdout)["packages"][0].get("sdist")
    if source is None:
        raise UnavailableError(f"The index offers no source archive of {requirement}, or uv is set to wheels only.")
    return str(source.get("url") or (uv.folder / source["path"]).resolve())


def _download(address: str) -> bytes:
    if path := local_path(address):
        return path.read_bytes()
    # The digest is of the archive's own bytes, which a server must not compress again.
    response = httpx2.get(address, headers={"Accept-Encoding": "identity"}, follow_redirects=True, timeout=60)
    return response.raise_for_status().content


def _unpacked(archive: Path) -> dict[str, bytes]:
    with scratch_folder() as scratch:
        try:
            with tarfile.open(archive) as opened:
                # Debian 12's Python lacks the filters that make `extractall` safe.
                readers = {inside_project(one.name): opened.extractfile(one) for one in opened if one.isfile()}
                write_files({name: reader.read() for name, reader in readers.items() if reader}, {}, scratch)
        except (tarfile.TarError, ValueError) as error:
            raise InputError(f"{archive} cannot be unpacked as a tar archive.") from error
        tops = list(scratch.iterdir())
        if len(tops) != 1 or not tops[0].is_dir():
            raise InputError(f"{archive} does not hold one folder, as a source release does.")
        selection = Selection()
        selection.add_folder(tops[0], honour_ignores=False)
        return {name: path.read_bytes() for name, path in selection.files.items()}
