"""A requirement is a name and a version range. It is never a URL, a path or a flag."""

from collections.abc import Iterable, Sequence

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier
from packaging.utils import canonicalize_name

# Installers take a bare name with one of these endings for a local file.
_ARCHIVES = (".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".txt", ".toml")


def parse_requirement(text: str) -> Requirement:
    try:
        requirement = Requirement(text.strip())
    except (InvalidRequirement, InvalidSpecifier, RecursionError):
        requirement = None
    if requirement is None or requirement.url or requirement.name.lower().endswith(_ARCHIVES) or "\n" in text.strip():
        raise ValueError(f"{text!r} is not a package name with an optional version range")
    return requirement


def is_suggestible(text: str) -> bool:
    """By a model. Some packages are named like discord.py, but a model that lists utils.py means its own file."""
    return is_requirement(text) and not parse_requirement(text).name.lower().endswith(".py")


def suggested_requirement(text: str) -> Requirement:
    requirement = parse_requirement(text)
    if not is_suggestible(text):
        raise ValueError(f"{text!r} is a file, not a package; write a package of that name with -py in place of .py")
    return requirement


def name_of(requirement: str) -> str:
    return canonicalize_name(parse_requirement(requirement).name)


def names_of(requirements: Iterable[str]) -> set[str]:
    return set(map(name_of, requirements))


def is_requirement(text: str) -> bool:
    try:
        parse_requirement(text)
    except ValueError:
        return False
    return True


def unpinned(text: str) -> str:
    requirement = parse_requirement(text)
    return requirement.name + (f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else "")


def release_of(text: str) -> str:
    """Empty unless it pins one release."""
    clauses = parse_requirement(text).specifier
    return next((clause.version for clause in clauses if clause.operator == "==" and "*" not in clause.version), "")


def merged(requirements: list[str], add: list[str], remove: list[str]) -> list[str]:
    """An addition replaces whatever had its name."""
    gone = {name_of(text) for text in (*add, *remove)}
    return [*(text for text in requirements if name_of(text) not in gone), *dict.fromkeys(add)]


def of_changed_packages(wanted: Sequence[str], listed: Sequence[str]) -> list[str]:
    """Every wanted entry of each package that has one which is not listed yet."""
    unchanged = list(map(parse_requirement, listed))
    changed = names_of(text for text in wanted if parse_requirement(text) not in unchanged)
    return [text for text in wanted if name_of(text) in changed]
