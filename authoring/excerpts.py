"""A project's source file by file: for a small project, for the judge, and for the published method."""

import re
from collections.abc import Collection, Sequence

from ..kinds.fixtures import has_fixtures
from ..llm.prompt import Priority, Section, fenced
from ..source.imports import reachable
from ..state.execution import Frame
from ..state.text import is_binary
from ..state.trust import RECORD_NAME
from ..workspace.files import ProjectFiles

BUDGET = 16_000
WHOLE_FILE = 8_000
_WINDOW_LINES = 25
MOST_FILES = 12
_LISTED_NAMES = 40


def source_sections(
    files: ProjectFiles, frames: Sequence[Frame], topic: str, wide: bool, protected: Collection[str] = ()
) -> list[Section]:
    """The files on the stack, then those that `topic` names, then what they import, as far as the budget goes."""
    scale = 2 if wide else 1
    words = set(re.findall(r"[A-Za-z_]\w{3,}", topic))
    roots = [*(frame.path for frame in reversed(frames)), *named_in(topic, files), files.project.entry_point]
    nearby = reachable(files, roots, limit=200)
    if len(nearby) > MOST_FILES or not frames:
        nearby = _by_relevance(files, nearby, set(roots[:-1]), words)
    room = BUDGET * scale
    shown: dict[str, str] = {}
    for path in list(dict.fromkeys([*nearby, *files.project.files]))[: MOST_FILES * scale]:
        text = _excerpt(files.text(path), [f.line for f in frames if f.path == path], words, scale)
        is_only_fixtures = has_fixtures(files.text(path)) and path not in roots  # which the tester is told of
        if text.strip() and not is_only_fixtures and (len(text) <= room or not shown):
            shown[path] = text[:room]
            room -= len(text)
    sections: list[Section] = []
    for path, text in shown.items():
        priority = Priority.USEFUL if path in roots else Priority.BACKGROUND
        note = "\n(the user's own file, which may not be changed)" if path in protected else ""
        sections.append(Section(fenced(path, text) + note, priority if sections else Priority.IMPORTANT))
    if rest := [path for path in files if path not in shown and path != RECORD_NAME]:
        names = ", ".join(sorted(rest, key=lambda path: path.count("/"))[:_LISTED_NAMES])
        if len(rest) > _LISTED_NAMES:
            names += f" and {len(rest) - _LISTED_NAMES} more"
        sections.append(Section(f"Other files: {names}", Priority.BACKGROUND))
    return sections


def named_in(topic: str, files: ProjectFiles) -> list[str]:
    tokens = {token.rstrip(".") for token in re.findall(r"[\w./-]+", topic)}
    named = [path for path in files if path in tokens or path.rpartition("/")[2] in tokens]
    return [path for path in named[:5] if not is_binary(files[path])]


def _by_relevance(files: ProjectFiles, nearby: list[str], first: set[str], words: set[str]) -> list[str]:
    def defined(path: str) -> int:
        return len(words & set(re.findall(r"^\s*(?:def |class )?(\w+)\s*[(:=]", files.text(path), re.MULTILINE)))

    scores = {path: defined(path) for path in dict.fromkeys([*nearby, *files.python])}
    chosen = [path for path in scores if path in nearby or scores[path] or len(scores) <= MOST_FILES]
    entry = files.project.entry_point
    return sorted(chosen, key=lambda path: (path not in first, path != entry, -scores[path]))


def _excerpt(text: str, focus: list[int], words: set[str], scale: int) -> str:
    """All of a short file. Of a long one: its head, and the lines around the failure or the words in question."""
    if len(text) <= WHOLE_FILE * scale:
        return text
    lines = text.split("\n")
    if not focus:
        definitions = ((n, re.match(r"\s*(?:def|class) (\w+)", line)) for n, line in enumerate(lines, 1))
        focus = [n + _WINDOW_LINES - 2 for n, match in definitions if match and match[1] in words]
    reach = _WINDOW_LINES * scale
    keep = {number for centre in (1, *focus[-3:]) for number in range(centre - reach, centre + reach + 1)}
    kept = []
    for number, line in enumerate(lines, 1):
        if number in keep:
            kept.append(line[:400])
        elif number - 1 in keep:
            kept.append("# ... lines left out ...")
    return "\n".join(kept)
