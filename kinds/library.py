"""A library has no entry point. It is built, and imported from its wheel with only the dependencies it declares."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ..dependencies.base import imported_distributions
from ..dependencies.distribution import PYPROJECT, is_meant_to_build, is_only_scripts, must_build
from ..dependencies.manifests import read_declared
from ..dependencies.packages import is_standard, provider
from ..source.imports import imports_in, reachable
from ..state.errors import UnavailableError
from ..state.execution import Execution, Remark, SmokeCheck, Use
from ..state.paths import is_aside, is_test_file, is_test_module
from ..state.project import Environment
from ..state.replies import Plan, PlannedFile
from ..state.requirements import is_requirement, name_of, names_of
from ..state.text import some_of
from ..state.trust import RECORD_NAME
from ..workspace.files import ProjectFiles
from .builds import Builder
from .kind import Kind, Tryout, requiring
from .launching import with_remark
from .wheels import NoWheel, Wheel

_BUILDS = "builds as a wheel"
_IS_WHOLE = "has all its modules in the wheel"
_INSTALLS = "installs"
_SETUPS = (PYPROJECT, "setup.py", "setup.cfg")


class Library(Kind):
    brief = (
        "It is a library with no entry point. Its wheel is built, installed elsewhere and imported, so pyproject.toml "
        "needs [build-system] with setuptools, and [project] with a name, a literal version and, as dependencies, "
        "every package that it imports, unpinned. The wheel must hold every subpackage and data file. Importing it "
        "does no work, and does not read its own installed metadata."
    )
    for_tester = "It is a library. Import it by its package's name, which never starts with src."
    entry_suffix = None
    delivers_output = False
    starts_without_its_service = True

    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        return "" if not entry_point and is_meant_to_build(files) and _sources(files) else None

    def planned(self, plan: Plan) -> Plan:
        if any(file.path == PYPROJECT for file in plan.files):
            return plan
        packaging = PlannedFile(path=PYPROJECT, purpose="its name, version, dependencies and build backend")
        return plan.model_copy(update={"files": [*plan.files, packaging]})

    def packages(self, files: ProjectFiles) -> list[str]:
        return read_declared({PYPROJECT: files[PYPROJECT]}).requirements if PYPROJECT in files else []

    def run(self, tryout: Tryout) -> Execution:
        checked = _WheelCheck(tryout).run()
        if checked.exit_code or not tryout.program.command:
            return checked
        ran = tryout.execute()
        return ran.with_findings_of(checked).model_copy(update={"use": checked.use})

    def waits_for_tests(self, tryout: Tryout) -> bool:
        return not _WheelCheck(tryout).is_generated

    def usage(self, files: ProjectFiles, use: Use | None) -> list[str]:
        modules = sorted(map(_module_of, _sources(files)), key=lambda module: module.count("."))
        return ["pip install .", *(f'python -c "import {module}; help({module})"' for module in modules[:1])]


@dataclass(frozen=True)
class _WheelCheck:
    tryout: Tryout

    @property
    def files(self) -> ProjectFiles:
        return self.tryout.files

    @property
    def is_generated(self) -> bool:
        """Others' libraries have modules for other systems and optional packages, and builds that need more."""
        return self.tryout.from_scratch or RECORD_NAME in self.files

    @property
    def has_tests(self) -> bool:
        return any(map(is_test_module, self.files.python))

    def run(self) -> Execution:
        if not self.is_generated and is_only_scripts(self.files):
            return self._without_a_wheel()
        builder = Builder(self.tryout.executor, self.tryout.program.folders, self.tryout.from_scratch)
        build = builder.on(self.tryout.environment.python).built(self.files)
        if build.failure:
            return self._not_built(build.failure)
        try:
            return self._installed(build.wheel)
        except UnavailableError as error:
            if self.is_generated:
                raise
            return self._without_a_wheel(str(error))

    def _not_built(self, failure: NoWheel) -> Execution:
        if self.is_generated:
            return _failed([], _BUILDS, f"see {PYPROJECT}; {failure}", failure.execution)
        # Monitor judges the build of any package, however it is run.
        return self._without_a_wheel("" if must_build(self.files) else str(failure))

    def _without_a_wheel(self, gap: str = "") -> Execution:
        """Its tests judge it. One that has none must at least import."""
        execution = Execution(exit_code=0)
        if not self.has_tests:
            modules = list(map(_module_of, _sources(self.files)))
            execution = self._import(self.tryout.program.files, ["src", "."], modules, self.tryout.environment)
        return with_remark(execution, "gap", f"Its wheel was not checked: {gap.rstrip('.')}.") if gap else execution

    def _installed(self, wheel: Wheel) -> Execution:
        shipped = [path for path in wheel.files if _is_importable(path)]
        if not shipped and not self.is_generated:
            return self._without_a_wheel("it holds no module")
        folder = wheel.folder_in(self.files)
        sources = [folder + path for path in shipped if folder + path in self.files]
        lacking = self._lacking(wheel, folder, sources)
        if lacking or not shipped:
            what = ", ".join(lacking[:5]) or "every module"
            return _failed([_BUILDS], _IS_WHOLE, f"the packaging settings leave out {what}")
        declared = read_declared(self.files)
        if not self.is_generated and (declared.sourcing.sources or set(declared.local_paths) - {"."}):
            return self._without_a_wheel("some of its dependencies do not come from the package index")
        environment = self._environment(wheel)
        if environment.error:
            reason = f"what it declares does not install: {' '.join(environment.error.split())[:400]}"
            if self.is_generated:
                return _failed([_BUILDS, _IS_WHOLE], _INSTALLS, f"see {PYPROJECT}; {reason}")
            return self._without_a_wheel(reason)
        # The wheel's files stand where their sources did, so that a traceback names the project's own lines.
        installed = {folder + path: body for path, body in wheel.files.items()}
        modules = list(map(_dotted, shipped))
        execution = self._import(installed, [folder], modules, environment, wheel, sources)
        if execution.exit_code and not self.is_generated:
            as_tested = self._import({**self.files, **installed}, [folder], modules, self.tryout.environment)
            if as_tested.exit_code and self.has_tests:  # they show the same fault, or set up what it needs
                return self._without_a_wheel(f"it does not import by itself ({_fault_in(as_tested)})")
            if as_tested.exit_code:
                execution = as_tested
            elif not must_build(self.files):
                note = f"Installed from its wheel, it does not import ({_fault_in(execution)})."
                return with_remark(as_tested, "doubt", note)
            else:
                execution = self._unless_excused(execution, as_tested)
        use = execution.use or Use()
        checks = [*_passed([_BUILDS, _IS_WHOLE, _INSTALLS]), *use.checks]
        remarks = [*execution.remarks, *self._about_data_left_out(wheel, folder, sources)]
        return execution.model_copy(update={"use": use.model_copy(update={"checks": checks}), "remarks": remarks})

    def _unless_excused(self, failed: Execution, as_tested: Execution) -> Execution:
        """Its users may bring a package that it does not declare, as those of a framework's extension do."""
        fault, excused = _fault_in(failed), self.tryout.excused_flaws
        if not fault.startswith("ModuleNotFoundError") or (excused is not None and fault not in excused):
            return failed
        text = f"Installed from its wheel, it does not import, as before ({fault})."
        remark = Remark(kind="gap", text=text, flaws=((fault, text),))
        return as_tested.model_copy(update={"remarks": [*as_tested.remarks, remark]})

    def _about_data_left_out(self, wheel: Wheel, folder: str, sources: list[str]) -> list[Remark]:
        """Its tests find such a file beside the source. A backend that asks git for its files misses them all here."""
        code = "\n".join(map(self.files.text, sources))
        absent = [path for path in _data_beside(sources, self.files) if path.removeprefix(folder) not in wheel.files]
        named = [path for path in absent if re.search(rf"""["'/]{re.escape(PurePosixPath(path).name)}["']""", code)]
        if not named:
            return []
        asks_git = any("_scm" in self.files.text(path).replace("-", "_") for path in _SETUPS if path in self.files)
        flaws = () if asks_git else tuple((path, f"its code names {path}, which the wheel lacks") for path in named)
        return [Remark(kind="gap", text=f"Its wheel lacks {some_of(named, 5)}, which its code names.", flaws=flaws)]

    def _lacking(self, wheel: Wheel, folder: str, sources: list[str]) -> list[str]:
        expected = list(filter(_is_importable, reachable(self.files, sources, surely=True)))
        if self.is_generated:
            modules = [path for path in _sources(self.files) if "/" in path]
            expected += [*modules, *_data_beside(modules, self.files)]
        return [path for path in dict.fromkeys(expected) if path.removeprefix(folder) not in wheel.files]

    def _environment(self, wheel: Wheel) -> Environment:
        """At the versions that its tests get, where its metadata allows them."""
        tested = self.tryout.environment
        environments = self.tryout.executor.environments.on(tested.python)
        pythons = str(wheel.metadata.get("Requires-Python", ""))
        with suppress(InvalidSpecifier):
            if not SpecifierSet(pythons).contains(tested.python, prereleases=True):
                return Environment(error=f"requires-python is {pythons}, and this is {tested.python}")
        bytecode = self.tryout.probe != "all warnings"
        environment = environments.prepare(wheel.requirements(), tested.pins, bytecode)
        if environment.error and self.is_generated:
            return environments.prepare(wheel.requirements(), (), bytecode)
        return environment

    def _import(
        self,
        files: Mapping[str, bytes],
        folders: list[str],
        modules: list[str],
        environment: Environment,
        wheel: Wheel | None = None,
        sources: Sequence[str] = (),
    ) -> Execution:
        request: dict[str, object] = {
            "folders": folders,
            "modules": sorted(modules),
            "optional": [module for module in modules if "." in module and not self.is_generated],
            "needed": {},
            "commands": wheel.entry_points("console_scripts") if wheel else {},
            "has_extras": bool(wheel and wheel.requirements(of_extras=True)) and not self.is_generated,
        }
        if wheel and self.is_generated:
            extras = names_of(filter(is_requirement, wheel.requirements(of_extras=True)))
            for_extras = [path for path in sources if extras & names_of(imported_distributions(self.files, [path]))]
            request["optional"] = [module for module in map(_module_of, for_extras) if "." in module]
            request["needed"] = _needed(self.files, sources, extras)
        execution = self.tryout.drive(
            "sage_library.py",
            environment=environment,
            files=files,
            handed={"imports.json": json.dumps(request).encode()},
            read_only=(),
            python_path=(),
            installed={} if wheel else self.tryout.program.installed,
            folders=(),
        )
        return requiring("imports", execution)


def _needed(files: ProjectFiles, paths: Iterable[str], extras: set[str]) -> dict[str, str]:
    """Where each outside module is imported. Importing the library does not reach an import inside a function."""
    places = {}
    for path in paths:
        for found in imports_in(files.text(path)):
            if found.level or found.optional or is_standard(found.module):
                continue
            package = provider(found.module)
            if not (is_requirement(package) and name_of(package) in extras):
                places[found.module.partition(".")[0]] = f"{path}:{found.line}"
    return places


def _sources(files: ProjectFiles) -> list[str]:
    """The modules that look like the library's own."""
    paths = list(filter(_is_importable, files.python))
    if in_src := [path for path in paths if path.startswith("src/")]:
        return in_src
    paths = [path for path in paths if not (is_aside(path) or path.startswith(("demo/", "benchmarks/", "scripts/")))]
    return [path for path in paths if f"{path.partition('/')[0]}/__init__.py" in files] or paths


def _data_beside(modules: list[str], files: ProjectFiles) -> list[str]:
    """The files inside its packages whose names its code mentions."""
    packages = tuple(path.removesuffix("__init__.py") for path in modules if path.endswith("/__init__.py"))
    code = "\n".join(map(files.text, modules))
    data = (path for path in files if path.startswith(packages) and not path.endswith(".py"))
    return [path for path in data if PurePosixPath(path).name in code and not is_test_file(path)]


def _is_importable(path: str) -> bool:
    file = PurePosixPath(path)
    is_named_well = all(part.isidentifier() for part in (*file.parts[:-1], file.stem))
    return file.suffix == ".py" and is_named_well and file.stem != "__main__" and not is_test_file(path)


def _module_of(path: str) -> str:
    return _dotted(path.removeprefix("src/"))


def _dotted(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _passed(names: list[str]) -> list[SmokeCheck]:
    return [SmokeCheck(name=name, passed=True) for name in names]


def _failed(passed: list[str], name: str, detail: str, execution: Execution | None = None) -> Execution:
    use = Use(checks=[*_passed(passed), SmokeCheck(name=name, passed=False, detail=detail)])
    return (execution or Execution(exit_code=1)).model_copy(update={"exit_code": 1, "use": use})


def _fault_in(execution: Execution) -> str:
    said = execution.crash.in_full if execution.crash else execution.limit
    return said.partition("\n")[0][:200] or f"exit code {execution.exit_code}"
