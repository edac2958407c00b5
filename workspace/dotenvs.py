"""A project's `.env` files, which are read here and never stored: only their stand-ins are."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ..config import dotenv_settings
from ..masking.stand_ins import is_plain, stand_ins_for
from ..state.errors import InputError
from ..state.stand_ins import StandIns

_DOTENV = re.compile(r"(?:.*/)?(?:\.env(?:\.[\w.-]+)?|[\w.-]+\.env)")
_MOST_FILES = 20
_MOST_SETTINGS = 500
_LONGEST_VALUE = 10_000


def stand_ins_in(folder: Path, names: Iterable[str], keys: Collection[str]) -> StandIns:
    """`keys` are those in use. A link that leads out of the folder is not followed."""
    paths = [name for name in names if _DOTENV.fullmatch(name) and (folder / name).resolve().is_relative_to(folder)]
    files, replaced = {}, set()
    for path in sorted(set(paths), key=lambda path: (path.count("/"), path))[:_MOST_FILES]:
        if real := _settings_in(folder / path):
            files[path] = stand_ins_for(real, keys)
            replaced |= {name for name in real if files[path][name] != real[name]}
    return StandIns(files=files, replaced=sorted(replaced))


def _settings_in(path: Path) -> dict[str, str]:
    """A file that cannot be read is left out, since the project may well do without it."""
    with suppress(InputError, OSError):
        settings = [setting for setting in dotenv_settings(path).items() if _is_a_setting(*setting)]
        return dict(settings[:_MOST_SETTINGS])
    return {}


def _is_a_setting(name: str, value: str) -> bool:
    """SAGE's own are not the project's. The last line of a key with no quotes around it reads as a name and `=`."""
    is_padding = not value.strip("=") and not (name.isupper() and is_plain(name))
    fits = len(value) <= _LONGEST_VALUE and "\0" not in value
    return fits and bool(re.fullmatch(r"(?!SAGE_)[A-Za-z_][\w.]*", name)) and not is_padding
