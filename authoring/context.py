"""What a prompt shows of a project: all of a small one, and of a large one only where it fails. Tools do the rest."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from ..kinds.fixtures import has_fixtures
from ..llm.prompt import Priority, Section, fenced
from ..source.imports import reachable
from ..source.outline import only_lines
from ..state.execution import Frame
from ..state.spec import Spec
from ..state.text import is_binary, some_of
from ..state.trust import RECORD_NAME
from ..workspace.files import ProjectFiles
from .orientation import background, listing

BUDGET = 16_000
WHOLE_FILE = 8_000
_WINDOW_LINES = 25
_MOST_FILES = 12
_LISTED_NAMES = 40
_AROUND_THE_FAILURE, _AROUND_A_CALLER = 15, 4


def project_sections(
    spec: Spec, files: ProjectFiles, topic: str, frames: Sequence[Frame] = (), wide: bool = True
) -> list[Section]:
    """`topic` is the failure or the request, and `frames` are the places in question, the likeliest last."""
    if not spec.policy.tailors_prompts:
        return _source_sections(files, frames, topic, wide, spec.protected if frames else ())
    notes = background(files, [*(frame.path for frame in reversed(frames)), *files.python[:1]])
    return [*notes, *source_of_the_project(files, topic, frames, wide, spec.protected)]


def source_of_the_project(
    files: ProjectFiles, topic: str, frames: Sequence[Frame] = (), wide: bool = False, protected: Collection[str] = ()
) -> list[Section]:
    """Without its notes, which have no say in a ruling."""
    sources = _source_sections(files, frames, topic, wide, protected)
    if _is_small(files, scale=2 if wide else 1):
        return sources
    with_tools = [listing(files), *_around(files, frames, protected)]
    return [
        *(replace(one, with_tools=False) for one in sources),
        *(replace(one, with_tools=True) for one in with_tools),
    ]


def _is_small(files: ProjectFiles, scale: int) -> bool:
    if len(files.python) > _MOST_FILES:
        return False
    sizes = [len(files.text(path)) for path in files.python if path in files]
    return sum(sizes) <= BUDGET * scale and max(sizes, default=0) <= WHOLE_FILE * scale


def _around(files: ProjectFiles, frames: Sequence[Frame], protected: Collection[str]) -> list[Section]:
    """A short file that fails is shown whole, and a long one with its imports."""
    shown: dict[str, set[int]] = {}
    for frame in reversed([frame for frame in frames if frame.path in files]):
        lines, reach = files.text(frame.path).split("\n"), _AROUND_A_CALLER if shown else _AROUND_THE_FAILURE
        if not shown:
            reach = len(lines) if len(files.text(frame.path)) <= WHOLE_FILE else reach
            shown[frame.path] = {number for number, line in enumerate(lines, 1) if re.match(r"(import|from) ", line)}
        shown.setdefault(frame.path, set()).update(range(max(frame.line - reach, 1), frame.line + reach + 1))
    texts = {path: only_lines(files.text(path), numbers) for path, numbers in shown.items()}
    return [Section(_quoted(path, text, protected), Priority.IMPORTANT) for path, text in texts.items()]


def _quoted(path: str, text: str, protected: Collection[str]) -> str:
    note = "\n(the user's own file, which may not be changed)" if path in protected else ""
    return fenced(path, text) + note


def _source_sections(
    files: ProjectFiles, frames: Sequence[Frame], topic: str, wide: bool, protected: Collection[str]
) -> list[Section]:
    """The files on the stack, then those that `topic` names, then what they import, as far as the budget goes."""
    scale = 2 if wide else 1
    words = set(re.findall(r"[A-Za-z_]\w{3,}", topic))
    roots = [*(frame.path for frame in reversed(frames)), *_named_in(topic, files), files.project.entry_point]
    nearby = reachable(files, roots, limit=200)
    if len(nearby) > _MOST_FILES or not frames:
        nearby = _by_relevance(files, nearby, set(roots[:-1]), words)
    room = BUDGET * scale
    shown: dict[str, str] = {}
    for path in list(dict.fromkeys([*nearby, *files.project.files]))[: _MOST_FILES * scale]:
        text = _excerpt(files.text(path), [f.line for f in frames if f.path == path], words, scale)
        is_only_fixtures = has_fixtures(files.text(path)) and path not in roots  # which the tester is told of
        if text.strip() and not is_only_fixtures and (len(text) <= room or not shown):
            shown[path] = text[:room]
            room -= len(text)
    sections: list[Section] = []
    for path, text in shown.items():
        priority = Priority.USEFUL if path in roots else Priority.BACKGROUND
        sections.append(Section(_quoted(path, text, protected), priority if sections else Priority.IMPORTANT))
    if rest := [path for path in files if path not in shown and path != RECORD_NAME]:
        names = some_of(sorted(rest, key=lambda path: path.count("/")), _LISTED_NAMES)
        sections.append(Section(f"Other files: {names}", Priority.BACKGROUND))
    return sections


def _named_in(topic: str, files: ProjectFiles) -> list[str]:
    tokens = {token.rstrip(".") for token in re.findall(r"[\w./-]+", topic)}
    named = [path for path in files if path in tokens or path.rpartition("/")[2] in tokens]
    return [path for path in named[:5] if not is_binary(files[path])]


def _by_relevance(files: ProjectFiles, nearby: list[str], first: set[str], words: set[str]) -> list[str]:
    def defined(path: str) -> int:
        return len(words & set(re.findall(r"^\s*(?:def |class )?(\w+)\s*[(:=]", files.text(path), re.MULTILINE)))

    scores = {path: defined(path) for path in dict.fromkeys([*nearby, *files.python])}
    chosen = [path for path in scores if path in nearby or scores[path] or len(scores) <= _MOST_FILES]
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
