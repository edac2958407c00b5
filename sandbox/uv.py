"""Running uv where no project can configure it, while the user's own index settings still apply."""

import os
import re
import subprocess
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

import platformdirs
from uv import find_uv_bin

from ..state.errors import UnavailableError
from ..state.options import Isolation
from .invocation import Invocation, Limits
from .isolation import run_isolated
from .scratch import scratch_folder
from .user_indexes import local_path, pip_as_uv_variables

# These would aim uv at another environment, add packages of their own, or start the environment's Python.
_NOT_FOR_SAGE = re.compile(
    r"VIRTUAL_ENV|CONDA_PREFIX|PYTHON(PATH|HOME)|FORCE_COLOR|CLICOLOR_FORCE"
    r"|UV_(PYTHON|PROJECT.*|WORKING_DIR.*|SYSTEM_PYTHON|COMPILE_BYTECODE|VENV_.*|OVERRIDE|REQUIRE_HASHES|LINK_MODE"
    r"|NO_SOURCES.*|NO_VERIFY_HASHES)"
)
_INDEX_SETTINGS = re.compile(
    r"UV_(DEFAULT_INDEX|INDEX|INDEX_URL|EXTRA_INDEX_URL|FIND_LINKS|INDEX_STRATEGY|EXCLUDE_NEWER|CONFIG_FILE|OFFLINE"
    r"|INSECURE_HOST|NATIVE_TLS|SYSTEM_CERTS)|SSL_CERT_(FILE|DIR)|(?i:(https?|all|no)_proxy)"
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
            env=_variables(variables),
            check=False,
        )

    def run_building(
        self,
        arguments: Sequence[str],
        isolation: Isolation,
        places: Sequence[str],
        writable: Sequence[Path],
        indexes: Mapping[str, str],
    ) -> subprocess.CompletedProcess[str]:
        """A source distribution runs its own code, so uv itself goes inside, with a cache that is thrown away."""
        variables = {name: value for name, value in _variables(indexes).items() if _INDEX_SETTINGS.fullmatch(name)}
        users_config = platformdirs.user_config_path("uv") / "uv.toml"
        if users_config.is_file():
            variables.setdefault("UV_CONFIG_FILE", str(users_config))
        named = [re.sub(r"^[\w.-]+=", "", word) for word in re.split(r"[\s,]+", " ".join(variables.values()))]
        local = [path for place in (*places, *named) for path in _on_this_machine(place)]
        with scratch_folder() as scratch:
            (scratch / "uv.toml").touch()
            invocation = Invocation(
                argv=[find_uv_bin(), *_PLAIN_OUTPUT, *arguments],
                workdir=scratch,
                scratch=scratch,
                readable=[Path(find_uv_bin()), *local],
                writable=list(writable),
                env=variables | {"PATH": "/usr/local/bin:/usr/bin:/bin", "UV_LINK_MODE": "copy"},
                limits=Limits(seconds=1200),
                network=True,
            )
            outcome = run_isolated(invocation, isolation)
        return subprocess.CompletedProcess(arguments, outcome.exit_code, outcome.stdout, outcome.stderr)


def _variables(chosen: Mapping[str, str]) -> dict[str, str]:
    users = {name: value for name, value in os.environ.items() if not _NOT_FOR_SAGE.fullmatch(name)}
    pips = pip_as_uv_variables()
    if "UV_INDEX_STRATEGY" in chosen:
        # The first index that has a name now decides, and a folder of a few wheels would hide all other releases.
        remote = [place for place in pips.pop("UV_EXTRA_INDEX_URL", "").split() if not local_path(place)]
        if remote:
            pips["UV_EXTRA_INDEX_URL"] = " ".join(remote)
    variables = pips | users | dict(chosen) | {"UV_NO_WRAP": "1"}
    return {name: value for name, value in variables.items() if value or name not in chosen}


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
