"""The Python that projects run on."""

import json
import os
import platform
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ..state.errors import InputError
from .uv import Uv

_DESCRIBE = (
    "import json, platform, sys;"
    "print(json.dumps([getattr(sys, '_base_executable', sys.executable), sys.base_prefix, platform.python_version()]))"
)


@dataclass(frozen=True)
class Interpreter:
    path: Path
    prefix: Path
    version: str


_WHERE_TO_LOOK = ("PATH", "HOME", "PYENV_", "UV_", "XDG_")
_found: dict[tuple[object, ...], Interpreter] = {}
"""Looking starts every Python on the way, and a process may do many runs."""


def minor_of(version: str) -> str:
    return ".".join(version.split(".")[:2])


def find_interpreter(wanted: str | None, uv: Uv) -> Interpreter:
    """`wanted` is a version, a range or a path. Without one, it is the Python that SAGE runs on."""
    if wanted is None:
        executable = getattr(sys, "_base_executable", sys.executable)
        return Interpreter(Path(executable).resolve(), Path(sys.base_prefix).resolve(), platform.python_version())
    places = [setting for setting in os.environ.items() if setting[0].startswith(_WHERE_TO_LOOK)]
    key = (wanted, *sorted(places))
    if key not in _found or not _found[key].path.exists():
        _found[key] = _look_for(wanted, uv)
    return _found[key]


def _look_for(wanted: str, uv: Uv) -> Interpreter:
    path = locate(wanted, uv)
    if path is None and uv.run(["python", "install", "--no-bin", "--", wanted]).returncode == 0:
        path = locate(wanted, uv)
    if path is None:
        raise InputError(f"Python {wanted} is not installed, and uv could not download it.")
    executable, prefix, version = json.loads(subprocess.check_output([path, "-I", "-c", _DESCRIBE]))
    return Interpreter(Path(executable).resolve(), Path(prefix).resolve(), version)


def is_available(wanted: str, uv: Uv) -> bool:
    """Whether it is installed, or uv has now downloaded it."""
    return bool(locate(wanted, uv)) or uv.run(["python", "install", "--no-bin", "--", wanted]).returncode == 0


def locate(wanted: str, uv: Uv) -> str | None:
    # pyenv's shims answer only for the versions that are switched on.
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    folders = [os.environ.get("PATH", ""), *map(str, sorted(pyenv.glob("versions/*/bin")))]
    found = uv.run(["python", "find", "--system", "--no-project", "--", wanted], PATH=os.pathsep.join(folders))
    return found.stdout.strip() if found.returncode == 0 else None
