"""Running uv where no project can configure it, while the user's own index settings still apply."""

import os
import re
import subprocess
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from uv import find_uv_bin

from ..state.errors import UnavailableError
from .scratch import scratch_folder
from .search import Search
from .user_indexes import UserSettings

# These would aim uv at another environment, add packages of their own, or start the environment's Python.
_NOT_FOR_SAGE = re.compile(
    r"VIRTUAL_ENV|CONDA_PREFIX|PYTHON(PATH|HOME)|FORCE_COLOR|CLICOLOR_FORCE"
    r"|UV_(PYTHON|PROJECT.*|WORKING_DIR.*|SYSTEM_PYTHON|COMPILE_BYTECODE|VENV_.*|OVERRIDE|REQUIRE_HASHES|LINK_MODE"
    r"|NO_SOURCES.*|NO_VERIFY_HASHES)"
)
# A search stands for these.
_PLACES = re.compile(r"UV_(DEFAULT_INDEX.*|INDEX|INDEX_URL|EXTRA_INDEX_URL|FIND_LINKS|INDEX_STRATEGY|NO_CONFIG)")
_HOW_TO_CONNECT = re.compile(
    r"UV_(OFFLINE|INSECURE_HOST|NATIVE_TLS|SYSTEM_CERTS|TLS_.*|HTTP_.*)|SSL_(CERT_FILE|CERT_DIR|CLIENT_CERT)"
    r"|(?i:(https?|all|no)_proxy)"
)
_MACHINE_TROUBLE = re.compile(
    r"Failed to fetch|error sending request|Request failed after|dns error|timed out|Connection (refused|reset)"
    r"|No space left|Disk quota|Permission denied|Read-only file|Failed to initialize cache|network was disabled"
    r"|HTTP status server error|valid authentication credentials"
)
_PLAIN_OUTPUT = ("--color=never", "--no-progress")
_URL_SECRET = re.compile(r"(?<=://)[^/\s@]+@")


class NotInstallable(Exception):
    """The message is uv's."""


class Refused(NotInstallable):
    """Any change to the requirements that got past this would install something that the project did not ask for."""


@dataclass(frozen=True)
class Uv:
    folder: Path

    def run(self, arguments: Sequence[str], **variables: str) -> subprocess.CompletedProcess[str]:
        """For a command that looks for no package."""
        return self._run(arguments, "", _users_variables() | variables)

    def pip(
        self,
        arguments: Sequence[str],
        stdin: str = "",
        search: Search | None = None,
        unbuilding_cache: Path | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """`uv pip`, on the places of this search and no others. By default they are the user's.

        Where uv is let near an archive, it gets a cache in which any build fails before it runs code: a file has the
        name of the folder for builds.
        """
        search = search or Search.of([], UserSettings.read())
        variables = {name: value for name, value in _users_variables().items() if not _PLACES.fullmatch(name)}
        settings = search.uv_toml()
        if search.unread:
            unbuilding_cache = unbuilding_cache or self.folder / "unbuilding"
        if unbuilding_cache:
            unbuilding_cache.mkdir(parents=True, exist_ok=True)
            (unbuilding_cache / "builds-v0").touch()
            arguments = [*arguments, "--cache-dir", str(unbuilding_cache)]
            variables.pop("UV_NO_CACHE", None)
            settings["no-cache"] = False
        with scratch_folder() as scratch:
            # In a file, since a variable can only add to the places in the user's uv.toml, and none says `no-index`.
            (scratch / "uv.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
            variables |= connection_variables(search.user, scratch) | {"UV_CONFIG_FILE": str(scratch / "uv.toml")}
            return self._run(["pip", *arguments], stdin, variables)

    def _run(self, arguments: Sequence[str], stdin: str, variables: dict[str, str]) -> subprocess.CompletedProcess[str]:
        self.folder.mkdir(parents=True, exist_ok=True)
        # uv stops at the first uv.toml on its way up from the working folder.
        (self.folder / "uv.toml").write_bytes(b"")
        return subprocess.run(
            [find_uv_bin(), *_PLAIN_OUTPUT, *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=self.folder,
            env=variables,
            check=False,
        )


def connection_variables(user: UserSettings, scratch: Path) -> dict[str, str]:
    """The user's certificates and proxy, from uv's variables and from pip's settings."""
    variables = {name: value for name, value in os.environ.items() if _HOW_TO_CONNECT.fullmatch(name)}
    return variables | user.connection(scratch)


def certificates_in(variables: Mapping[str, str]) -> list[Path]:
    lists = [value for name, value in variables.items() if name.startswith("SSL_")]
    return [Path(path) for paths in lists for path in paths.split(os.pathsep) if path and Path(path).exists()]


def _users_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _NOT_FOR_SAGE.fullmatch(name)} | {
        "UV_NO_WRAP": "1"
    }


def hashes_in(pylock: str) -> dict[str, list[str]]:
    """By `name==version`. This is the format for which uv works out a hash that the index does not give."""
    found = {}
    for package in tomllib.loads(pylock).get("packages", []):
        files = [*package.get("wheels", []), package.get("sdist", {})]
        digests = {file["hashes"]["sha256"] for file in files if "sha256" in file.get("hashes", {})}
        found[f"{package['name']}=={package.get('version')}"] = [f"sha256:{digest}" for digest in sorted(digests)]
    return found


def is_machine_trouble(result: subprocess.CompletedProcess[str]) -> bool:
    """Whether uv failed for a reason that no change to the project would mend."""
    own_words = result.stderr.partition("[stderr]")[0]  # a build's output follows
    return result.returncode < 0 or (result.returncode > 0 and bool(_MACHINE_TROUBLE.search(own_words)))


def complaint(result: subprocess.CompletedProcess[str]) -> str:
    """What uv held against the requirements. Trouble with the index or the disk is raised instead."""
    text = re.sub(r"^[\s\u00d7\u2500-\u257f\u25b6]+", "", result.stderr, flags=re.MULTILINE)  # uv draws a tree
    text = _URL_SECRET.sub("", text).strip()
    text = re.sub(r"^warning: .*\n", "", text, flags=re.MULTILINE)
    if is_machine_trouble(result):
        reason = " ".join(text.split())[:500]
        raise UnavailableError(f"Packages could not be fetched from the index or stored: {reason}")
    return text
