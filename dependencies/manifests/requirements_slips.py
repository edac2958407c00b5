"""The one safe reading of a line that pip refuses: text typed from memory, or pasted from a shell or a page."""

import re
import shlex
import unicodedata

from .declarations import classify, parse

_NAME = r"[A-Za-z0-9_][\w.-]*(?:\[[\w\s,.-]*\])?"
_LOOKALIKES = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | dict.fromkeys("\u201c\u201d\u201e", '"')
    | dict.fromkeys("\u2018\u2019", "'")
    | {"\u2265": ">=", "\u2264": "<="}
)
_DECORATION = re.compile(r"(?:```|~~~)\w*|[-=_ \t]{3,}|package\s+version(?:\s+[a-z ]+)?", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*+]\s+|[\u2022\u00b7\u25e6]\s*|\d+[.)]\s+)")
_PIP_INSTALL = re.compile(r"(?:[$!%>]\s*)?(?:sudo\s+|uv\s+|py(?:thon)?[\d.]*\s+-m\s+)?pip[\d.]*\s+install\s+(.+)", re.I)
_HARMLESS_FLAGS = {"-U", "--upgrade", "-q", "-qq", "-qU", "--quiet", "--user", "--no-cache-dir"}
_PYTHON = re.compile(r"python\s*(?:[\s:]|([<>=~!]=?))?\s*v?([23](?:\.\d+)?)(?:\.[\dx*]+)?(\+)?(?:[=\s]+\w+){0,2}", re.I)
_CONDA_ROW = re.compile(
    rf"(?:[\w-]+::)?({_NAME})(?:==?|\s+)(\d[\w.!+]*)(?:=|\s+)([\w.]*_\w+|\d+|main|mkl)(?:\s+[\w/-]+)?"
)
# What `pip freeze` writes for a public package that conda built.
CONDA_BUILD_FOLDER = re.compile(
    rf"({_NAME})\s*@\s*file:///\S*(?:[_-]\d+/work\b|/conda-bld/|/croot[/-]|/feedstock_root/|/ci/\S+/work\b)\S*"
)
_NAME_AND_VERSION = re.compile(rf"({_NAME})(?:\s*[=:]\s*|\s+)\(?v?(\d[\w.!+*]*)\)?(\s*;.+)?")


def named_python(text: str) -> str | None:
    """The range meant by a line such as `python==3.11`: any patch release will do."""
    text = _unwrapped(text)
    if (match := _PYTHON.fullmatch(text)) and match[1] in (None, "=", "==", "~="):
        return f">={match[2]}" if match[3] else f"=={match[2]}.*"
    requirement = parse(text)
    return str(requirement.specifier) if requirement and requirement.name.lower() == "python" else None


def plain(text: str) -> str:
    """Without the invisible and typographic characters that word processors and web pages add."""
    text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    return "".join(char for char in text if char == "\t" or unicodedata.category(char) not in ("Cf", "Cc")).strip()


def recover(text: str) -> list[str] | None:
    """The lines that say what `text` meant, or None if it takes a guess. Prose must never become package names."""
    if _DECORATION.fullmatch(plain(text)):
        return []
    text = _unwrapped(text)
    if not text:
        return []
    if text.startswith(("#", "-")):
        return [text]
    if command := _PIP_INSTALL.fullmatch(text):
        return _pip_arguments(command[1])
    if line := _single(text):
        return [line]
    if glued := re.fullmatch(r"([^#/]+)(#.*)", text):
        return [f"{line}  {glued[2]}"] if (line := _single(glued[1])) else None
    # A comma inside brackets or before an operator belongs to one requirement.
    parts = [_single(_unwrapped(part)) for part in re.split(r",(?![^\[]*\])(?!\s*[<>=!~])", text)]
    return [part for part in parts if part] if all(parts) else None


def _unwrapped(text: str) -> str:
    text = _BULLET.sub("", plain(text)).rstrip(",; \t")
    wrapped = re.fullmatch(r"(\*\*|[\"'`])((?:(?!\1).)+)\1", text)
    return wrapped[2].strip() if wrapped else text


def _single(text: str) -> str | None:
    if named_python(text) is not None:
        return f"# {text}"
    if match := CONDA_BUILD_FOLDER.fullmatch(text):
        return match[1]
    if parse(text):
        return text
    if match := _CONDA_ROW.fullmatch(text):
        name, version, build = match.groups()
        # Only a Python package has `py` in its build string. Conda splits some of them into NAME and NAME-base.
        line = f"{name if build == 'pypi_0' else name.removesuffix('-base')}=={version}"
        return line if re.search(r"py(?:\d|h|pi|_)", build) and parse(line) else f"# {text}"
    if match := _NAME_AND_VERSION.fullmatch(text):
        text = f"{match[1]}=={match[2]}{match[3] or ''}"
    text = re.sub(r"(?<![=<>])=([<>])", r"\1=", text)
    text = re.sub(r"(>=\s*[\d.]+)\.\*", r"\1", text)
    text = re.sub(r"([<>=]\s*\d[\w.]*)\s+(?=[<>!])", r"\1,", text)
    return text if parse(text) else None


def _pip_arguments(text: str) -> list[str] | None:
    try:
        words = iter(shlex.split(re.sub(r"\s*([<>=!~]=|[<>])\s*", r"\1", text).replace("\\", "/")))
    except ValueError:
        return None
    lines = []
    for word in words:
        if word in ("-r", "-c", "-e"):
            lines.append(f"{word} {next(words, '')}")
        elif line := _single(word.rstrip(",")):
            lines.append(line)
        elif classify(word)[0] == "located":
            lines.append(word)
        elif word not in _HARMLESS_FLAGS:
            return None
    return lines
