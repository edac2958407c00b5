"""Resolving and installing with uv, for one Python, with each package taken from where the project says."""

import re
import subprocess
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock
from packaging.utils import canonicalize_name

from ..state.errors import UnavailableError
from ..state.observer import Observer
from ..state.options import Isolation
from ..state.project import digest_of
from ..state.requirements import name_of, names_of, parse_requirement
from ..state.sources import Source, is_public, masked, split_revision
from .interpreter import Interpreter, minor_of
from .private_packages import Ambiguous, PrivatePackages
from .project_sources import ProjectSources, copy_to_build
from .scratch import scratch_folder
from .search import Search
from .user_indexes import local_path
from .uv import Uv, complaint, hashes_in, is_machine_trouble

_WHEELS_ONLY = ("--only-binary", ":all:")


class NotInstallable(Exception):
    """The message is uv's."""


class Refused(NotInstallable):
    """Any change to the requirements that got past this would install something that the project did not ask for."""


@dataclass(frozen=True)
class Installer:
    uv: Uv
    interpreter: Interpreter
    isolation: Isolation
    allow_build: bool
    observer: Observer
    sources: ProjectSources
    built: dict[tuple[Source, str], Path]
    """The wheels made so far, by source and Python. A branch or a folder can change, so each run makes its own."""
    private: dict[str, Source | None]
    """Where each name that was looked up comes from, if it is a private package."""

    def knowing(self, names: Collection[str]) -> "Installer":
        """With each private package among these, and among earlier ones, tied to its place. Raises Refused."""
        unknown = [name for name in names if name not in self.private and not self.sources.of({name})]
        if unknown:
            try:
                self.private.update(dict.fromkeys(unknown) | self._private_packages().among(unknown))
            except Ambiguous as error:
                raise Refused(str(error)) from None
        return replace(self, sources=replace(self.sources, private=list(filter(None, list(self.private.values())))))

    def _private_packages(self) -> PrivatePackages:
        return PrivatePackages(self.uv, self.sources, self.sources.search())

    def _has_mistaken(self, names: Collection[str]) -> bool:
        """Whether one of these is private, and was not yet tied to its place."""
        return self.knowing(names).sources.of(names) != self.sources.of(names)

    def pins(self, requirements: Sequence[str], constraints: Sequence[str], flags: Sequence[str]) -> list[str]:
        installer = self.knowing(names_of(requirements))
        try:
            pins = installer._pins(requirements, constraints, flags)
            if not installer._has_mistaken(names_of(pins)):
                return pins
        except NotInstallable as error:
            if isinstance(error, Refused) or not installer._has_mistaken(_dependencies_in(str(error))):
                raise
        return self.pins(requirements, constraints, flags)

    def published_hashes(self, pins: Sequence[str]) -> dict[str, list[str]]:
        """By pin, for the files of every platform."""
        arguments = ["compile", "--no-deps", "--format=pylock.toml", "--python", str(self.interpreter.path)]
        return hashes_in(self._uv(arguments, "--", pins, {}, []).stdout)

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
        hashed = [" --hash=".join([pin, *self._hashes(pin)]) for pin in pins if self._hashes(pin)]
        try:
            self._uv([*arguments, "--verify-hashes"], "--requirements", pins, {"constraints": hashed}, [environment])
        except NotInstallable as error:
            if "Hash mismatch" in str(error):
                raise Refused(" ".join(["The project's --hash does not match:", *str(error).split()])) from None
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
        listed = self.sources.sourcing.hashes
        if not listed:
            return []
        wanted = parse_requirement(pin)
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
        resolved = self._uv(arguments, "--", requirements, lists, []).stdout
        pins = re.findall(r"^[A-Za-z0-9][\w.-]*==[^\s;]+", resolved, re.MULTILINE)
        for name, address in re.findall(r"^([A-Za-z0-9][\w.-]*) @ (\S+)", resolved, re.MULTILINE):
            if not any(source.kind == "direct" for source in self.sources.of({name})):
                raise Refused(f"A package takes {name} from a URL; list that among the project's own requirements.")
            pins.append(f"{name}=={_file_name(address).split('-')[1].replace('%2B', '+')}")
        return sorted(pins, key=name_of)

    def _uv(
        self,
        arguments: list[str],
        input_flag: str,
        requirements: Sequence[str],
        lists: dict[str, list[str]],
        writable: list[Path],
    ) -> subprocess.CompletedProcess[str]:
        own = self.sources.of(names_of(requirements))
        if refusals := [source.refusal for source in [*self.sources.shared, *own] if source.refusal]:
            raise Refused(refusals[0])
        on_an_index = [source.package for source in own if source.kind in ("index", "extra-index")]
        if on_an_index and self.sources.search().user.no_index:
            raise Refused(f"{on_an_index[0]} comes from an index, and your pip or uv settings say no-index.")
        wheels = {source: self._wheel(source) for source in own if source.kind == "direct"}
        with scratch_folder() as scratch:
            for option, lines in lists.items():
                if lines:
                    (scratch / option).write_text("\n".join(lines), encoding="utf-8")
                    arguments = [*arguments, f"--{option}", str(scratch / option)]
            listing = scratch / ("pyproject.toml" if own else "requirements.in")
            lines = _checked(requirements)
            listing.write_text(self.sources.as_project(lines, wheels) if own else "\n".join(lines), encoding="utf-8")
            places = [*wheels.values(), *(self.sources.address(source) for source in own if source not in wheels)]
            return self._run(arguments, [input_flag, str(listing)], places, [*writable, scratch])

    def _may_apply(self, text: str) -> bool:
        """A source is neither refused nor built for a requirement that is meant for another Python or platform."""
        marker, version = parse_requirement(text).marker, self.interpreter.version
        if marker is None or not self.sources.of({name_of(text)}):
            return True
        return marker.evaluate({"python_version": minor_of(version), "python_full_version": version})

    def _run(
        self, arguments: list[str], listing: list[str], places: list[str], writable: list[Path]
    ) -> subprocess.CompletedProcess[str]:
        search = self.sources.search()
        result = self.uv.pip([*arguments, *_WHEELS_ONLY, *listing], search=search)
        if is_machine_trouble(result):
            from_cache = self.uv.pip([*arguments, *_WHEELS_ONLY, "--offline", *listing], search=search)
            if from_cache.returncode == 0:
                return from_cache
        lacks_a_wheel = result.returncode and self.allow_build and "wheel" in self._complaint(result).lower()
        if lacks_a_wheel and not self._has_mistaken(_dependencies_in(self._complaint(result))):
            self.observer.note("Building from source, inside the sandbox.")
            result = self._build([*arguments, *listing], places, writable)
        if result.returncode:
            raise NotInstallable(self._complaint(result))
        return result

    def _build(self, arguments: list[str], places: list[str], writable: list[Path]) -> subprocess.CompletedProcess[str]:
        places, search = [*places, str(self.interpreter.prefix)], self._private_packages().for_builds()
        result, tools = self.uv.pip_building(arguments, self.isolation, places, writable, search)
        wiser = replace(self.knowing(names_of(tools)), allow_build=False)
        for pin in tools:
            own = wiser.sources.of({name_of(pin)})
            if own and not wiser._builds_get_the_same(pin, search):
                raise Refused(
                    f"A build got {pin} from elsewhere than {masked(own[0].location)} ({own[0].file}), so it is not "
                    "used. That index must be first in UV_INDEX, with any login in its URL, and have such a wheel."
                )
        return result

    def _builds_get_the_same(self, pin: str, search: Search) -> bool:
        """Whether uv finds the same files inside the sandbox, where no package can be tied to its place."""
        with scratch_folder() as scratch:
            (scratch / "wanted.in").write_text(pin, encoding="utf-8")
            arguments = ["compile", str(scratch / "wanted.in"), "--no-deps", "--no-build", "--format=pylock.toml"]
            arguments += ["--python", str(self.interpreter.path)]
            inside, _ = self.uv.pip_building(
                arguments, self.isolation, [str(self.interpreter.prefix)], [scratch], search
            )
        try:
            return hashes_in(inside.stdout) == self.published_hashes([pin])
        except NotInstallable:
            return False

    def _complaint(self, result: subprocess.CompletedProcess[str]) -> str:
        result.stderr = self.sources.redacted(result.stderr)
        return complaint(result)

    def _wheel(self, source: Source) -> str:
        """The path or URL of a wheel for a direct source."""
        address = self.sources.address(source)
        if _file_name(address).endswith(".whl"):
            return address
        key = (source, self.interpreter.version)
        self.uv.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.uv.folder / "building.lock"):
            if key not in self.built:
                self.built[key] = self._make_wheel(source, address)
        return str(self.built[key])

    def _make_wheel(self, source: Source, address: str) -> Path:
        self.observer.note(f"Building {source.package}, inside the sandbox.")
        readable = [split_revision(address)[0]]
        with scratch_folder() as scratch:
            if address.startswith("/") and Path(address).is_dir():
                copy_to_build(Path(address), scratch / "source")
                address, readable = str(scratch / "source"), []
            url = Path(address).as_uri() if address.startswith("/") else address
            (scratch / "wanted.in").write_text(f"{source.package} @ {url}", encoding="utf-8")
            arguments = ["install", "--quiet", "--no-deps", "--python", str(self.interpreter.path)]
            arguments += ["--target", str(scratch / "target"), "--cache-dir", str(scratch / "cache")]
            result = self._build([*arguments, "-r", str(scratch / "wanted.in")], readable, [scratch])
            if result.returncode:
                raise Refused(f"{source.package} cannot be had from its source: {self._complaint(result)}")
            # uv has no command that gives the wheel of a repository, but it leaves one in its cache.
            for wheel in (scratch / "cache").glob("sdists-*/**/*.whl"):
                is_plain = wheel.is_file() and wheel.resolve().is_relative_to(scratch.resolve())
                if is_plain and canonicalize_name(wheel.name.partition("-")[0]) == source.package:
                    return self._kept(wheel)
        raise UnavailableError(f"uv built {source.package}, but left no wheel of it.")

    def _kept(self, wheel: Path) -> Path:
        body = wheel.read_bytes()
        path = self.uv.folder / "built" / digest_of(body)[:20] / wheel.name
        if not path.exists() or path.read_bytes() != body:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(body)
        return path


def _dependencies_in(error: str) -> set[str]:
    """The packages that uv's account of a failure has others depend on."""
    names = re.findall(r"depends?\s+on\s+(?:one of:\s+)?([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?)", error)
    return set(map(canonicalize_name, names))


def _file_name(address: str) -> str:
    return urlsplit(address).path.rpartition("/")[2]


def _checked(requirements: Sequence[str]) -> list[str]:
    """Raises ValueError for anything that uv would take for a flag, a path or a URL."""
    return [str(parse_requirement(text)) for text in requirements]
