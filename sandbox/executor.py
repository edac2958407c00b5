"""One isolated run of a project."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from ..state.errors import UnavailableError
from ..state.execution import Cause, Crash, Execution, Remark, SmokeCheck, Use
from ..state.options import Settings
from ..state.project import Environment, StoredFile
from ..state.stand_ins import StandIns
from ..state.text import shorten, storable, without_secrets
from .environments import PROBE_FOLDER, Environments
from .invocation import Invocation, Limits, Outcome
from .isolation import run_isolated
from .line_coverage import coverage_environment, loaded_modules, unexecuted
from .postgres import with_postgres
from .precompiling import lend_font_lists, site_packages
from .probe_reports import UNCAUGHT, Examination, deaths_in, empty_charts_in, examinations_in, remarks_in, warnings_in
from .recorded_tests import never_ended, runner_exit_codes, tally
from .scratch import scratch_folder
from .tracebacks import parse_crash, parse_pytest_crash, parse_stack_dump
from .workdir import Program, Workdir, read_plain_file

Probe = Literal["off", "crash", "on", "all warnings"]

_INSTALLED = "installed"
_LONGEST_REPORT = 20 * 2**20
_COMPILE = "import sys\nfor name in sys.argv[1:]: compile(open(name, 'rb').read(), name, 'exec')"


@dataclass(frozen=True)
class Executor:
    environments: Environments
    settings: Settings
    keep: Callable[[bytes], str]
    """Stores a file's body and returns its digest."""
    offline: bool = False
    """Withholds the network that the settings allow."""
    network_runs: list[int] = field(default_factory=list)
    """For each execution that had the network, how often it ran the program. Copies of an executor share it."""
    until_one_fails: Collection[str] = ()
    """Ids of tests and their files. A test runner is ended as soon as one of them does not pass."""

    @property
    def has_network(self) -> bool:
        return self.settings.allow_network and (not self.offline or self.environments.isolation == "none")

    @property
    def gives_stand_ins(self) -> bool:
        """The addresses in a `.env` are real, so nothing that could reach them learns them."""
        return not self.has_network and self.environments.isolation != "none"

    def check_syntax(self, sources: Mapping[str, bytes], environment: Environment) -> Execution:
        """With the project's own Python, whose grammar may differ from SAGE's."""
        command = shlex.join(["python", "-I", "-S", "-c", _COMPILE, *sources])
        return self.for_tools().execute(Program(sources, command=command), environment)

    def for_tools(self) -> "Executor":
        """For an execution that does not start the program."""
        return replace(self, offline=True, network_runs=[])

    def execute(
        self, program: Program, environment: Environment, probe: Probe = "off", expected: Collection[str] = ()
    ) -> Execution:
        if (other := self.environments.on(environment.python)) is not self.environments:
            return replace(self, environments=other).execute(program, environment, probe, expected)
        # Only older releases run with all warnings. They are tried once or twice, which does not repay compiling them.
        bytecode = probe != "all warnings"
        venv = self.environments.provide(environment, bytecode)
        execution = self._execute_in(venv, program, probe, expected)
        failed = execution.exit_code or (execution.use and not all(check.passed for check in execution.use.checks))
        if failed and self.environments.was_damaged(venv):
            return self._execute_in(self.environments.provide(environment, bytecode), program, probe, expected)
        return execution

    def _as_run_here(self, program: Program) -> Program:
        if not self.gives_stand_ins or program.stand_ins.given_as == "nothing":
            program = replace(program, stand_ins=StandIns())
        settings = [setting for setting in program.settings if setting.name not in self.settings.pass_env]
        if self.has_network:  # an example would be sent to the real service, or be taken for its address
            settings = [setting for setting in settings if setting.is_postgres or not setting.leads_outside]
        program = replace(program, settings=settings)
        if self.until_one_fails:
            handed = {**program.handed, "until_one_fails.json": json.dumps(list(self.until_one_fails)).encode()}
            # Nobody reads these failures, and rewriting assertions is most of the work of collecting tests.
            options = f"{program.pytest_options} --assert=plain"
            program = replace(program, handed=handed, pytest_options=options)
        return program

    def _execute_in(self, venv: Path, program: Program, probe: Probe, expected: Collection[str]) -> Execution:
        program = self._as_run_here(program)
        coverage = coverage_environment(self.environments) if program.measure else None
        with scratch_folder() as folder:
            workdir, reports = Workdir(folder / "project", program), folder / "scratch"
            workdir.lay_out()
            reports.mkdir()
            for name, body in program.handed.items():
                (reports / name).write_bytes(body)
            _install(program.installed, reports / _INSTALLED)
            lend_font_lists(venv, reports)
            invocation = self._invocation(workdir, reports, venv, probe, coverage)
            outcome = run_isolated(invocation, self.environments.isolation)
            # A full disk is not the project's fault, so no repair is spent on it.
            if outcome.exit_code and "No space left" in outcome.stderr and shutil.disk_usage(folder).free < 2**20:
                raise UnavailableError(f"The disk that holds {folder.parent} is full.")
            tidy = self._tidier(folder, venv, program)

            def report(name: str) -> str:
                return (read_plain_file(reports / name, _LONGEST_REPORT) or b"").decode("utf-8", "replace")

            stdout, stderr = tidy(outcome.stdout), tidy(outcome.stderr)
            examinations = examinations_in(tidy(report("crash.json") + report("examinations.jsonl")))
            tests, causes = tally(report("tests.jsonl"), tidy, examinations)
            if self.has_network:  # beside the test runner, each Python that started is a run of the program
                self.network_runs.append(max(len(report("starts")) - 1, 1) if tests else 1)
            uncaught = examinations.get(UNCAUGHT, Examination())
            crash = uncaught.unwrapped(_crash_in(outcome, stdout, stderr))
            missed = None
            if coverage and not outcome.limit:
                missed = unexecuted(program, report("lines.jsonl"), coverage, self.environments)
            if outcome.limit == "time":
                crash = parse_stack_dump(tidy(report("stack")))
            causes = _with_the_ending(causes, crash, outcome)
            # The cause of a conftest.py that does not load has observations, but no crash of its own.
            seen = causes[0].observations if causes and UNCAUGHT not in examinations else uncaught.observations
            if causes and causes[0].crash:
                crash = causes[0].crash
                # A test that checks on a process of its own fails by an assertion when that process crashes.
                if crash.exception != "AssertionError":
                    seen = causes[0].observations
            written = workdir.collect(self.keep, expected)
            drivers_notes = tidy(report("notes.txt")).splitlines() if program.driver else []
            remarks = remarks_in(tidy(report("remarks.jsonl"))) if program.driver else []
            if outcome.truncated:
                size = invocation.limits.output_bytes
                cut = f"The output passed the output limit of {size} bytes; only its head and tail were checked."
                remarks.append(Remark(kind="gap", text=cut))
            return Execution(
                exit_code=outcome.exit_code,
                stdout=stdout,
                whole_stdout=None if outcome.exit_code else self._kept(tidy(outcome.whole_stdout).encode()),
                stderr=stderr,
                seconds=round(outcome.seconds, 3),
                limit=invocation.limits.describe(outcome.limit, outcome.seconds) if outcome.limit else "",
                limit_kind=outcome.limit,
                written=written,
                too_large=workdir.too_large,
                tampered=workdir.tampered(),
                removed=workdir.removed(),
                empty_charts=empty_charts_in(tidy(report("charts.jsonl"))),
                crash=crash,
                causes=causes,
                tests=tests,
                runner_exit_codes=runner_exit_codes(report("runners.jsonl")),
                use=self._use(reports, tidy) if program.driver else None,
                unexecuted=missed,
                loaded=loaded_modules(report("lines.jsonl")) if coverage else [],
                observations=seen.model_copy(update={"warnings": warnings_in(tidy(report("warnings.jsonl")))}),
                notes=[*workdir.notes[:5], *drivers_notes[:5]],
                remarks=remarks,
                deaths=deaths_in(lambda name: tidy(report(name))),
            )

    def _invocation(
        self, workdir: Workdir, reports: Path, venv: Path, probe: Probe, coverage: Path | None
    ) -> Invocation:
        program, settings = workdir.program, self.settings
        seconds = program.seconds or settings.timeout
        is_renewed = program.has_users_tests and not (program.seconds or settings.timeout_is_given)
        progress = reports / "tests.jsonl" if is_renewed else None
        readable = [venv, self.environments.interpreter.prefix, *program.readable]
        python_path = [str(workdir.path / folder) for folder in program.python_path]
        variables = {
            "PATH": f"{venv}/bin:/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "PYTHONUTF8": "1",
            "PYTHONUNBUFFERED": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "MPLBACKEND": "Agg",
            "PYTEST_ADDOPTS": f"--tb=native {program.pytest_options}",
        }
        if program.driver or program.command or coverage or probe != "off":
            readable.append(PROBE_FOLDER)
            variables |= {
                "SAGE_HOOKS": str(PROBE_FOLDER),
                "SAGE_PROJECT": str(workdir.path),
                "SAGE_REPORTS": str(reports),
            }
        if program.command and not program.driver:
            variables["SAGE_RECORD_TESTS"] = variables["SAGE_RECORD_DEATH"] = "1"
            variables["SAGE_SECONDS_PER_TEST"] = str(program.seconds_per_test or 0)
        if self.until_one_fails:
            variables["SAGE_UNTIL_ONE_FAILS"] = "1"
        if coverage:
            readable.append(coverage)
            variables["SAGE_COVERAGE"] = str(site_packages(coverage))
        if self.has_network:
            variables["SAGE_COUNT_STARTS"] = "1"
        variables |= _variables_of(probe, seconds, is_renewed, program.watches_charts)
        if program.installed:
            python_path.append(str(reports / _INSTALLED))
            variables["SAGE_INSTALLED"] = str(reports / _INSTALLED)
            # The project's own command comes first, and still finds the environment's Python.
            variables["PATH"] = f"{reports / _INSTALLED}/bin:{variables['PATH']}"
        if python_path:
            variables["PYTHONPATH"] = os.pathsep.join(python_path)
        argv = [str(venv / "bin/python"), "--", program.entry_point]
        if program.driver:
            readable.append(Path(program.driver[0]).parent)
            argv[2:] = program.driver
        elif program.command:
            argv = ["/bin/sh", "-c", program.command]
        variables |= dict(program.variables) | self._passed_variables()
        preparing = ["/bin/sh", "-c", f'{program.preparation} >&2; exec "$@"', "sh"] if program.preparation else []
        invocation = Invocation(
            argv=[*_exporting(program, variables), *preparing, *argv],
            workdir=workdir.path,
            scratch=reports,
            readable=readable,
            env=variables,
            limits=Limits(seconds, settings.memory_mb, settings.max_processes, settings.max_file_mb, progress=progress),
            network=self.has_network,
        )
        return with_postgres(invocation, program.settings, venv / "bin/python", self.environments.isolation)

    def _kept(self, body: bytes | None) -> StoredFile | None:
        return StoredFile(digest=self.keep(body), size=len(body)) if body else None

    def _use(self, reports: Path, tidy: Callable[[str], str]) -> Use:
        """What a driver left. The program could have written anything to these files."""

        def kept(name: str) -> StoredFile | None:
            return self._kept(read_plain_file(reports / name, _LONGEST_REPORT))

        def text(name: str) -> str:
            return tidy((read_plain_file(reports / name, 200_000) or b"").decode("utf-8", "replace"))

        checks = []
        for line in text("smoke.jsonl").split("\n")[:200]:
            with suppress(ValueError):
                checks.append(SmokeCheck.model_validate_json(line))
        transcript = shorten(text("transcript.txt"), 20_000)
        return Use(
            checks=checks,
            transcript=transcript,
            results=shorten(text("results.txt"), 64_000) if (reports / "results.txt").is_file() else None,
            statuses={path: int(status) for status, path in re.findall(r"(?m)^(\d{3}) (.+)", text("statuses.txt"))},
            screenshot=kept("screenshot.png"),
            notebook=kept("ran.ipynb"),
        )

    def _passed_variables(self) -> dict[str, str]:
        return {name: os.environ[name] for name in self.settings.pass_env if name in os.environ}

    def _tidier(self, folder: Path, venv: Path, program: Program) -> Callable[[str], str]:
        """Output names no folder of this machine, so that it is the same in every run and safe to send to a model."""
        places = {
            f"{folder}/project/": "",
            f"{folder}/project": ".",
            f"{folder}/scratch": "<scratch>",
            str(site_packages(venv)): "<site-packages>",
            str(venv): "<environment>",
            f"{self.environments.interpreter.prefix}/lib/python": "<python>/python",
            str(PROBE_FOLDER): "<probe>",
        }
        if program.driver:
            places[str(Path(program.driver[0]).parent)] = "<driver>"
        # pytest writes paths relative to its working folder.
        pattern = re.compile(r"(?:(?:\.\./)*\.\.)?(" + "|".join(map(re.escape, places)) + ")")
        secrets = list(self._passed_variables().values())
        return lambda text: without_secrets(pattern.sub(lambda match: places[match[1]], storable(text)), secrets)


def _exporting(program: Program, taken: Collection[str]) -> list[str]:
    """Inside the sandbox. Among the invocation's variables, LD_PRELOAD would act on the program that sets it up."""
    variables = program.stand_ins.variables if program.stand_ins.given_as == "files and variables" else {}
    variables |= {setting.name: setting.example for setting in program.settings}
    taken = {*taken, "HOME", "TMPDIR", *(setting.name for setting in program.settings if setting.is_postgres)}
    words = [f"{name}={value}" for name, value in variables.items() if name not in taken]
    return ["/usr/bin/env", *words] if words else []


def _variables_of(probe: Probe, seconds: float, is_renewed: bool, watches_charts: bool) -> dict[str, str]:
    if probe == "off":
        return {}
    if probe == "crash":
        return {"SAGE_EXAMINE_CRASH": "1"}
    settings = {"seconds": seconds, "is_renewed": is_renewed, "all_warnings": probe == "all warnings"}
    return {"SAGE_PROBE": json.dumps(settings)} | ({"SAGE_WATCH_CHARTS": "1"} if watches_charts else {})


def _install(files: Mapping[str, bytes], folder: Path) -> None:
    for name, body in files.items():
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(body)
        file.chmod(0o755)


def _crash_in(outcome: Outcome, stdout: str, stderr: str) -> Crash | None:
    if outcome.exit_code == 0 or outcome.limit == "time":
        return None
    if "while loading conftest" in stderr:
        return parse_pytest_crash(stderr)
    return parse_crash(stderr) or parse_crash(stdout)


def _with_the_ending(causes: list[Cause], crash: Crash | None, outcome: Outcome) -> list[Cause]:
    """A limit that ended the run comes first, whether or not a test was running then."""
    if not (causes and outcome.limit):
        return causes
    ending = next(filter(never_ended, causes), Cause(key=outcome.limit, tests=[]))
    return [ending.model_copy(update={"crash": crash}), *(cause for cause in causes if cause is not ending)]
