"""An HTTP service, which runs until it is stopped."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from ..sandbox.executor import Executor
from ..sandbox.precompiling import site_packages
from ..state.errors import UnavailableError
from ..state.execution import Execution, Use
from ..state.options import Isolation, Settings
from ..state.paths import runs_tests
from ..state.spec import TESTS_AFTER
from ..workspace.files import ProjectFiles
from ..workspace.handover import run_line
from .kind import Kind, Tryout, passed_checks, template
from .servers import PORT, Launch, launch_of, server_in

HOW_IT_SERVES = (
    "Its entry point starts it with no arguments, on 127.0.0.1. If the goal or the interface names a port, it listens "
    "on exactly that one; otherwise on the one in the variable PORT, or 8000. It serves until it is stopped, with no "
    "debug mode, demo or self-test, and creates its own storage when that is missing."
)
SERVER_FIXTURE = (
    "Do not use `run`, and do not import the program. The fixture `server` starts it afresh in `workdir`, and is its "
    "base URL with no slash at the end. In its place, `start_server(env=None)` returns that URL, and restarts it when "
    "called again. Send requests with the `requests` package. The loopback works. "
    "If the goal names a port, assert that `server` ends with it."
)

_PSUTIL = "psutil>=6"
_README_PORT = "8000"


class Service(Kind):
    brief = f"It is an HTTP service. {HOW_IT_SERVES} A bad request gets a 4xx reply, and none makes it crash."
    for_tester = f"It is an HTTP service. {SERVER_FIXTURE}"
    delivers_output = False
    starts_without_its_service = True

    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        return server_in(files, entry_point)

    def run(self, tryout: Tryout) -> Execution:
        return self.serve(tryout, {})

    def serve(self, tryout: Tryout, browser: dict[str, object]) -> Execution:
        """`browser` is what the driver needs to look at its pages too."""
        launch = _launch(tryout.files, tryout.program.command)
        environments, environment = tryout.executor.environments, tryout.environment
        notes = []
        # Which server hosts their application is a user's own choice.
        if not tryout.from_scratch and not environment.versions.keys() >= set(launch.packages):
            hosted = environments.prepare([*environment.pins, *launch.packages], ())
            if not hosted.error:
                environment = hosted
                notes.append(f"It was served with {launch.packages[0]}, which the project does not declare.")
        psutil = tool_folder(tryout.executor, _PSUTIL)
        if psutil is None:
            raise UnavailableError("psutil, which finds the port of a service, could not be installed.")
        job = {
            **asdict(launch),
            "psutil": str(psutil),
            "seconds": tryout.executor.settings.timeout,
            "browser": browser,
            "excused": tryout.excused_pages,
            "excuse": tryout.excuse,
        }
        readable = [*tryout.program.readable, psutil]
        execution = tryout.drive("sage_service.py", json.dumps(job), environment=environment, readable=readable)
        return execution.model_copy(update={"notes": [*execution.notes, *notes]})

    def obstacle(self, settings: Settings, isolation: Isolation) -> str:
        if isolation != "landlock" or settings.allow_network:
            return ""
        return (
            "A server needs a private loopback network, which Landlock does not give. Install bubblewrap "
            "(apt install bubblewrap), or pass --allow-network to let it use this machine's network."
        )

    def packages(self, files: ProjectFiles) -> list[str]:
        return _launch(files, "").packages

    def fixtures(self, files: ProjectFiles, command: str) -> str:
        return template("server_fixture.py.txt", **asdict(_launch(files, command)))

    def packages_for_tests(self, files: ProjectFiles, tests: str) -> list[str]:
        return [_PSUTIL, *self.packages(files)]

    def usage(self, files: ProjectFiles, use: Use | None) -> list[str]:
        launch = _launch(files, "")
        variables = dict(launch.variables)
        if passed_checks(use, "listens on PORT") and not any(PORT in word for word in launch.arguments):
            variables["PORT"] = _README_PORT
        words = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
        words.append(shlex.join(["python", *(word.replace(PORT, _README_PORT) for word in launch.arguments)]))
        start = " ".join(words)
        if launch.preparation:
            start = f"{shlex.join(['python', *launch.preparation])} && {start}"
        return [start, *self.visits(f"http://127.0.0.1:{self.port(use)}", use)]

    def port(self, use: Use | None) -> str:
        return next(filter(str.isdigit, passed_checks(use, "listens on port ")), _README_PORT)

    def fit(self, examples: Sequence[str]) -> list[str]:
        """Without a line that only starts it, which the README has already."""
        return [line for line in examples if not re.fullmatch(r"(\w+=\S* )*python3? \S+ *&?|.*[^&]& *", line)]

    def session(self, usage: Sequence[str], examples: Sequence[str]) -> list[str]:
        return list(examples or (line for line in usage if line.startswith("curl ")))

    def visits(self, address: str, use: Use | None) -> list[str]:
        """The README's lines on using it while it runs."""
        lines = [shlex.join(["curl", address + path]) for path in passed_checks(use, "answers GET ")[:5]]
        return ["# Then, in another terminal:", *lines] if lines else [f"# It listens at {address}"]


def tool_folder(executor: Executor, requirement: str) -> Path | None:
    """Where a driver imports a tool from. The project's own processes do not have it on their path."""
    environment = replace(executor.environments, allow_build=False).prepare([requirement], ())
    return None if environment.error else site_packages(executor.environments.provide(environment))


def _launch(files: ProjectFiles, command: str) -> Launch:
    entry_point = files.project.entry_point
    command = command.removesuffix(TESTS_AFTER)
    if not command or runs_tests(command) or command == run_line(entry_point, ""):
        return launch_of(files, entry_point)
    return Launch(["-c", f"import subprocess, sys; sys.exit(subprocess.call({command!r}, shell=True))"])
