"""Poetry's version constraints in PEP 440 terms."""

import re

_CLAUSE = re.compile(r"(?:(\^|~=|~|[<>!=]=?=?)\s*)?([^\s,]+)")


def pep440_range(constraint: str) -> str:
    """PEP 440 has no "or", so of several alternatives the last, by custom the newest, stands for all."""
    return ",".join(operator + version for operator, version in _clauses(re.split(r"\|+", constraint)[-1]))


def python_marker(constraint: str) -> str:
    """The environment marker for an entry's `python = "..."`."""
    return " or ".join(
        " and ".join(
            f"{'python_full_version' if version.count('.') > 1 else 'python_version'} {operator} '{version}'"
            for operator, version in _clauses(alternative)
        )
        for alternative in re.split(r"\|+", constraint)
    )


def _clauses(constraint: str) -> list[tuple[str, str]]:
    clauses = []
    for operator, version in _CLAUSE.findall(constraint):
        release = re.match(r"\d{1,20}(?:\.\d{1,20})*", version)
        if operator in ("^", "~") and release:
            clauses += [(">=", version.removesuffix(".*")), ("<", _ceiling(operator, release[0]))]
        elif version != "*":
            clauses.append(("==" if operator in ("", "=") else operator, re.sub(r"\.[xX]$", ".*", version)))
    return clauses


def _ceiling(operator: str, release: str) -> str:
    """A caret holds the first part that is not zero; a tilde holds the minor version, if there is one."""
    parts = [int(part) for part in release.split(".")]
    last = len(parts) - 1
    held = next((index for index, part in enumerate(parts) if part), last) if operator == "^" else min(1, last)
    return ".".join(map(str, [*parts[:held], parts[held] + 1]))
