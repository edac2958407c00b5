"""Raising a requirement's bounds in the style in which they were written."""

from collections.abc import Sequence

from packaging.specifiers import Specifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from ..state.requirements import parse_requirement
from .manifests.declarations import spell

_A_YEAR = 2000


def with_range(text: str, clauses: Sequence[str]) -> str:
    requirement = parse_requirement(text)
    requirement.specifier = SpecifierSet(",".join(clauses))
    return spell(requirement)


def opened(text: str, floor: str | None, ceiling: str | None = None) -> str:
    """From `floor` upwards. A release that the project excludes by name stays excluded."""
    clauses = [str(clause) for clause in parse_requirement(text).specifier if clause.operator == "!="]
    if floor:
        clauses.append(f">={Version(floor).public}")
    if ceiling:
        clauses.append(f"<={Version(ceiling).public}")
    return with_range(text, clauses)


def raised(text: str, floor: Version, newest: Version) -> str:
    """A pin or a lower bound moves to `floor`, and an upper bound far enough to admit `newest`."""
    clauses = list(parse_requirement(text).specifier)
    floors = [_version(clause) for clause in clauses if clause.operator in (">=", ">")]
    moved = []
    for clause in clauses:
        if clause.operator in ("<", "<="):
            moved.append(_ceiling(clause, newest, floors))
        elif clause.operator != "!=":
            moved.append(_floor(clause, floor))
        elif _version(clause).release >= floor.release[: len(_version(clause).release)]:
            moved.append(str(clause))
    return with_range(text, moved)


def widened(text: str, pin: Version, newest: Version) -> str:
    """For a library, whose users may have any release in its range: only the upper end moves, and an exact pin."""
    clauses = []
    for clause in parse_requirement(text).specifier:
        parts = _version(clause).release
        if clause.operator == "~=" or (clause.operator == "==" and clause.version.endswith(".*")):
            *series, last = parts[:-1] if clause.operator == "~=" else parts
            clauses += [Specifier(f">={_version(clause)}"), Specifier(f"<{'.'.join(map(str, [*series, last + 1]))}")]
        elif clause.operator.startswith("=="):
            return raised(text, pin, newest)
        else:
            clauses.append(clause)
    floors = [_version(clause) for clause in clauses if clause.operator in (">=", ">")]
    return with_range(text, [_ceiling(one, newest, floors) if one.operator[0] == "<" else str(one) for one in clauses])


def is_breaking(old: Version, new: Version) -> bool:
    """By its number. One that is a year says nothing."""
    parts = 1 if old.major else 2
    return old.major < _A_YEAR and new.release[:parts] > old.release[:parts]


def spans_series(text: str) -> bool:
    """Whether its author keeps an old floor when a new major release comes, as in `>=5,<7`."""
    clauses = parse_requirement(text).specifier
    floors = [_version(clause).major for clause in clauses if clause.operator[0] == ">"]
    caps = [_version(clause).major for clause in clauses if clause.operator[0] == "<"]
    return bool(floors and caps) and min(caps) - max(floors) > 1


def capped(text: str, bound: str) -> str:
    """With the upper end of `bound`, unless it stops short of that anyway."""
    clauses = list(parse_requirement(text).specifier)
    ceiling = next(clause for clause in parse_requirement(bound).specifier if clause.operator in ("<", "<="))
    limit = _version(ceiling)
    first_excluded = limit if ceiling.operator == "<" else Version(f"{limit.major}.{limit.minor}.{limit.micro + 1}")
    if not all(first_excluded in clause for clause in clauses if clause.operator != "!="):
        return text
    return with_range(text, [*(str(clause) for clause in clauses if clause.operator not in ("<", "<=")), str(ceiling)])


def floored(text: str, bound: str, old: str) -> str:
    """With the lower end of `bound`, if that is above the `old` release and `text` would still admit that."""
    specifier = parse_requirement(text).specifier
    floors = [clause for clause in parse_requirement(bound).specifier if clause.operator == ">="]
    if not floors or _version(floors[0]) <= Version(old) or not specifier.contains(old, prereleases=True):
        return text
    return with_range(text, [*(str(clause) for clause in specifier if clause.operator[0] != ">"), str(floors[0])])


def _floor(clause: Specifier, floor: Version) -> str:
    old = _version(clause)
    if clause.version.endswith(".*"):
        return f"=={_cut(floor, len(old.release))}.*"
    if clause.operator in ("==", "==="):
        return f"{clause.operator}{floor.public}"
    if floor <= old:
        return str(clause)
    lowest = floor.public if floor.is_prerelease else _cut(floor, len(old.release))
    return f"{'~=' if clause.operator == '~=' else '>='}{lowest}"


def _ceiling(clause: Specifier, newest: Version, floors: list[Version]) -> str:
    if clause.contains(newest, prereleases=True):
        return str(clause)
    if clause.operator == "<=":
        return f"<={newest.public}"
    old = _version(clause).release
    place = max((index for index, part in enumerate(old) if part), default=0)
    # Before 1.0 the next minor release is the next breaking one, which is what such a bound keeps out.
    if newest.major and any(floor.major == 0 and (0, floor.minor + 1) == old[:2] for floor in floors):
        place = 0
    parts = [*newest.release, *[0] * len(old)]
    return "<" + ".".join(map(str, [*parts[:place], parts[place] + 1, *[0] * (len(old) - place - 1)]))


def _cut(version: Version, length: int) -> str:
    return ".".join(map(str, [*version.release, *[0] * length][:length]))


def _version(clause: Specifier) -> Version:
    try:
        return Version(clause.version.removesuffix(".*"))
    except InvalidVersion:  # === takes any text
        return Version("0")
