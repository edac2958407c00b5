"""Compiling, running and judging one project."""

import os
import platform
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from email.message import Message

from ..dependencies.distribution import must_build
from ..dependencies.locks.updating import LockUpdate, updated_locks
from ..dependencies.needs import dependencies_of
from ..kinds.builds import Builder, has_code_to_compile
from ..kinds.catalogue import KINDS, kind_of
from ..kinds.editable_install import as_installed
from ..kinds.kind import Tryout
from ..kinds.launching import with_remark
from ..kinds.program import execute_project, program_for
from ..sandbox.executor import Executor, Probe
from ..sandbox.workdir import Program
from ..source.syntax import compiles, is_too_large
from ..state.attempt import Attempt
from ..state.check import Check, Criterion
from ..state.diagnosis import Reference
from ..state.execution import Execution, TestCounts, Use
from ..state.project import Environment
from ..state.spec import PYTEST, Spec
from ..state.text import some_of
from ..threads import Value, in_background
from ..workspace.files import ProjectFiles
from ..workspace.stored_data import POSTGRES_DUMP
from ..workspace.suites import coders_tests
from .acceptance import Acceptance
from .hidden_errors import hidden_error
from .layout import as_its_command_runs
from .oracle import checks_for
from .outside import about_the_real_service, leaves_its_service_uncalled, needs_no_bare_run
from .users_tests import UsersTests


@dataclass(frozen=True)
class Monitor:
    executor: Executor
    spec: Spec
    earlier: Sequence[Attempt]
    passed_by_nothing: dict[tuple[str, ...], set[str]]
    """The acceptance tests that a program which does nothing has passed in this run, by all that went into that."""
    references: Sequence[Reference] = ()
    watched: dict[tuple[str, ...], list[Attempt]] = field(default_factory=dict)
    """What `World.watched` has run so far."""

    data: Mapping[str, bytes | None] = field(default_factory=dict)
    """Files that take the place of the project's own. None leaves one out."""
    preparation: str = ""

    @property
    def builder(self) -> Builder:
        return Builder(self.executor, self.spec.empty_folders)

    def locks_for(self, files: ProjectFiles, verified: Environment) -> LockUpdate:
        """The project's locks, brought to the releases that were verified."""

        def metadata_of(folder: str) -> Message:
            return self.builder.on(verified.python).described(files, folder).metadata

        dependencies, original = dependencies_of(files, self.spec), files.of(self.earlier[0].project)
        return updated_locks(dependencies, original, verified, self.executor.environments, metadata_of)

    def online(self) -> "Monitor":
        """With the network, if the user allows it."""
        return replace(self, executor=replace(self.executor, offline=False))

    def as_needed_by(self, attempt: Attempt) -> "Monitor":
        return self.online() if attempt.live else self

    def first_run(self, files: ProjectFiles, environment: Environment) -> Attempt:
        # `sage check` has no confirming run, so its one run must be uninstrumented.
        probe: Probe = "on" if self.spec.policy.gathers_evidence and self.spec.job.confirms else "off"
        if self.spec.adds_tests and not environment.error:
            alone = self.program_alone(files, environment, probe)
            if alone.stage != "finished":
                return alone
        return self.run(files, environment, probe)

    def run(
        self, files: ProjectFiles, environment: Environment, probe: Probe, measure: Collection[str] = ()
    ) -> Attempt:
        """The program or its command, without the acceptance tests."""
        attempt = Attempt(number=len(self.earlier) + 1, project=files.project, environment=environment, stage="install")
        if environment.error:
            return attempt
        if broken := self._syntax_error(files, environment):
            return attempt.model_copy(update={"stage": "compile", "execution": broken})
        return self._judged(attempt, self.execute(files, environment, probe, measure), files)

    def with_its_tests(self, alone: Attempt, files: ProjectFiles, environment: Environment) -> Attempt:
        """Runs the tests that SAGE adds where the program has left its files, without starting it again."""
        ran = alone.execution
        assert ran is not None
        tested = self._run_tests(ProjectFiles(files.project, files.bodies, ran.written), environment)
        own = {name: getattr(ran, name) for name in ("stdout", "whole_stdout", "written", "too_large", "use")}
        own |= {"seconds": ran.seconds + tested.seconds, "stderr": ran.stderr + tested.stdout + tested.stderr}
        execution = tested.with_findings_of(ran).model_copy(update=own)
        return self._judged(alone.model_copy(update={"environment": environment}), execution, files)

    def _judged(self, attempt: Attempt, execution: Execution, files: ProjectFiles) -> Attempt:
        tests = UsersTests(self.spec, self.earlier, files, self.references)
        execution, finished, on_tests = tests.judge(execution)
        spec = replace(self.spec, criteria=self.criteria(files))
        if leaves_its_service_uncalled(files, spec):
            remarks = [*execution.remarks, about_the_real_service(files, spec)]
            execution = execution.model_copy(update={"remarks": remarks})
        checks = [*checks_for(execution, spec, files.bodies.get), *kind_of(self.spec).checks(files, self.spec)]
        if on_tests:
            checks.append(on_tests)
        if finished and (crash := hidden_error(execution, files, self.spec)):
            execution, finished = execution.model_copy(update={"crash": crash}), False
            checks.append(Check(criterion=Criterion(kind="errors", source="smoke"), met=False))
        fault, gap = self._build_findings(files, attempt.environment.python)
        if fault and (finished or has_code_to_compile(files)):
            checks.append(Check(criterion=Criterion(kind="setup", source="smoke"), met=False, detail=fault))
        if flaws := self._new_flaws(execution):
            criterion = Criterion(kind="installed", source="smoke")
            checks.append(Check(criterion=criterion, met=False, detail=some_of(flaws, 3)))
        execution = with_remark(execution, "gap", gap) if gap else execution
        stage = "finished" if finished else "run"
        return attempt.model_copy(update={"stage": stage, "execution": execution, "checks": checks})

    def _new_flaws(self, execution: Execution) -> list[str]:
        """Only where the project as it came was looked at in the same way."""
        before = self.earlier[0].execution if self.earlier and not self.spec.job.from_scratch else None
        if not (before and before.use and before.use.checks and all(check.passed for check in before.use.checks)):
            return []
        said = {remark.text for remark in before.remarks}
        known = {name for remark in before.remarks for name, _ in remark.flaws}
        found = [remark.flaws for remark in execution.remarks if remark.text not in said]
        return [flaw for flaws in found for name, flaw in flaws if name not in known]

    def criteria(self, files: ProjectFiles) -> list[Criterion]:
        """They are about a bare run."""
        return [] if needs_no_bare_run(files, self.spec) else list(self.spec.criteria)

    def _judges_the_build(self, files: ProjectFiles) -> bool:
        return not self.spec.job.from_scratch and self.spec.policy.looks_past_the_exit_code and must_build(files)

    def _build_findings(self, files: ProjectFiles, python: str) -> tuple[str, str]:
        """Why `pip install .` fails, or the gap that its build leaves. A change answers only for what it breaks."""
        failure = self.builder.on(python).built(files).failure if self._judges_the_build(files) else None
        if failure is None:
            return "", ""
        if not failure.is_a_fault or any(name in str(failure) for name in self.spec.left_out):
            return "", f"Its wheel was not checked: {str(failure).rstrip('.')}."
        if self.spec.job.excuses_old_failures:
            original = files.of(files.project.model_copy(update={"files": {}, "replaced": {}, "deleted": []}))
            if self.builder.on(self.earlier[0].environment.python if self.earlier else python).built(original).failure:
                return "", f"`pip install .` fails, as it did before: {str(failure).rstrip('.')}."
        return f"see {'setup.py' if 'setup.py' in files else 'pyproject.toml'}; {failure}", ""

    def execute(
        self, files: ProjectFiles, environment: Environment, probe: Probe, measure: Collection[str] = ()
    ) -> Execution:
        expected = [criterion.subject for criterion in self.spec.criteria if criterion.kind == "file"]
        program = replace(self.program(files, environment.python), measure=measure)
        tryout = Tryout(files, program, environment, self.executor, probe, expected, self.spec.job.from_scratch)
        if needs_no_bare_run(files, self.spec):
            ran = tryout.execute(command=PYTEST) if self.spec.judged_by_tests else Execution(exit_code=0)
            return ran.model_copy(update={"is_left_to_the_tests": True})
        if leaves_its_service_uncalled(files, self.spec):
            return execute_project(replace(tryout, excused_pages=None, excuse="with no service to call"), self.spec)
        return execute_project(self._with_old_faults_excused(tryout), self.spec)

    def _with_old_faults_excused(self, tryout: Tryout) -> Tryout:
        """A project that is the standard, and that its tests vouch for, may have a view that no plain GET suits."""
        if not (self.spec.job.original_must_work and self.spec.judged_by_tests):
            return tryout
        if not self.earlier:
            return replace(tryout, excused_pages=None, excused_flaws=None)
        before = self.earlier[0].execution or Execution(exit_code=0)
        pages = [path for path, status in (before.use or Use()).statuses.items() if status >= 500]
        flaws = [name for remark in before.remarks for name, _ in remark.flaws]
        return replace(tryout, excused_pages=pages, excused_flaws=flaws)

    def may_run_twice_at_once(self, attempt: Attempt) -> bool:
        """Only where each run has ports and a core of its own, and time to spare."""
        settings, seconds = self.executor.settings, attempt.execution.seconds if attempt.execution else 0
        apart = self.executor.environments.isolation == "bubblewrap" and not self.executor.has_network
        return apart and len(os.sched_getaffinity(0)) > 1 and seconds < settings.timeout / 4

    def beside(self, attempt: Attempt, work: Callable[[], Value]) -> Callable[[], Value]:
        """What it returns gives the result. The work begins at once if it may run beside the caller's."""
        return in_background(work).result if self.may_run_twice_at_once(attempt) else work

    def program(self, files: ProjectFiles, python: str = "") -> Program:
        program = program_for(as_its_command_runs(files, self.spec), self.spec)
        builder = self.builder.on(python)
        if self._judges_the_build(files):
            builder.start(files)
        program = program if self.spec.job.from_scratch else as_installed(program, files, builder)
        if not self.data:
            return program
        laid_out = {path: body for path, body in {**program.files, **self.data}.items() if body is not None}
        variables = {**program.variables, "SAGE_POSTGRES_DUMP": POSTGRES_DUMP}
        return replace(program, files=laid_out, variables=variables, preparation=self.preparation)

    def tests_alone(self, files: ProjectFiles, environment: Environment) -> TestCounts | None:
        return self._run_tests(files, environment).tests

    def _run_tests(self, files: ProjectFiles, environment: Environment) -> Execution:
        program = KINDS[self.spec.kind].for_tests(self.program(files, environment.python), self.executor)
        return self.executor.execute(replace(program, command=PYTEST) if self.spec.adds_tests else program, environment)

    def program_alone(self, files: ProjectFiles, environment: Environment, probe: Probe) -> Attempt:
        """Without the packages and the import path of its tests, which its user will not have."""
        spec = self.spec.program_only()
        own = self.executor.environments.prepare(dependencies_of(files, spec).settled().requirements, environment.pins)
        return replace(self, spec=spec).run(files, own, probe)

    def unexecuted(
        self, files: ProjectFiles, environment: Environment, lines: Mapping[str, set[int]]
    ) -> dict[str, list[int]]:
        """Those that no acceptance test reaches, and then not the program's own run, which may take far longer."""

        def still_missed(ran: Execution, of: Mapping[str, set[int]]) -> dict[str, set[int]]:
            return {path: of[path].intersection((ran.unexecuted or {}).get(path, of[path])) for path in of}

        acceptance = Acceptance.of(files, self.spec, self.executor)
        if acceptance.paths and not (for_tests := acceptance.environment(environment)).error:
            lines = still_missed(acceptance.execute(for_tests, list(lines)), lines)
        if not any(lines.values()):
            return {}
        ran = self.execute(files, environment, "off", list(lines))
        measured = ran.unexecuted or {}
        return {path: sorted(left) for path, left in still_missed(ran, lines).items() if left and path in measured}

    def _syntax_error(self, files: ProjectFiles, environment: Environment) -> Execution | None:
        """In what SAGE wrote. A broken file of the user's that nothing imports does not stop their project."""
        originals = files.without_edits()
        same_grammar = environment.python == platform.python_version()
        suspects = {}
        for path in files.without(coders_tests(files, self.spec.options)).project.files:
            if not path.endswith(".py"):
                continue
            if is_too_large(files.text(path)):  # it is compiled in the sandbox, within the limits
                suspects[path] = files[path]
            elif path in originals and not compiles(originals[path]):
                continue
            elif not (same_grammar and compiles(files[path])):
                suspects[path] = files[path]
        execution = self.executor.check_syntax(suspects, environment) if suspects else None
        return execution if execution and execution.exit_code else None
