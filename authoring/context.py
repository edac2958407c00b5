"""What a prompt shows of a project: a small one file by file, and a large one as passages and an outline."""

import heapq
import posixpath
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..llm.prompt import Priority, Section, fenced
from ..source.imports import reachable
from ..state.attempt import Frame
from ..state.paths import is_test_file
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .excerpts import BUDGET, MOST_FILES, WHOLE_FILE, named_in, source_sections
from .orientation import background, outline
from .passages import Selection, names_in, names_used, rarities, words_in

_LARGE_BUDGET = 7_000
_MOST_SEARCHED = 60
_LONGEST_SEARCHED = 400_000
_SOURCE_SUFFIXES = (".html", ".jinja", ".j2", ".js", ".css", ".sql", ".toml", ".cfg", ".ini", ".yaml", ".yml")


@dataclass(frozen=True)
class Focus:
    """What a prompt is about."""

    topic: str
    """The failure or the request."""
    frames: Sequence[Frame] = ()
    clues: str = ""
    """More words that may lead to the code at fault."""
    elsewhere: Sequence[Frame] = ()
    """Where the project fails for other causes, or is warned of."""


def project_sections(
    spec: Spec, files: ProjectFiles, focus: Focus, wide: bool, protected: Collection[str] = ()
) -> list[Section]:
    scale = 2 if wide else 1
    if not spec.policy.tailors_prompts:
        return source_sections(files, focus.frames, focus.topic, wide, protected)
    if _is_small(files, scale):
        sources = source_sections(files, focus.frames, focus.topic, wide, protected)
        return [*background(files, [*(frame.path for frame in reversed(focus.frames)), *files.python]), *sources]
    selection, nearby = _selected(spec, files, focus, scale)
    overview = outline(files, [*selection.chosen, *nearby], scale)
    return [*background(files, selection.chosen), overview, *_quoted(selection, protected)]


def sections_for_the_judge(spec: Spec, files: ProjectFiles, focus: Focus) -> list[Section]:
    """Source alone: a project's notes have no say in a ruling."""
    if _is_small(files, scale=1):
        return source_sections(files, focus.frames, focus.topic, wide=False)
    selection, _ = _selected(spec, files, focus, scale=1)
    return _quoted(selection, protected=())


def _quoted(selection: Selection, protected: Collection[str]) -> list[Section]:
    sections: list[Section] = []
    for path, text in selection.excerpts().items():
        note = "\n(the user's own file, which may not be changed)" if path in protected else ""
        sections.append(Section(fenced(path, text) + note, Priority.USEFUL if sections else Priority.IMPORTANT))
    return sections


def _size(files: ProjectFiles, path: str) -> int:
    return len(files.project.files[path]) if path in files.project.files else files.stored[path].size


def _is_small(files: ProjectFiles, scale: int) -> bool:
    if len(files.python) > MOST_FILES:
        return False
    sizes = [len(files.text(path)) for path in files.python if path in files]
    return sum(sizes) <= BUDGET * scale and max(sizes, default=0) <= WHOLE_FILE * scale


def _selected(spec: Spec, files: ProjectFiles, focus: Focus, scale: int) -> tuple[Selection, list[str]]:
    """The most telling lines are chosen first. With them come the files near the failure, the nearest first."""
    selection = Selection(
        files, (BUDGET if spec.job.from_scratch else _LARGE_BUDGET) * scale, with_prose=not focus.frames
    )
    topic = f"{focus.topic}\n{focus.clues}"
    innermost_first = [frame for frame in reversed(focus.frames) if frame.path in files]
    named = named_in(topic, files)
    roots = [*(frame.path for frame in innermost_first), *named, files.project.entry_point, *files.project.files]
    nearby = reachable(files, roots, limit=_MOST_SEARCHED)
    failing_code = _add_stack(selection, innermost_first, scale)
    crashes_in_source = bool(innermost_first) and not is_test_file(innermost_first[0].path)
    if crashes_in_source:
        line = files.line(innermost_first[0].path, innermost_first[0].line)
        passages = selection.passages(path for path in nearby if not is_test_file(path))
        selection.add_used(names_used(line), passages, weights={}, depth=scale)
    for frame in focus.elsewhere:
        if frame.path in files:
            selection.add_place(frame.path, frame.line, reach=3)
    if not crashes_in_source or scale > 1:
        _add_suspects(selection, nearby, named, topic, failing_code, scale)
    # In SAGE's own project, any line may be the wrong one.
    if spec.job.from_scratch or not selection.chosen:
        for path in nearby:
            selection.add_file(path)
    if nearby and not selection.chosen:
        selection.add_start(nearby[0])
    return selection, nearby


def _add_stack(selection: Selection, innermost_first: Sequence[Frame], scale: int) -> str:
    """Gives the code of the failing place, and of the test that led there."""
    if not innermost_first:
        return ""
    place, *callers = innermost_first
    code = [selection.add_place(place.path, place.line, reach=12 * scale)]
    for frame in callers:
        around = selection.add_place(frame.path, frame.line, reach=5 * scale)
        if is_test_file(frame.path):
            code.append(around)
    selection.add_imports(place.path)
    if not is_test_file(place.path):
        selection.add_twins(place.path, place.line)
        selection.add_uses_of_import(place.path, place.line)
    return "\n".join(code)


def _add_suspects(
    selection: Selection, nearby: list[str], named: list[str], topic: str, failing_code: str, scale: int
) -> None:
    """For when no traceback leads into the code at fault: an assertion that fails, wrong output, or a request."""
    files = selection.files
    if not failing_code:
        names = names_in(topic)
        tests = selection.passages(filter(is_test_file, nearby))
        for test in [one for one in tests if one.part.kind == "function" and one.part.short_name in names][:1]:
            if test.part.short_name.startswith("test") and selection.add_passage(test, {}):
                failing_code = test.text
    imported = [path for path in nearby if not is_test_file(path)]
    others = _mentioning(files, f"{topic} {failing_code}")
    if failing_code and imported:  # a test does not run the examples and tools beside its package
        packages = {posixpath.dirname(path).partition("/")[0] for path in imported}
        others = [path for path in others if posixpath.dirname(path).partition("/")[0] in packages]
    passages = selection.passages(dict.fromkeys([*imported, *others]))
    weights = rarities(f"{topic} {failing_code}", [passage.text for passage in passages])
    selection.add_used(names_used(failing_code), passages, weights, depth=1)
    relevant = selection.add_relevant(passages, weights, most=6 * scale)
    if not failing_code:
        selection.add_mentions(passages, topic)
    for path in named:
        if not is_test_file(path) and _size(files, path) <= selection.room // 2:
            selection.add_file(path)
    selection.add_used(names_used(failing_code), passages, weights, depth=3)
    for passage in relevant[:2]:
        beside = [other for other in passages if other.path == passage.path]
        selection.add_used(names_used(passage.text), beside, weights, depth=1)
    for path in [path for path in selection.chosen if not is_test_file(path)][:2]:
        selection.add_imports(path)


def _mentioning(files: ProjectFiles, topic: str) -> list[str]:
    """The source files that have the topic's rarest words."""
    python = set(files.python)
    paths = [path for path in files if (path in python or path.endswith(_SOURCE_SUFFIXES)) and not is_test_file(path)]
    texts = {path: f"{path} {files.text(path)}" for path in paths if _size(files, path) <= _LONGEST_SEARCHED}
    weights = rarities(topic, texts.values())
    scores = {
        path: sum(weights[word] for word in sorted(words_in(text) & weights.keys())) for path, text in texts.items()
    }
    return [path for path in heapq.nlargest(_MOST_SEARCHED, scores, key=scores.__getitem__) if scores[path]]


def file_excerpt(files: ProjectFiles, path: str, lines: Sequence[int], topic: str, room: int) -> str:
    """Of the one file that is to be edited: all of it if that fits, or the parts that the change is about."""
    if len(files.text(path)) <= room:
        return files.text(path)
    selection = Selection(files, room)
    passages = selection.passages([path])
    weights = rarities(topic, [passage.text for passage in passages])
    for line in lines:
        selection.add_place(path, line)
    relevant = selection.add_relevant(passages, weights, most=room // 1000)
    selection.add_mentions(passages, topic)
    selection.add_imports(path)
    last = len(selection.lines(path))
    selection.add(path, [1, 2, 3, *range(last - 5, last + 1)])
    selection.add_used(names_in(topic), passages, weights, depth=1)
    for passage in relevant[:2]:
        selection.add_used(names_used(passage.text), passages, weights, depth=1)
    if not relevant and not lines:
        selection.add_start(path)
    return selection.excerpts().get(path, "")
