"""A library's earlier minor series, and the version bound that selects one."""

from collections.abc import Iterator, Sequence

from packaging.version import Version

from ..dependencies.manifests.declarations import holds
from ..sandbox.environments import Environments
from ..state.requirements import name_of, parse_requirement, unpinned

_SERIES_PER_MAJOR = 10
_MOST_SERIES = 32


def series_below(library: str, installed: Version, environments: Environments) -> Iterator[Version]:
    """The newest release with a wheel of each earlier minor series, skipping on where a major has many."""
    version, in_major = installed, 0
    for _ in range(_MOST_SERIES):
        skip_major = in_major >= _SERIES_PER_MAJOR and version.major > 0
        limit = f"{version.major}" if skip_major else f"{version.major}.{version.minor}"
        found = release_of(library, f"<{limit}", environments)
        if found is None:
            return
        in_major = in_major + 1 if found.major == version.major else 0
        version = found
        yield version


def release_of(library: str, specifier: str, environments: Environments, *flags: str) -> Version | None:
    """The newest with a wheel, unless `flags` ask for another."""
    found = environments.resolve([library + specifier], (), "--no-deps", *flags).versions.get(library)
    return Version(found) if found else None


def is_below_the_floor(library: str, version: Version, installed: Version, requirements: Sequence[str]) -> bool:
    """A floor that allows only the installed series was probably written down afterwards, and is ignored."""
    declared = (parse_requirement(text).specifier for text in requirements if name_of(text) == library)
    floors = [Version(bound.version) for bounds in declared for bound in bounds if bound.operator == ">="]
    return any(version < floor and floor.release[:2] < installed.release[:2] for floor in floors)


def with_floor(bound: str, version: Version) -> str:
    requirement = parse_requirement(bound)
    marker = f"; {requirement.marker}" if requirement.marker else ""
    floor = version.public if version.is_prerelease else f"{version.major}.{version.minor}"
    return f"{unpinned(bound)}>={floor},{_upper_of(bound)}{marker}"


def selecting(bound: str, version: Version, environments: Environments) -> str:
    """Tightened where it allows a later release, so that the order in which a resolver decides does not matter."""
    upper = _upper_of(bound)
    is_the_last = release_of(name_of(bound), upper, environments) == version
    return bound if is_the_last else bound.replace(upper, f"<={version.public}", 1)


def bound_for(
    library: str, version: Version, installed: Version, requirements: Sequence[str], environments: Environments
) -> str:
    """The loosest one that selects this series, beside what the project already demands and it satisfies."""
    if (version.major, version.minor) == (installed.major, installed.minor):
        upper = f"<={version.public}"
    elif version.major < installed.major and release_of(library, f"<{version.major + 1}", environments) == version:
        upper = f"<{version.major + 1}"
    else:
        upper = f"<{version.major}.{version.minor + 1}"
    entries = (parse_requirement(text) for text in requirements if name_of(text) == library)
    in_use = (entry for entry in entries if holds(entry.marker, environments.interpreter.version))
    declared = next(in_use, parse_requirement(library))
    lower = [bound for bound in declared.specifier if bound.operator in (">=", ">", "!=")]
    kept = sorted(str(bound) for bound in lower if version in bound)
    marker = f"; {declared.marker}" if declared.marker else ""
    return unpinned(str(declared)) + ",".join([*kept, upper]) + marker


def _upper_of(bound: str) -> str:
    return next(str(part) for part in parse_requirement(bound).specifier if part.operator.startswith("<"))
