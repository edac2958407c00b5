"""The Python for a project, when the user names none."""

import platform
import re
import sys
from pathlib import Path

from packaging.specifiers import SpecifierSet

from ..reading import SETTINGS_MB, read_file
from ..sandbox.interpreter import is_available, locate, minor_of
from ..sandbox.uv import Uv
from ..state.errors import InputError
from ..state.text import decode

_OLDEST, _NEWEST = 8, 30
"""Minor versions. The probes run on none older."""

# A path or an environment's name is never taken: it would have SAGE start a program of the project's choosing.
_VERSION = re.compile(r"(?:c?python[-@]?)?([23]\.\d{1,2})(?:\.\d+)?(?:[a-z]+\d*|-dev)?", re.IGNORECASE)


def python_for(folder: Path, required: str | None, uv: Uv) -> tuple[str | None, list[str]]:
    """What to ask uv for (None is SAGE's own Python), and a gap for each wish that is not met."""
    gaps = []
    own, allowed = platform.python_version(), SpecifierSet(required or "")
    usable = [f"3.{minor}" for minor in range(_OLDEST, _NEWEST) if _admits(allowed, f"3.{minor}")]
    if pinned := _pinned(folder):
        if pinned == minor_of(own) and own in allowed:
            return None, []
        if pinned in usable and is_available(pinned, uv):
            return pinned, []
        reason = "is not installed" if pinned in usable else "SAGE or the project does not support"
        gaps.append(f".python-version asks for Python {pinned}, which {reason}, so it is not used.")
        if pinned in usable and (nearest := _nearest_installed(pinned, usable, uv)):
            return nearest, gaps
    if own in allowed:
        return None, gaps
    if not usable:
        return None, [
            *gaps,
            f"The project asks for Python {required}, which SAGE does not support, so it runs on {own}.",
        ]
    # The releases that a project has pinned are likeliest to have wheels for the oldest Python that it allows.
    for newer in [minor for minor in usable if int(minor[2:]) > sys.version_info.minor][:1]:
        if locate(nearest := f"{required},=={newer}.*", uv):
            return nearest, gaps
    if _admits(allowed, f"3.{_OLDEST - 1}"):
        return f"{required},>=3.{_OLDEST}", gaps
    return required, gaps


def _nearest_installed(pinned: str, usable: list[str], uv: Uv) -> str | None:
    """Of those between SAGE's own and a newer pinned one, whose packages may need that much."""
    between = range(int(pinned.removeprefix("3.")) - 1, sys.version_info.minor, -1)
    return next((f"3.{minor}" for minor in between if f"3.{minor}" in usable and locate(f"3.{minor}", uv)), None)


def check_pinned_python(folder: Path) -> None:
    """A pass on a newer Python would say nothing of this one. Python 2 is what a repair converts the project from."""
    major, _, minor = (_pinned(folder) or "").partition(".")
    if major == "3" and int(minor) < _OLDEST:
        raise InputError(
            f".python-version asks for Python 3.{minor}, and SAGE runs nothing older than 3.{_OLDEST}. To move the "
            "project, run `sage upgrade --python VERSION`; to try it on another Python, pass --python."
        )


def _admits(allowed: SpecifierSet, minor: str) -> bool:
    return any(f"{minor}.{patch}" in allowed for patch in range(40))


def _pinned(folder: Path) -> str | None:
    """From the folder itself, since the file is often ignored by git. Any patch release will do."""
    path = folder / ".python-version"
    lines = decode(read_file(path, SETTINGS_MB)).splitlines() if path.is_file() else []
    words = [word for line in lines for word in line.partition("#")[0].split()]
    return next((version[1] for word in words if (version := _VERSION.fullmatch(word))), None)
