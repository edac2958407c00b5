"""Running uv where no project can configure it, while the user's own index settings still apply."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from uv import find_uv_bin

from ..state.errors import UnavailableError
from ..state.options import Isolation
from .invocation import Invocation, Limits
from .isolation import run_isolated
from .scratch import scratch_folder

# These would aim uv at another environment, add packages of their own, or start the environment's Python.
_NOT_FOR_SAGE = re.compile(
    r"VIRTUAL_ENV|CONDA_PREFIX|PYTHON(PATH|HOME)|FORCE_COLOR|CLICOLOR_FORCE"
    r"|UV_(PYTHON|PROJECT.*|WORKING_DIR.*|SYSTEM_PYTHON|COMPILE_BYTECODE|VENV_.*|OVERRIDE|REQUIRE_HASHES|LINK_MODE)"
)
_INDEX_SETTINGS = re.compile(
    r"UV_(DEFAULT_INDEX|INDEX|INDEX_URL|EXTRA_INDEX_URL|FIND_LINKS|INDEX_STRATEGY|EXCLUDE_NEWER|CONFIG_FILE|OFFLINE"
    r"|NATIVE_TLS|SYSTEM_CERTS)|SSL_CERT_(FILE|DIR)|(?i:(https?|all|no)_proxy)"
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
        (self.folder / "uv.toml").touch()
        return subprocess.run(
            [find_uv_bin(), *_PLAIN_OUTPUT, *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=self.folder,
            env=_users_variables() | variables,
            check=False,
        )

    def run_building(
        self, arguments: Sequence[str], stdin: str, isolation: Isolation, python: Path, writable: Path
    ) -> subprocess.CompletedProcess[str]:
        """A source distribution runs its own code, so uv itself goes inside, with a cache that is thrown away."""
        variables = {name: value for name, value in _users_variables().items() if _INDEX_SETTINGS.fullmatch(name)}
        users_config = platformdirs.user_config_path("uv") / "uv.toml"
        if users_config.is_file():
            variables.setdefault("UV_CONFIG_FILE", str(users_config))
        places = map(urlsplit, re.split(r"[\s,]+", " ".join(variables.values())))
        local = [Path(place.path) for place in places if place.scheme in ("", "file") and place.path.startswith("/")]
        with scratch_folder() as scratch:
            (scratch / "uv.toml").touch()
            (scratch / "stdin").write_text(stdin, encoding="utf-8")
            from_file = ["stdin" if argument == "-" else argument for argument in arguments]
            invocation = Invocation(
                argv=[find_uv_bin(), *_PLAIN_OUTPUT, *from_file],
                workdir=scratch,
                scratch=scratch,
                readable=[Path(find_uv_bin()), python, *(path for path in local if path.exists())],
                writable=[writable],
                env=variables | {"PATH": "/usr/local/bin:/usr/bin:/bin", "UV_LINK_MODE": "copy"},
                limits=Limits(seconds=1200),
                network=True,
            )
            outcome = run_isolated(invocation, isolation)
        return subprocess.CompletedProcess(arguments, outcome.exit_code, outcome.stdout, outcome.stderr)


def _users_variables() -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if not _NOT_FOR_SAGE.fullmatch(name)}
    if "PIP_INDEX_URL" in variables and not {"UV_INDEX_URL", "UV_DEFAULT_INDEX"} & set(variables):
        variables["UV_DEFAULT_INDEX"] = variables["PIP_INDEX_URL"]
    return variables | {"UV_NO_WRAP": "1"}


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
