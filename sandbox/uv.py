"""Running uv where no project can configure it, while the user's own index settings still apply."""

import os
import re
import subprocess
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

import tomlkit
from uv import find_uv_bin

from ..state.errors import UnavailableError
from ..state.options import Isolation
from .invocation import Invocation, Limits
from .isolation import run_isolated
from .scratch import scratch_folder
from .search import Search
from .user_indexes import UserSettings, local_path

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


@dataclass(frozen=True)
class Uv:
    folder: Path

    def run(self, arguments: Sequence[str], stdin: str = "", **variables: str) -> subprocess.CompletedProcess[str]:
        """For a command that looks for no package."""
        return self._run(arguments, stdin, _users_variables() | variables)

    def pip(
        self, arguments: Sequence[str], stdin: str = "", search: Search | None = None
    ) -> subprocess.CompletedProcess[str]:
        """`uv pip`, on the places of this search and no others. By default they are the user's."""
        search = search or Search.of([], UserSettings.read())
        variables = {name: value for name, value in _users_variables().items() if not _PLACES.fullmatch(name)}
        with scratch_folder() as scratch:
            return self._run(["pip", *arguments], stdin, variables | _settings(search, scratch))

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

    def pip_building(
        self,
        arguments: Sequence[str],
        isolation: Isolation,
        places: Sequence[str],
        writable: Sequence[Path],
        search: Search,
    ) -> tuple[subprocess.CompletedProcess[str], list[str]]:
        """A source distribution runs its own code, so uv itself goes inside, with a cache that is thrown away.

        Also gives the pins that uv installed for the builds.
        """
        with scratch_folder() as scratch:
            variables = _settings(search, scratch)
            if date := os.environ.get("UV_EXCLUDE_NEWER"):
                variables["UV_EXCLUDE_NEWER"] = date
            named = [*places, *(place.location for place in search.places)]
            local = [path for place in named for path in _on_this_machine(place)]
            variables["UV_CACHE_DIR"] = str(scratch / "cache")
            variables |= {"PATH": "/usr/local/bin:/usr/bin:/bin", "UV_LINK_MODE": "copy", "UV_NO_WRAP": "1"}
            invocation = Invocation(
                argv=[find_uv_bin(), *_PLAIN_OUTPUT, "pip", *arguments],
                workdir=scratch,
                scratch=scratch,
                readable=[Path(find_uv_bin()), *local, *certificates_in(variables)],
                writable=list(writable),
                env=variables | {"RUST_LOG": "uv_dispatch=debug"},
                limits=Limits(seconds=1200),
                network=True,
            )
            outcome = run_isolated(invocation, isolation)
        installed = " ".join(re.findall(r"^DEBUG Installing build requirements?: (.*)", outcome.stderr, re.MULTILINE))
        stderr = re.sub(r"^DEBUG .*\n", "", outcome.stderr, flags=re.MULTILINE)
        result = subprocess.CompletedProcess(arguments, outcome.exit_code, outcome.stdout, stderr)
        return result, sorted(set(re.findall(r"[\w.-]+==[^\s,]+", installed)))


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


def _settings(search: Search, scratch: Path) -> dict[str, str]:
    """In a file, since a variable can only add to the places in the user's uv.toml, and none says `no-index`."""
    (scratch / "uv.toml").write_text(tomlkit.dumps(search.uv_toml()), encoding="utf-8")
    return connection_variables(search.user, scratch) | {"UV_CONFIG_FILE": str(scratch / "uv.toml")}


def _on_this_machine(place: str) -> Iterator[Path]:
    """The file or folder, if it is one. An index's pages may link to archives that lie beside it."""
    path = local_path(place)
    if path is None or not path.exists():
        return
    yield path
    if place.startswith("file:") and (page := next(path.glob("*/index.html"), None)):
        links = re.findall(r'href="([^"#]+\.(?:whl|gz|zip))', page.read_text("utf-8", "replace"))
        archives = [local_path(urljoin(page.as_uri(), link)) for link in links]
        yield from {archive.parent for archive in archives if archive and archive.is_file()}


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
