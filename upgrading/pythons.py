"""The places where a project says which Python it runs on."""

import re

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from ..dependencies.bounds import raised
from ..sandbox.interpreter import minor_of
from ..workspace.files import ProjectFiles

_OLDEST_THAT_RUNS = 8
_RANGE = r"""((?:requires-python|python_requires)["']?[ \t]*[=:][ \t]*["']?)([<>=~!][^"'#\n]*(?<![\s,]))"""
_POETRY = r"""(^\[tool\.poetry\.dependencies\]\n(?:(?!\[).*\n)*?[ \t]*python[ \t]*=[ \t]*["'])([^"'\n]*)"""
_PIPFILE = r"""(^python(?:_full)?_version[ \t]*=[ \t]*["'])([\d.]+)"""
_VERSION = r"(^[a-z@-]*)(3\.\d+(?:\.\d+)?)"


def moved_to(python: str, files: ProjectFiles) -> dict[str, str]:
    """The new text of each file that must change. A project that names no Python gets a .python-version."""
    places = [(path, _RANGE) for path in ("pyproject.toml", "setup.cfg", "setup.py", files.project.entry_point)]
    places += [("pyproject.toml", _POETRY), ("Pipfile", _PIPFILE)]
    places += [(".python-version", _VERSION), ("runtime.txt", _VERSION)]
    texts: dict[str, str] = {}
    for path, pattern in places:
        text = texts.get(path) or (files.text(path) if path in files else "")
        if found := re.search(pattern, text, re.MULTILINE):
            texts[path] = text[: found.start(2)] + _moved(found[2], python) + text[found.end(2) :]
    if not texts and ".python-version" not in files:
        return {".python-version": f"{minor_of(python)}\n"}
    return {path: text for path, text in texts.items() if text != files.text(path)}


def _moved(old: str, python: str) -> str:
    minor = minor_of(python)
    if plain := re.fullmatch(r"([\^~]?)\d+\.\d+(\.\d+)?", old.strip()):
        return plain[1] + (python if plain[2] and not plain[1] else minor)
    try:
        new = raised(f"python{old}", Version(f"{minor}.0"), Version(python)).removeprefix("python")
    except ValueError:
        return f">={minor}"
    return new if python in SpecifierSet(new) and re.search(rf"={re.escape(minor)}\b", new) else f">={minor}"


def oldest_supported(declared: str | None, python: str) -> str:
    """The minor version. It is that of `python` for a project that declares no range."""
    allowed = SpecifierSet(declared or f"=={python}")
    older = [f"3.{minor}" for minor in range(_OLDEST_THAT_RUNS, Version(python).minor)]
    return next((minor for minor in older if f"{minor}.99" in allowed), minor_of(python))
