"""Resolving and installing with uv, for one Python, with each package taken from where the project says."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from ..state.requirements import name_of, names_of, parse_requirement
from ..state.sources import Source, is_public, masked
from .archives import Archive, BuildFailed, archives_in, lacking_wheels
from .building import BuiltWheel
from .built_wheels import BuiltWheels
from .interpreter import Interpreter, minor_of
from .private_packages import PrivatePackages
from .project_sources import ProjectSources
from .scratch import scratch_folder
from .search import Search
from .user_indexes import local_path
from .uv import NotInstallable, Refused, Uv, complaint, hashes_in, is_machine_trouble

_WHEELS_ONLY = ("--only-binary", ":all:")
_AS_PYLOCK = "--format=pylock.toml"


class _Untied(NotInstallable):
    """Before any archive is chosen, one of these packages must be tied to its place and asked for by name."""

    def __init__(self, names: set[str]) -> None:
        super().__init__(f"No wheel was found of {', '.join(sorted(names))}.")
        self.names = names


@dataclass(frozen=True)
class _Request:
    """One call of `uv pip`."""

    arguments: Sequence[str]
    requirements: Sequence[str]
    lists: Mapping[str, list[str]] = field(default_factory=dict)
    """The lines of the file that each option takes."""
    hashes: Mapping[str, list[str]] = field(default_factory=dict)
    wheels: Sequence[BuiltWheel] = ()
    from_archives: Sequence[str] = ()


@dataclass(frozen=True)
class Installer:
    uv: Uv
    interpreter: Interpreter
    sources: ProjectSources
    built: BuiltWheels
    private: dict[str, Source | None]
    """Where each name that was looked up comes from, if it is a private package."""

    def knowing(self, names: Collection[str]) -> "Installer":
        """With each private package among these, and among earlier ones, tied to its place. Raises Refused."""
        unknown = [name for name in names if name not in self.private and not self.sources.of({name})]
        if unknown:
            packages = PrivatePackages(self.uv, self.sources, self.sources.search())
            self.private.update(dict.fromkeys(unknown) | packages.among(unknown))
        return replace(self, sources=replace(self.sources, private=list(filter(None, list(self.private.values())))))

    def _has_mistaken(self, names: Collection[str]) -> bool:
        """Whether one of these is private, and was not yet tied to its place."""
        return self.knowing(names).sources.of(names) != self.sources.of(names)

    def pins(self, requirements: Sequence[str], constraints: Sequence[str], flags: Sequence[str]) -> list[str]:
        installer = self.knowing(names_of(requirements))
        try:
            pins = installer._pins(requirements, constraints, flags)
            if not installer._has_mistaken(names_of(pins)):
                return pins
        except _Untied as error:
            if not installer._has_mistaken(error.names):
                raise
        except NotInstallable as error:
            if isinstance(error, Refused) or not installer._has_mistaken(_dependencies_in(str(error))):
                raise
        return self.pins(requirements, constraints, flags)

    def published_hashes(self, pins: Sequence[str]) -> dict[str, list[str]]:
        """By pin, for the files of every platform."""
        arguments = ["compile", "--no-deps", _AS_PYLOCK, "--python", str(self.interpreter.path)]
        pylock, _ = self._with_archives(_Request(arguments, pins), set())
        return hashes_in(pylock)

    def _pins(self, requirements: Sequence[str], constraints: Sequence[str], flags: Sequence[str]) -> list[str]:
        wanted = self.sources.freed([text for text in requirements if self._may_apply(text)])
        try:
            pins = self._compile(wanted, constraints, flags)
        except Refused:
            raise
        except NotInstallable as error:
            blamed = self.sources.of(set(map(canonicalize_name, re.findall(r"[\w.-]*\w", str(error)))))
            if indirect := [source.package for source in blamed if source.package not in names_of(wanted)]:
                return self._pins([*wanted, *indirect], constraints, flags)
            if blamed and "not found in the" in str(error):
                raise Refused(f"{error}\n{blamed[0].file} names a source for {blamed[0].package}.") from None
            if private := [source.package for source in blamed if self.private.get(source.package)]:
                raise NotInstallable(
                    f"{error}\n{private[0]} is a private package: no public release is used."
                ) from None
            raise
        # uv applies a source only to what is asked for by name.
        if indirect := [source.package for source in self.sources.of(names_of(pins) - names_of(wanted))]:
            return self._pins([*wanted, *indirect], constraints, flags)
        return pins

    def install(self, environment: Path, pins: Sequence[str], flags: Sequence[str]) -> None:
        # uv starts the environment's Python only before it installs, when no package's .pth file can run.
        arguments = ["install", "--python", str(environment), "--no-deps", "--no-compile-bytecode", *flags]
        hashed = {pin: self._hashes(pin) for pin in pins if self._hashes(pin)}
        try:
            self._building(_Request([*arguments, "--verify-hashes"], pins, hashes=hashed), may_build=True)
        except NotInstallable as error:
            if "Hash mismatch" in str(error):
                raise _wrong_hash(error) from None
            raise

    def identity(self, pins: Sequence[str]) -> list[str]:
        """What tells these pins from the same names and versions taken from elsewhere."""
        marks = [digest for pin in sorted(pins) for digest in self._hashes(pin)]
        indexes = [place for place in self.sources.search().indexes if place.kind == "index" or place.ordered]
        marks += [masked(place.location) for place in indexes if not is_public(place.location)]
        for source in [*self.sources.shared, *self.sources.of(names_of(pins))]:
            address = self._wheel(source) if source.kind == "direct" else self.sources.address(source)
            marks.append(f"{source.package} {address}")
            if (path := local_path(address)) and source.kind in ("direct", "links"):
                files = sorted(path.iterdir()) if path.is_dir() else [path]
                marks += [str(file.stat().st_mtime_ns) for file in files if file.exists()]
        return marks

    def _hashes(self, pin: str) -> list[str]:
        listed, wanted = self.sources.sourcing.hashes, parse_requirement(pin)
        return [digest for text, digests in listed.items() if parse_requirement(text) == wanted for digest in digests]

    def _compile(self, requirements: Sequence[str], constraints: Sequence[str], flags: Sequence[str]) -> list[str]:
        arguments = ["compile", "--no-header", "--no-annotate", "--python", str(self.interpreter.path), *flags]
        if any(flag.startswith("--exclude-newer") for flag in flags):  # a private index seldom gives upload times
            own = {source.package for source in self.sources.of(names_of(requirements))}
            arguments += [f"--exclude-newer-package={name}=false" for name in sorted(own)]
        lists = {
            "constraints": _checked([*constraints, *self.sources.constraints()]),
            "overrides": _checked(self.sources.overrides()),
            "excludes": [name for name in self.sources.sourcing.excluded if name not in names_of(requirements)],
        }
        is_a_search = bool(flags)
        request = _Request(arguments, requirements, lists)
        resolved = self._building(request, may_build=self.built.allow_build or not is_a_search)
        pins = re.findall(r"^[A-Za-z0-9][\w.-]*==[^\s;]+", resolved, re.MULTILINE)
        for name, address in re.findall(r"^([A-Za-z0-9][\w.-]*) @ (\S+)", resolved, re.MULTILINE):
            if not any(source.kind == "direct" for source in self.sources.of({name})):
                raise Refused(f"A package takes {name} from a URL; list that among the project's own requirements.")
            pins.append(f"{name}=={_file_name(address).split('-')[1].replace('%2B', '+')}")
        return sorted(pins, key=name_of)

    def _building(self, request: _Request, may_build: bool) -> str:
        """uv's output, with a wheel built for each release that it needs and that has none."""
        wheels = {wheel.name: wheel for wheel in self._ready_for(request, may_build)}
        tried: set[tuple[str, str]] = set()
        failures: dict[str, str] = {}
        while True:
            try:
                return self._uv(replace(request, wheels=list(wheels.values())))
            except Refused:
                raise
            except NotInstallable as error:
                if not may_build and not any(map(self.built.may_have, lacking_wheels(str(error)))):
                    raise
                archives = self._archives_for(replace(request, wheels=list(wheels.values())), str(error))
                untried = [archive for archive in archives if (archive.name, archive.version) not in tried]
                if not untried:
                    raise NotInstallable(_with_failures(str(error), failures)) from None
            for archive in untried:
                tried.add((archive.name, archive.version))
                try:
                    if wheel := self._wheel_of(archive, may_build):
                        wheels[wheel.name] = wheel
                except BuildFailed as failure:
                    failures[archive.name] = f"Failed to build {archive.name} {archive.version} from source: {failure}"

    def _ready_for(self, request: _Request, may_build: bool) -> list[BuiltWheel]:
        """Of the run's wheels, those that hide no other release which could be had, and have no hash to check."""
        asked = [*request.requirements, *request.lists.get("constraints", [])]
        unchecked = names_of(request.hashes)
        built = [wheel for wheel in self.built.from_indexes() if wheel.name not in unchecked]
        untied = [] if may_build else [wheel for wheel in built if not self.sources.of({wheel.name})]
        return [*untied, *(wheel for wheel in built if _is_pinned(wheel, asked))]

    def _archives_for(self, request: _Request, error: str) -> list[Archive]:
        """Those that might get uv past this error."""
        if not (names := lacking_wheels(error)):
            return []
        if request.arguments[0] == "install":
            arguments = ["compile", "--no-deps", "--python", str(self.interpreter.path)]
            request = replace(request, arguments=arguments, hashes={})
        try:
            pylock, names = self._with_archives(replace(request, arguments=[*request.arguments, _AS_PYLOCK]), names)
        except (Refused, _Untied):
            raise
        except NotInstallable:
            return []
        return archives_in(pylock, names)

    def _with_archives(self, request: _Request, names: set[str]) -> tuple[str, set[str]]:
        """uv's output when it takes an archive for these names and any others that need one, and all those names."""
        while True:
            asked = names_of(request.requirements)
            if untied := {name for name in names if self._has_mistaken({name}) or self.sources.of({name} - asked)}:
                raise _Untied(untied)
            try:
                return self._uv(replace(request, from_archives=sorted(names))), names
            except NotInstallable as error:
                if lacking_wheels(str(error)) <= names:
                    raise
                names = names | lacking_wheels(str(error))

    def _wheel_of(self, archive: Archive, may_build: bool) -> BuiltWheel | None:
        """None if it is not to be built. Raises BuildFailed."""
        pin = f"{archive.name}=={archive.version}"
        if (listed := self._hashes(pin)) and set(listed).isdisjoint(archive.hashes):
            archive = replace(archive, hashes=listed)  # for uv to check, with the algorithms that the project chose
        elif listed:
            archive = replace(archive, hashes=sorted(set(listed) & set(archive.hashes)))
        if (wheel := self.built.cached(archive)) or not may_build or self._has_a_wheel(pin):
            return wheel
        tied = self.sources.of({archive.name})
        places = [source.model_copy(update={"location": self.sources.address(source)}) for source in tied]
        try:
            return self.built.of_archive(archive, places)
        except BuildFailed as failure:
            if listed and "Hash mismatch" in str(failure):
                raise _wrong_hash(failure) from None
            raise

    def _has_a_wheel(self, pin: str) -> bool:
        """In a conflict, uv also names packages of which only some releases lack one."""
        try:
            return bool(self._uv(_Request(["compile", "--no-deps", "--python", str(self.interpreter.path)], [pin])))
        except NotInstallable:
            return False

    def _uv(self, request: _Request) -> str:
        own = self.sources.of(names_of(request.requirements))
        if refusals := [source.refusal for source in [*self.sources.shared, *own] if source.refusal]:
            raise Refused(refusals[0])
        on_an_index = [source.package for source in own if source.kind in ("index", "extra-index")]
        if on_an_index and self.sources.search().user.no_index:
            raise Refused(f"{on_an_index[0]} comes from an index, and your pip or uv settings say no-index.")
        built = {wheel.name: str(wheel.path.parent) for wheel in request.wheels}
        for name in request.from_archives:
            built.pop(name, None)
        wheels = {source: built[source.package] for source in own if source.package in built}
        wheels |= {source: self._wheel(source) for source in own if source.kind == "direct"}
        arguments = [*request.arguments, *_WHEELS_ONLY, *(f"--no-binary={name}" for name in request.from_archives)]
        # A built wheel cannot have its archive's hash, which was checked before the build.
        hashed = [
            " --hash=".join([pin, *hashes]) for pin, hashes in request.hashes.items() if name_of(pin) not in built
        ]
        with scratch_folder() as scratch:
            for option, lines in {"constraints": hashed, **request.lists}.items():
                if lines:
                    (scratch / option).write_text("\n".join(lines), encoding="utf-8")
                    arguments += [f"--{option}", str(scratch / option)]
            listing = scratch / ("pyproject.toml" if own else "requirements.in")
            lines = _checked(request.requirements)
            listing.write_text(self.sources.as_project(lines, wheels) if own else "\n".join(lines), encoding="utf-8")
            arguments += ["--requirements", str(listing)] if arguments[0] == "install" else [str(listing)]
            links = [folder for name, folder in built.items() if not self.sources.of({name})]
            return self._run(arguments, replace(self.sources.search(), unread=request.from_archives, built=links))

    def _may_apply(self, text: str) -> bool:
        """A source is neither refused nor built for a requirement that is meant for another Python or platform."""
        marker, version = parse_requirement(text).marker, self.interpreter.version
        if marker is None or not self.sources.of({name_of(text)}):
            return True
        return marker.evaluate({"python_version": minor_of(version), "python_full_version": version})

    def _run(self, arguments: list[str], search: Search) -> str:
        result = self.uv.pip(arguments, search=search)
        if is_machine_trouble(result):
            from_cache = self.uv.pip([*arguments, "--offline"], search=search)
            if from_cache.returncode == 0 or lacking_wheels(from_cache.stderr):  # its wheel may be in SAGE's cache
                result = from_cache
        if result.returncode:
            result.stderr = self.sources.redacted(result.stderr)
            raise NotInstallable(complaint(result))
        return result.stdout

    def _wheel(self, source: Source) -> str:
        """The path or URL of a wheel for a direct source."""
        address = self.sources.address(source)
        try:
            return address if _file_name(address).endswith(".whl") else str(self.built.of_source(source).path)
        except BuildFailed as failure:
            raise Refused(f"Failed to build {source.package} from source: {failure}") from None


def _is_pinned(wheel: BuiltWheel, requirements: Sequence[str]) -> bool:
    bounds = [parse_requirement(text).specifier for text in requirements if name_of(text) == wheel.name]
    return SpecifierSet(f"=={wheel.version}") in bounds


def _with_failures(error: str, failures: dict[str, str]) -> str:
    reasons = [failures[name] for name in sorted(lacking_wheels(error) & failures.keys())]
    return "\n".join([re.sub(r"\s*hint: Wheels are required.*", "", error), *reasons]) if reasons else error


def _wrong_hash(error: Exception) -> Refused:
    return Refused(" ".join(["The project's --hash does not match:", *str(error).split()]))


def _dependencies_in(error: str) -> set[str]:
    """The packages that uv's account of a failure has others depend on."""
    names = re.findall(r"depends?\s+on\s+(?:one of:\s+)?([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?)", error)
    return set(map(canonicalize_name, names))


def _file_name(address: str) -> str:
    return urlsplit(address).path.rpartition("/")[2]


def _checked(requirements: Sequence[str]) -> list[str]:
    """Raises ValueError for anything that uv would take for a flag, a path or a URL."""
    return [str(parse_requirement(text)) for text in requirements]
