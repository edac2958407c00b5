"""What every kind of project has. The base class is the plainest kind: a script, which runs and ends."""

import ast
import json
import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template
from typing import Any

from ..sandbox.executor import Executor, Probe
from ..sandbox.workdir import Program
from ..source.syntax import top_statements
from ..state.check import Check
from ..state.execution import Execution, SmokeCheck, Use
from ..state.options import Isolation, Settings
from ..state.project import Environment
from ..state.replies import Plan
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .start import start_arguments

DRIVERS = Path(__file__).resolve().parent / "drivers"


def template(name: str, **values: object) -> str:
    """A text file of this folder. Each of these values takes the place of its `$name`, as a Python literal."""
    literals = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
    return Template(Path(__file__).with_name(name).read_text("utf-8")).safe_substitute(literals)


def at_a_prompt(module: str) -> str:
    return f"python -i {shlex.quote(module)}  # a prompt, at which you can call its functions"


def requiring(check: str, execution: Execution) -> Execution:
    """A project that runs in its driver's process can end that with `os._exit(0)`, before the check is made."""
    use = execution.use or Use()
    if execution.exit_code or passed_checks(use, check):
        return execution
    unmade = SmokeCheck(name=check, passed=False, detail="it ended its process before that could be seen")
    use = use.model_copy(update={"checks": [*use.checks, unmade]})
    return execution.model_copy(update={"exit_code": 1, "use": use})


def passed_checks(use: Use | None, beginning: str) -> list[str]:
    """The rest of the name of each smoke check that passed and begins so."""
    names = [check.name for check in use.checks if check.passed] if use else []
    return [name.removeprefix(beginning) for name in names if name.startswith(beginning)]


@dataclass(frozen=True)
class Tryout:
    """One use of a project, in the sandbox."""

    files: ProjectFiles
    program: Program
    """Its command is empty, or the user's own way to start it."""
    environment: Environment
    executor: Executor
    probe: Probe
    expected: Collection[str]
    from_scratch: bool
    excused_pages: Collection[str] | None = ()
    """The paths at which a server may fail. None is any."""
    excused_flaws: Collection[str] | None = ()
    """The ways in which a library's wheel may fail to import. None is any."""
    excuse: str = "before the upgrade too"

    def execute(self, environment: Environment | None = None, **changes: Any) -> Execution:
        return self.executor.execute(
            replace(self.program, **changes), environment or self.environment, self.probe, self.expected
        )

    def drive(self, driver: str, *arguments: str, environment: Environment | None = None, **changes: Any) -> Execution:
        return self.execute(environment, driver=[str(DRIVERS / driver), *arguments], **changes)

    @property
    def start(self) -> list[str]:
        """What follows `python` to start it, without arguments of its own."""
        return start_arguments(self.files, self.program.command)


class Kind:
    brief = "It runs with no arguments, keyboard or screen, does everything the goal asks, and ends."
    """What the coder and the repairer are told."""
    for_tester = ""
    """How tests should drive it, beyond `workdir` and `run`."""
    entry_suffix: str | None = ".py"
    """None for a kind that has no entry point."""
    delivers_output = True
    """Whether what its own run writes is a result, and not the data of a trial."""

    starts_without_its_service = False
    """Whether its smoke check can pass while an outside service that it calls is out of reach."""
    has_examples = True
    """Whether shell lines can show its use."""

    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        """The entry point, if a user's project is of this kind. `entry_point` is a script's, and may be empty."""
        return entry_point

    def run(self, tryout: Tryout) -> Execution:
        """Its smoke check. Exit code 0 means that it passed."""
        return tryout.execute()

    def checks(self, files: ProjectFiles, spec: Spec) -> list[Check]:
        """What else its files must satisfy."""
        return []

    def checks_on_tests(self, execution: Execution, spec: Spec) -> Iterable[Check]:
        """What the acceptance tests show of it, whatever values they expect."""
        return []

    def untested(self, spec: Spec) -> list[str]:
        """What the goal names and the acceptance tests leave out."""
        return []

    def waits_for_tests(self, tryout: Tryout) -> bool:
        """Whether its smoke check is worth its time only once the tests pass."""
        return False

    def obstacle(self, settings: Settings, isolation: Isolation) -> str:
        """Why it cannot be run on this machine, with the remedy."""
        return ""

    def planned(self, plan: Plan) -> Plan:
        """With any file that this kind must have."""
        return plan

    def packages(self, files: ProjectFiles) -> list[str]:
        """What a generated project needs to run without importing it."""
        return []

    def fixtures(self, files: ProjectFiles, command: str) -> str:
        """Added to the delivered conftest.py."""
        return ""

    def packages_for_tests(self, files: ProjectFiles, tests: str) -> list[str]:
        """What its fixtures need, for tests of this text."""
        return []

    def for_tests(self, program: Program, executor: Executor) -> Program:
        """The acceptance tests' execution, with whatever else its fixtures must reach."""
        return program

    def usage(self, files: ProjectFiles, use: Use | None) -> list[str]:
        """Shell lines for its README, after those that install the requirements."""
        entry_point = files.project.entry_point
        statements = top_statements(files.text(entry_point)) if entry_point in files else []
        rest = [one for one in statements if not isinstance(one, ast.Import | ast.ImportFrom)]
        if rest and all(isinstance(one, ast.FunctionDef) for one in rest):
            return [at_a_prompt(entry_point)]
        return [shlex.join(["python", *start_arguments(files, "")])]

    def port(self, use: Use | None) -> str:
        """Where it listens once the first of those lines has started it, if it is a server."""
        return ""

    def fit(self, examples: Sequence[str]) -> list[str]:
        """Those of the planner's examples that can be run."""
        return list(examples) if self.has_examples else []

    def session(self, usage: Sequence[str], examples: Sequence[str]) -> list[str]:
        """The README's lines that are shown with their output."""
        first = [line for line in usage if line not in examples] if self.delivers_output and examples else []
        return [*first, *examples]

    def read_commands(self, files: ProjectFiles, use: Use | None) -> list[str]:
        """Shell lines that may show its stored data, beyond its smoke check."""
        return []
