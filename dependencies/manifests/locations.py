"""A requirement that says where its package is, and the indexes that a file names."""

import posixpath
import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from ...state.sources import Source, SourceKind, is_public, masked
from .declarations import NAMED, REMOTE, Fact

ARCHIVES = (".whl", ".zip", ".gz", ".tgz", ".bz2", ".xz")
_VERSION_CONTROL = ("git", "hg", "svn", "bzr")


class Located(NamedTuple):
    name: str
    """As given, or else as the last part of the location suggests. uv checks it against the package's own."""
    extras: list[str]
    location: str
    marker: str

    @property
    def requirement(self) -> str:
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        return self.name + extras + (f"; {self.marker}" if self.marker else "")


def parse_located(text: str) -> Located:
    named = None if REMOTE.match(text) else NAMED.fullmatch(text)
    target = named[3] if named else text
    location, *marker = re.split(r"\s+;|;\s+" if REMOTE.match(target) else ";", target, maxsplit=1)
    location, _, fragment = location.strip().partition("#")
    location, extras = _without_extras(location)
    options = fragment.split("&")
    egg, egg_extras = _without_extras(next((each[4:] for each in options if each.startswith("egg=")), ""))
    if not REMOTE.match(location):
        location = local_form(location)
    name = named[1] if named else _without_version(egg) or _suggested_name(location)
    if kept := "&".join(each for each in options if each and not each.startswith("egg=")):
        location += f"#{kept}" if REMOTE.match(location) else ""
    extras += egg_extras + re.findall(r"[\w.-]+", named[2] or "" if named else "")
    return Located(name, extras, re.sub(r"^git://", "git+git://", location), "".join(marker).strip())


def local_form(location: str) -> str:
    """A path, for a `file:` URL."""
    if not location.startswith("file:"):
        return location
    return unquote(re.sub(r"^file:(?:/*(?:\$\{PROJECT_ROOT\}|\{root:uri\})/?|//(?=[./]))?", "", location)) or "."


def located_by(name: str, extras: str, details: dict[str, Any]) -> str | None:
    """As a requirement by URL, for a table of Poetry, Pipenv or uv that says where the package is."""
    part = f"#subdirectory={details['subdirectory']}" if "subdirectory" in details else ""
    for system in details.keys() & _VERSION_CONTROL:
        url = re.sub(r"^([\w.-]+@[\w.-]+):", r"ssh://\1/", str(details[system]).removeprefix(f"{system}+"))
        revision = next((f"@{details[key]}" for key in ("rev", "tag", "branch", "ref") if key in details), "")
        return f"{name}{extras} @ {system}+{url}{revision}{part}"
    for key in details.keys() & {"path", "file", "url"}:
        place = str(details[key])
        is_bare_path = not re.match(r"[\w+]+:|[/~$.]", place)
        return f"{name}{extras} @ {'./' if is_bare_path else ''}{place}{part}"
    return None


def index_facts(kind: SourceKind, url: object, line: int, package: str = "", **details: Any) -> list[Fact]:
    """Nothing for the public index, for which the user's own settings may name a mirror."""
    if not url or is_public(url):
        return []
    name = details.pop("index_name", "")
    source = Source(
        kind=kind,
        location=masked(str(url).strip()),
        package=canonicalize_name(package),
        index_name=name if re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII) else "",
        **details,
    )
    return [Fact("source", "", line, source=source)]


def link_facts(link: str, line: int) -> list[Fact]:
    """One of setuptools' `dependency_links`: a page to search, or the place of one package."""
    if "#egg=" in link or link.partition("#")[0].endswith(ARCHIVES) or link.startswith(_VERSION_CONTROL):
        return [Fact("whereabouts", link, line)]
    return index_facts("links", link, line)


def _without_extras(text: str) -> tuple[str, list[str]]:
    found = re.fullmatch(r"(.*)\[([\w\s,.-]*)\]", text)
    return (found[1].strip(), re.findall(r"[\w.-]+", found[2])) if found else (text, [])


def _without_version(text: str) -> str:
    return re.split(r"-(?:v?\d+(?:\.|$)|dev$)|[=<>]", text)[0]


def _suggested_name(location: str) -> str:
    path = re.sub(r"@[^/]*$", "", location.partition("?")[0]).replace("\\", "/").rstrip("/")
    if path.endswith(".whl"):
        return posixpath.basename(path).partition("-")[0]
    repository = re.split(r"(?:/-)?/(?:archive|tarball|zipball)/", path)[0]
    return _without_version(re.sub(r"\.(?:git|zip|tgz|tar\.\w+)$", "", posixpath.basename(repository)))
