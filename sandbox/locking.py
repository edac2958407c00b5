"""Running uv or Poetry on a copy of a project's manifests. They obey those files, so they run in the sandbox."""

import json
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from uv import find_uv_bin

from .environments import Environments
from .invocation import Invocation, Limits
from .isolation import run_isolated
from .project_sources import ProjectSources
from .scratch import scratch_folder
from .user_indexes import local_path
from .uv import certificates_in, connection_variables
from .workdir import read_plain_file

POETRY_CACHE = "poetry-metadata"
_LONGEST_LOCK = 50 * 2**20
_POETRY_SCRIPT = Path(__file__).resolve().parent / "scripts" / "poetry_lock.py"


class CannotLock(Exception):
    """The tool cannot tell here. The user's own may, with their indexes, logins and builds."""


class NoSolution(CannotLock):
    """No releases meet the requirements on every Python that the project declares."""


class NeedsBuild(CannotLock):
    """Only a build says what an archive requires, and none may run with the network."""

    def __init__(self, name: str, version: str) -> None:
        super().__init__(f"{name} {version} must be built to be locked, which needs --allow-build")
        self.pin = f"{name}=={version}"


@dataclass(frozen=True)
class LockFolder:
    """The tools have the network here, and none of the user's indexes."""

    scratch: Path
    environments: Environments
    seconds: float

    @property
    def project(self) -> Path:
        return self.scratch / "project"

    def write(self, texts: Mapping[str, str]) -> None:
        for path, text in texts.items():
            (self.project / path).parent.mkdir(parents=True, exist_ok=True)
            (self.project / path).write_text(text, encoding="utf-8")

    def read(self, path: str) -> str:
        if not (body := read_plain_file(self.project / path, _LONGEST_LOCK)):
            raise CannotLock(f"{path} was not written")
        return body.decode("utf-8", "replace")

    def uv(self, arguments: Sequence[str], index: str = "") -> None:
        """`index` takes the place of the public one. Raises CannotLock."""
        interpreter, cache = self.environments.interpreter, self.scratch / "cache"
        cache.mkdir(exist_ok=True)
        if not self.environments.allow_build:
            # Unlike --no-build, this leaves uv free to lock an archive whose metadata it can read.
            (cache / "builds-v0").touch()
        argv = [find_uv_bin(), *arguments, "--python", str(interpreter.path), "--cache-dir", str(cache)]
        readable = [Path(find_uv_bin()), interpreter.prefix, *filter(None, [local_path(index) if index else None])]
        failure = self._run(argv, readable, {"UV_DEFAULT_INDEX": index} if index else {})
        _, is_unsolved, reason = failure.partition("No solution found")
        if is_unsolved and ("satisfy Python" in reason or not re.search("wheels|not found in", reason)):
            raise NoSolution(reason.partition("cause: ")[2] or reason)
        if "builds-v0" in failure and (archive := re.search(r"build `([\w.-]+)==([^`]+)`", failure)):
            raise NeedsBuild(*archive.groups())
        if failure:
            raise CannotLock(failure.partition("error: ")[2] or failure)

    def poetry_lock(self, poetry: str, pins: Sequence[str]) -> None:
        """With that release of Poetry, which is installed when it is first needed. Raises CannotLock."""
        own = self.environments.on(platform.python_version())
        own = replace(own, sources=ProjectSources(), _resolved={}, _others={})
        tool = own.prepare([f"poetry=={poetry}"], ())
        if tool.error:
            raise CannotLock(f"Poetry does not install: {tool.error}")
        folder, builds = own.provide(tool), "build" if own.allow_build else "no-build"
        built = json.dumps(built_metadata(self.environments))
        argv = [str(folder / "bin" / "python"), "-I", str(_POETRY_SCRIPT), builds, built, *pins]
        readable = [folder, own.interpreter.prefix, _POETRY_SCRIPT]
        # A build could write there too, so it then gets a cache that nothing else reads.
        cache = (self.scratch if own.allow_build else own.folder.parent) / POETRY_CACHE / poetry
        cache.mkdir(parents=True, exist_ok=True)
        variables = {"POETRY_KEYRING_ENABLED": "false", "POETRY_CACHE_DIR": str(cache)}
        failure = self._run(argv, readable, variables, [cache])
        failure = re.sub(r"</\w*>|<(?:fg=\w+|b|c\d|info|comment)>", "", failure)
        if archive := re.match(r"NeedsBuild: ([\w.-]+)-(\d\S*)$", failure):
            raise NeedsBuild(*archive.groups())
        if failure.startswith("SolverProblemError: ") and "doesn't match any versions" not in failure:
            raise NoSolution(failure.partition(": ")[2])
        if failure:
            raise CannotLock(failure)

    def _run(
        self, argv: list[str], readable: list[Path], variables: dict[str, str], writable: Sequence[Path] = ()
    ) -> str:
        """Why it failed, if it did."""
        connection = connection_variables(self.environments.sources.search().user, self.scratch)
        if certificates := connection.get("SSL_CERT_FILE"):
            connection["REQUESTS_CA_BUNDLE"] = certificates
        invocation = Invocation(
            argv=argv,
            workdir=self.project,
            scratch=self.scratch,
            readable=[*readable, *certificates_in(connection)],
            writable=writable,
            env=connection | variables | {"PATH": "/usr/local/bin:/usr/bin:/bin"},
            limits=Limits(self.seconds),
            network=True,
        )
        outcome = run_isolated(invocation, self.environments.isolation)
        if not outcome.exit_code:
            return ""
        return self.environments.sources.redacted(" ".join(outcome.stderr.split())) or "it was stopped"


def built_metadata(environments: Environments) -> list[dict[str, Any]]:
    """What builds with no network have shown of archives, in the form of uv's `dependency-metadata`."""
    wheels = environments.built_from_source()
    return [{"name": one.name, "version": one.version, "requires-dist": list(one.requires_dist)} for one in wheels]


@contextmanager
def lock_folder(texts: Mapping[str, str], environments: Environments, seconds: float = 600) -> Iterator[LockFolder]:
    """Raises CannotLock."""
    if environments.sources.search().user.no_index:
        raise CannotLock("your settings say no-index")
    with scratch_folder() as scratch:
        folder = LockFolder(scratch, environments, seconds)
        folder.write(texts)
        yield folder
