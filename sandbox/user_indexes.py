"""What the user's own uv and pip settings say about where packages are, and how to connect."""

import configparser
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import platformdirs

from ..state.errors import InputError
from ..state.sources import Source, SourceKind
from ..state.text import decode

_UV_VARIABLES: dict[str, SourceKind] = {
    "UV_INDEX": "extra-index",
    "UV_EXTRA_INDEX_URL": "extra-index",
    "UV_DEFAULT_INDEX": "index",
    "UV_INDEX_URL": "index",
    "UV_FIND_LINKS": "links",
}
_OPTIONS: dict[str, SourceKind] = {"index-url": "index", "extra-index-url": "extra-index", "find-links": "links"}
_ABOUT_PLACES = {*_OPTIONS, "index", "no-index", "index-strategy"}
_TRUE = ("1", "true", "yes", "on", "y", "t")


@dataclass(frozen=True)
class UserSettings:
    pip: dict[str, str]
    uv_files: dict[Path, dict[str, Any]]
    """An earlier one wins."""

    @classmethod
    def read(cls) -> "UserSettings":
        return cls(_pip_settings(), {path: _toml(path) for path in _uv_files()})

    @property
    def no_index(self) -> bool:
        return self.pip.get("no-index", "").lower() in _TRUE or bool(self._uv_option("no-index"))

    @property
    def strategy(self) -> str:
        """uv's `index-strategy`, if one is chosen."""
        return os.environ.get("UV_INDEX_STRATEGY") or self._uv_option("index-strategy") or ""

    def places(self) -> list[Source]:
        """uv's and then pip's, with their logins. Each has the name of its setting for a file."""
        ordered = self.strategy in ("", "first-index")
        uvs = [place.model_copy(update={"ordered": ordered}) for place in self._uv_places()]
        defaults = [place for place in uvs if place.kind == "index"][:1]
        places = [place for place in uvs if place.kind != "index"] + defaults
        for option, kind in _OPTIONS.items():
            for location in map(_with_scheme, self.pip.get(option, "").split()):
                path = local_path(location)
                # pip passes over a folder that does not exist, where uv would stop.
                if path is None or path.exists() or (kind == "index" and not defaults):
                    role = "extra-index" if kind == "index" and defaults else kind
                    places.append(Source(kind=role, location=location, file=f"pip's {option}"))
        return places

    def uv_indexes(self) -> list[dict[str, Any]]:
        """The `[[index]]` tables, which may say how to log in."""
        return [index for path, table in self._uv_tables() for index in _indexes_in(table, path)]

    def other_uv_options(self) -> dict[str, Any]:
        """As one uv.toml that names no place."""
        options: dict[str, Any] = {}
        pip_options: dict[str, Any] = {}
        for document in reversed(self.uv_files.values()):
            for merged, table in ((options, document), (pip_options, document.get("pip", {}))):
                for key in table.keys() - _ABOUT_PLACES:
                    is_added = isinstance(table[key], list) and isinstance(merged.get(key), list)
                    merged[key] = table[key] + merged[key] if is_added else table[key]
        return options | {"pip": pip_options}

    def connection(self, scratch: Path) -> dict[str, str]:
        """pip's certificates, proxy and trusted hosts, as the variables that uv reads."""
        variables = {}
        if hosts := self.pip.get("trusted-host"):
            variables["UV_INSECURE_HOST"] = " ".join([*hosts.split(), *os.environ.get("UV_INSECURE_HOST", "").split()])
        if proxy := self.pip.get("proxy"):
            names = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
            variables |= dict.fromkeys(names, proxy if "://" in proxy else f"http://{proxy}")
        if "client-cert" in self.pip and not os.environ.get("SSL_CLIENT_CERT"):
            variables["SSL_CLIENT_CERT"] = str(self._pip_path("client-cert"))
        if "cert" in self.pip:
            certificates, uvs = self._pip_path("cert"), Path(os.environ.get("SSL_CERT_FILE", ""))
            if certificates.is_file() and uvs.is_file() and not uvs.samefile(certificates):
                (scratch / "both.pem").write_bytes(certificates.read_bytes() + b"\n" + uvs.read_bytes())
                certificates = scratch / "both.pem"
            variables["SSL_CERT_DIR" if certificates.is_dir() else "SSL_CERT_FILE"] = str(certificates)
        return variables

    def _pip_path(self, option: str) -> Path:
        path = Path(self.pip[option]).expanduser().absolute()
        if not os.access(path, os.R_OK):
            raise InputError(f"pip's setting `{option}` names {path}, which cannot be read.")
        return path

    def _uv_tables(self) -> list[tuple[Path, dict[str, Any]]]:
        return [(path, table) for path, whole in self.uv_files.items() for table in (whole.get("pip", {}), whole)]

    def _uv_option(self, key: str) -> Any:
        return next((table[key] for _, table in self._uv_tables() if key in table), None)

    def _uv_places(self) -> Iterator[Source]:
        by_name = {index.get("name"): index["url"] for index in self.uv_indexes()}
        for variable, kind in _UV_VARIABLES.items():
            for word in filter(None, os.environ.get(variable, "").split("," if kind == "links" else None)):
                named = re.fullmatch(r"([\w.-]+)=(.+)", word)
                name, location = named.groups() if named else (word, by_name[word]) if word in by_name else ("", word)
                yield Source(kind=kind, location=_with_scheme(location), index_name=name, file=variable)
        for path, table in self._uv_tables():
            for index in _indexes_in(table, path):
                if not index.get("explicit"):
                    kind = "index" if index.get("default") else "extra-index"
                    yield Source(kind=kind, location=index["url"], index_name=index.get("name", ""), file=str(path))
            for option, kind in _OPTIONS.items():
                value = table.get(option, [])
                for location in value if isinstance(value, list) else [value]:
                    yield Source(kind=kind, location=_with_scheme(str(location), path.parent), file=str(path))


def as_the_user_names_it(location: str) -> str | None:
    """The same index or folder of links in the user's settings, where it may carry a login."""
    settings = UserSettings.read()
    named = [place.location for place in settings.places()] + [index["url"] for index in settings.uv_indexes()]
    same = [place for place in named if place_key(place) == place_key(location)]
    return max(same, key=lambda place: "@" in place, default=None)


def local_path(location: str) -> Path | None:
    if location.startswith("/"):
        return Path(location)
    parts = urlsplit(location)
    return Path(unquote(parts.path)) if parts.scheme.rpartition("+")[2] == "file" else None


def place_key(location: str) -> tuple[str, str, str]:
    """Equal for two spellings of one place, with a login or without."""
    parts = urlsplit(_with_scheme(location))
    return parts.scheme, parts.netloc.rpartition("@")[2].lower(), unquote(parts.path).rstrip("/")


def _with_scheme(location: str, base: Path = Path()) -> str:
    if "://" in location:
        return location
    return (base / Path(location.removeprefix("file:")).expanduser()).absolute().as_uri()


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
    settings.setdefault("index-url", settings.get("pypi-url", ""))  # its older name
    return {name: value for name, value in settings.items() if value}


def _pip_files() -> list[Path]:
    """In pip's order: a later file wins."""
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return []
    folders = [*platformdirs.site_config_dir("pip", multipath=True).split(os.pathsep), "/etc"]
    if not Path(chosen).is_file():
        folders += [str(Path.home() / ".pip"), platformdirs.user_config_dir("pip")]
    folders.append(os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX") or sys.prefix)
    return [*(Path(folder, "pip.conf") for folder in folders), Path(chosen)]


def _uv_files() -> list[Path]:
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen).expanduser().absolute()]
    if os.environ.get("UV_NO_CONFIG", "").lower() in _TRUE:
        return []
    folders = [*platformdirs.site_config_dir("uv", multipath=True).split(os.pathsep), "/etc/uv"]
    systems = [Path(folder, "uv.toml") for folder in folders if Path(folder, "uv.toml").is_file()]
    if os.environ.get("UV_NO_SYSTEM_CONFIG", "").lower() in _TRUE:
        systems = []
    users = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "uv", "uv.toml")
    return list(filter(Path.is_file, [users, *systems[:1]]))


def _toml(path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(decode(path.read_bytes()))
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} cannot be read: {error}.") from error
    if not isinstance(document.get("pip", {}), dict):
        raise InputError(f"{path}: `pip` must be a table.")
    return document


def _indexes_in(table: dict[str, Any], path: Path) -> list[dict[str, Any]]:
    try:
        return [index | {"url": _with_scheme(index["url"], path.parent)} for index in table.get("index", [])]
    except (TypeError, KeyError):
        raise InputError(f"{path}: each `[[index]]` must be a table with a `url`.") from None
