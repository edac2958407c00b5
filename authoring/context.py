"""What a prompt shows of a project: all of a small one, and of a large one only where it fails. Tools do the rest."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from ..llm.prompt import Priority, Section, fenced
from ..source.outline import only_lines
from ..state.execution import Frame
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .excerpts import BUDGET, MOST_FILES, WHOLE_FILE, source_sections
from .orientation import background, listing

_AROUND_THE_FAILURE, _AROUND_A_CALLER = 15, 4


def project_sections(
    spec: Spec, files: ProjectFiles, topic: str, frames: Sequence[Frame] = (), wide: bool = True
) -> list[Section]:
    """`topic` is the failure or the request, and `frames` are the places in question, the likeliest last."""
    if not spec.policy.tailors_prompts:
        return source_sections(files, frames, topic, wide, spec.protected if frames else ())
    notes = background(files, [*(frame.path for frame in reversed(frames)), *files.python[:1]])
    return [*notes, *source_of_the_project(files, topic, frames, wide, spec.protected)]


def source_of_the_project(
    files: ProjectFiles, topic: str, frames: Sequence[Frame] = (), wide: bool = False, protected: Collection[str] = ()
) -> list[Section]:
    """Without its notes, which have no say in a ruling."""
    sources = source_sections(files, frames, topic, wide, protected)
    if _is_small(files, scale=2 if wide else 1):
        return sources
    with_tools = [listing(files), *_around(files, frames, protected)]
    return [
        *(replace(one, with_tools=False) for one in sources),
        *(replace(one, with_tools=True) for one in with_tools),
    ]


def _is_small(files: ProjectFiles, scale: int) -> bool:
    if len(files.python) > MOST_FILES:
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
    sections = []
    for path, numbers in shown.items():
        note = "\n(the user's own file, which may not be changed)" if path in protected else ""
        sections.append(Section(fenced(path, only_lines(files.text(path), numbers)) + note, Priority.IMPORTANT))
    return sections
