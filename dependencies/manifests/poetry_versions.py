"""Poetry's version constraints, as poetry-core reads them, in PEP 440 terms. They raise ValueError for a bad one."""

import re
from contextlib import suppress
from itertools import zip_longest
from typing import TYPE_CHECKING

from packaging.specifiers import InvalidSpecifier, SpecifierSet

# Most projects do not use Poetry, so poetry-core is imported on first use.
if TYPE_CHECKING:
    from poetry.core.constraints.version import VersionConstraint, VersionRangeConstraint

_WIDEST_GAP = 30


def pep440_range(constraint: str) -> str:
    """PEP 440 has no "or". Alternatives are joined, from the newest down, while `!=` can name what lies between."""
    if constraint == "*":
        return ""
    with suppress(InvalidSpecifier):
        SpecifierSet(constraint)
        return constraint
    if re.fullmatch(r"[\d.]+\.\*", constraint):
        return f"=={constraint}"
    *older, newest = _parsed(constraint).flatten()
    oldest = newest
    excluded: list[str] = []
    for alternative in reversed(older):
        gap = _gap(alternative, oldest)
        if gap is None:
            break
        oldest, excluded = alternative, gap + excluded
    if oldest.min is not None and oldest.min == newest.max:
        return f"=={oldest.min}"
    clauses = []
    if oldest.min is not None:
        clauses.append(f"{'>=' if oldest.include_min else '>'}{_plain(oldest.min)}")
    if newest.max is not None:
        clauses.append(f"{'<=' if newest.include_max else '<'}{_plain(newest.max)}")
    return ",".join(clauses + excluded)


def python_marker(constraint: str) -> str:
    """The environment marker for an entry's `python = "..."`."""
    from poetry.core.packages.utils.utils import create_nested_marker

    return create_nested_marker("python_version", _parsed(constraint))


def _plain(bound: object) -> str:
    """poetry-core writes the bound that 2 starts at as 2.0.0.dev0."""
    return re.sub(r"(?:\.0)*\.dev0$", "", str(bound))


def _parsed(constraint: str) -> "VersionConstraint":
    from poetry.core.constraints.version import parse_constraint

    parsed = parse_constraint(constraint)
    if parsed.is_empty():
        raise ValueError(f"no version is {constraint}")
    return parsed


def _gap(lower: "VersionRangeConstraint", upper: "VersionRangeConstraint") -> list[str] | None:
    """The clauses that exclude just what lies between two ranges, or None if there are none."""
    if lower.max is None or upper.min is None:
        return None
    if _plain(lower.max) == _plain(upper.min) or lower.max == upper.min:
        return [] if lower.include_max or upper.include_min else [f"!={upper.min}"]
    if lower.include_max or not upper.include_min:
        return None
    pairs = list(zip_longest(lower.max.release.to_parts(), upper.min.release.to_parts(), fillvalue=0))
    while len(pairs) > 1 and pairs[-1] == (0, 0):
        pairs.pop()
    *series, (first, end) = pairs
    if any(low != high for low, high in series) or end - first > _WIDEST_GAP:
        return None
    prefix = "".join(f"{part}." for part, _ in series)
    return [f"!={prefix}{number}.*" for number in range(first, end)]
