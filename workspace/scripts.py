"""One script and what it uses from its folder, which may be as crowded as Downloads."""

import re
from pathlib import Path

from ..state.text import decode
from .folders import Selection, is_environment, is_plain_member
from .notebooks import notebook_view

_IMPORTED = re.compile(r"^\s*(?:from\s+\.*(\w+)|import\s+(\w+(?:[\w. ]*,\s*\w+)*))", re.MULTILINE)
_QUOTED = re.compile(r"""["']([\w][^"'\n*?\0]{0,200})["'*]""")


def select_script(script: Path) -> Selection:
    """The script, its dependency files, and each neighbour that it imports or names in a string."""
    root = script.parent.resolve()
    selection = Selection()
    selection.add(script.name, script)
    waiting, read = [script], set()
    while waiting:
        read.add(source := waiting.pop())
        data = source.read_bytes()
        text = notebook_view(data) or decode(data, source.name)
        names = {"requirements.txt", "pyproject.toml", *_QUOTED.findall(text)}
        for imported in _IMPORTED.findall(text):
            for module in re.findall(r"\w+", " ".join(imported)):
                names |= {module, f"{module}.py"}
        for name in sorted(names):
            _add_neighbour(selection, root, name.rstrip("/"))
        waiting = [path for name, path in selection.files.items() if name.endswith(".py") and path not in read]
    return selection


def _add_neighbour(selection: Selection, root: Path, name: str) -> None:
    path = root / name
    if len(name.encode()) > 250 or not {"", ".", ".."}.isdisjoint(name.split("/")) or not path.exists():
        return
    if not is_plain_member(root, path.resolve()) or is_environment(path):
        selection.left_out.append(name)
    elif path.is_file() and name not in selection.files:
        selection.add(name, path)
    elif path.is_dir() and not any(known.startswith(f"{name}/") for known in selection.files):
        selection.add_folder(path, f"{name}/")
