"""The package indexes that the user's own uv and pip settings name."""

import configparser
import os
import sys
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import platformdirs

from ..state.errors import InputError
from ..state.sources import Source, is_public, masked
from ..state.text import decode

_UV_INDEXES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL")
_PIP_PLACES = ("index-url", "extra-index-url", "find-links")


def pip_as_uv_variables() -> dict[str, str]:
    """uv's own indexes win: joining pip's to them would let a later index outbid the first."""
    pip = _pip_settings()
    variables = {}
    if "index-url" in pip and not _has_uv_default():
        variables["UV_DEFAULT_INDEX"] = _with_scheme(pip["index-url"].strip())
    if "trusted-host" in pip:
        variables["UV_INSECURE_HOST"] = " ".join(pip["trusted-host"].split())
    if _uv_indexes():
        return variables
    if links := _present(pip.get("find-links", "")):
        variables["UV_FIND_LINKS"] = ",".join(links)
    if extras := _present(pip.get("extra-index-url", "")):
        variables["UV_EXTRA_INDEX_URL"] = " ".join(extras)
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # pip takes the best release of all its indexes
    return variables


def own_places() -> list[Source]:
    """The user's indexes and links that compete with the public index, where the highest version would win."""
    pip, file = _pip_in_force(), "Your pip or uv configuration"
    indexes = _present(pip.get("extra-index-url", ""))
    if public_extra_index():
        indexes = [url for url in (*_present(pip.get("index-url", "")), *indexes) if not is_public(url)]
    links = _present(" ".join([*os.environ.get("UV_FIND_LINKS", "").split(","), pip.get("find-links", "")]))
    places = [Source(kind="links", location=masked(url), file=file) for url in links]
    return places + [Source(kind="extra-index", location=masked(url), file=file) for url in indexes]


def public_extra_index() -> str | None:
    """Some name their own index first, and the public one as an extra."""
    return next(filter(is_public, _pip_in_force().get("extra-index-url", "").split()), None)


def _pip_in_force() -> dict[str, str]:
    return {} if _uv_indexes() else _pip_settings()


def as_the_user_names_it(location: str) -> str | None:
    """The same index or folder of links in the user's settings, where it may carry a login."""
    pip = _pip_settings()
    named = [*_uv_indexes(), *os.environ.get("UV_FIND_LINKS", "").split(",")]
    named += [link for table in _uv_tables() for link in table.get("find-links", [])]
    named += [place for option in _PIP_PLACES for place in pip.get(option, "").split()]
    return next((place for place in named if place and _address(place) == _address(location)), None)


def local_path(location: str) -> Path | None:
    if location.startswith("/"):
        return Path(location)
    parts = urlsplit(location)
    return Path(unquote(parts.path)) if parts.scheme.rpartition("+")[2] == "file" else None


def _address(location: str) -> tuple[str, str, str]:
    parts = urlsplit(_with_scheme(location))
    return parts.scheme, parts.netloc.rpartition("@")[2].lower(), unquote(parts.path).rstrip("/")


def _with_scheme(location: str) -> str:
    return location if "://" in location else Path(location).expanduser().absolute().as_uri()


def _present(locations: str) -> list[str]:
    """pip passes over a folder that does not exist, where uv would stop."""
    places = map(_with_scheme, locations.split())
    return [place for place in places if (path := local_path(place)) is None or path.exists()]


def _pip_settings() -> dict[str, str]:
    parser = configparser.RawConfigParser(strict=False)
    for path in _pip_files():
        try:
            parser.read_string(decode(path.read_bytes()) if os.access(path, os.R_OK) and path.is_file() else "")
        except configparser.Error:  # its message quotes the line, which may hold a password
            raise InputError(f"{path} is not a valid pip configuration file.") from None
    settings: dict[str, str] = {}
    for section in filter(parser.has_section, ("global", "install")):
        settings |= {name.replace("_", "-").removeprefix("--"): value for name, value in parser.items(section)}
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            settings[name.removeprefix("PIP_").lower().replace("_", "-")] = value
    return {name: value for name, value in settings.items() if value}


def _pip_files() -> list[Path]:
    """In pip's order: a later file wins."""
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return []
    folders = [*platformdirs.site_config_dir("pip", multipath=True).split(os.pathsep), "/etc"]
    if not Path(chosen).is_file():
        folders += [str(Path.home() / ".pip"), platformdirs.user_config_dir("pip")]
    folders.append(os.environ.get("VIRTUAL_ENV", sys.prefix))
    return [*(Path(folder, "pip.conf") for folder in folders), Path(chosen)]


def _uv_tables() -> list[dict[str, Any]]:
    paths = [platformdirs.user_config_path("uv") / "uv.toml", platformdirs.site_config_path("uv") / "uv.toml"]
    paths.append(Path("/etc/uv/uv.toml"))
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        paths = [Path(chosen)]
    tables = []
    for path in filter(Path.is_file, paths):
        try:
            document = tomllib.loads(decode(path.read_bytes()))
        except (OSError, tomllib.TOMLDecodeError) as error:
            raise InputError(f"{path} cannot be read: {error}.") from error
        tables += [document, document.get("pip", {})]
    return tables


def _uv_indexes() -> list[str]:
    words = [word for name in _UV_INDEXES for word in os.environ.get(name, "").split()]
    found = [word.partition("=")[2] if "=" in word.partition("/")[0] else word for word in words]
    for table in _uv_tables():
        found += [index.get("url", "") for index in table.get("index", [])]
        found += [table.get("index-url", ""), *table.get("extra-index-url", [])]
    return list(filter(None, found))


def _has_uv_default() -> bool:
    if os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL"):
        return True
    tables = _uv_tables()
    indexes = [index for table in tables for index in table.get("index", [])]
    return any("index-url" in table for table in tables) or any(index.get("default") for index in indexes)
