"""The Python for a project, when the user names none."""

import platform
import re
from pathlib import Path

from packaging.specifiers import SpecifierSet

from ..reading import SETTINGS_MB, read_file
from ..sandbox.interpreter import is_available, minor_of
from ..sandbox.uv import Uv
from ..state.text import decode

_OLDEST, _NEWEST = 8, 30
"""Minor versions. The probes run on none older."""

# A path or an environment's name is never taken: it would have SAGE start a program of the project's choosing.
_VERSION = re.compile(r"(?:c?python[-@]?)?([23]\.\d{1,2})(?:\.\d+)?(?:[a-z]+\d*|-dev)?", re.IGNORECASE)


def python_for(folder: Path, required: str | None, uv: Uv) -> tuple[str | None, list[str]]:
    """What to ask uv for (None is SAGE's own Python), and a warning for each wish that is not met."""
    warnings = []
    own, allowed = platform.python_version(), SpecifierSet(required or "")
    usable = [f"3.{minor}" for minor in range(_OLDEST, _NEWEST) if _admits(allowed, f"3.{minor}")]
    if pinned := _pinned(folder):
        if pinned == minor_of(own) and own in allowed:
            return None, []
        if pinned in usable and is_available(pinned, uv):
            return pinned, []
        reason = "is not installed" if pinned in usable else "SAGE or the project does not support"
        warnings.append(f".python-version asks for Python {pinned}, which {reason}, so it is not used.")
    if own in allowed:
        return None, warnings
    if not usable:
        return None, [
            *warnings,
            f"The project asks for Python {required}, which SAGE does not support, so it runs on {own}.",
        ]
    if _admits(allowed, f"3.{_OLDEST - 1}"):
        return f"{required},>=3.{_OLDEST}", warnings
    return required, warnings


def _admits(allowed: SpecifierSet, minor: str) -> bool:
    return any(f"{minor}.{patch}" in allowed for patch in range(40))


def _pinned(folder: Path) -> str | None:
    """From the folder itself, since the file is often ignored by git. Any patch release will do."""
    path = folder / ".python-version"
    lines = decode(read_file(path, SETTINGS_MB)).splitlines() if path.is_file() else []
    words = [word for line in lines for word in line.partition("#")[0].split()]
    return next((version[1] for word in words if (version := _VERSION.fullmatch(word))), None)
