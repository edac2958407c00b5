"""An old release warns that it will remove something. A new one that is silent may simply ignore it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ..state.execution import Frame, LibraryWarning
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from .worlds import World

_SETTING = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")


def unanswered_warnings(then: World, now: World) -> Iterator[tuple[Frame, str]]:
    """One is answered when the result no longer draws it from the old release."""
    for warning in then.watched().observations.warnings:
        place = _place_of(warning, then) if warning.announces_a_removal else None
        if place is None or _is_given(warning, place, then, now):
            continue
        back_then = replace(now, environment=then.environment)
        is_edited = any(path.endswith(".py") for path in now.files.changed_from(then.files))
        can_be_asked = is_edited and back_then.watched().passed
        if can_be_asked and warning.message not in [one.message for one in back_then.watched().observations.warnings]:
            continue
        if same := same_line(place, then.files, now.files):
            yield same, f"the old release warned: {shorten(' '.join(warning.message.split()), 400)}"


def _place_of(warning: LibraryWarning, world: World) -> Frame | None:
    """The setting that it names, or the line that it blames. Any other is one library's warning to another."""
    for name in _SETTING.findall(warning.message):
        is_set = re.compile(rf"""^[^#\n]*\b{name}\b["']?\]?\s*[=:](?!=)""", re.MULTILINE)
        for path in world.paths:
            text = world.files.text(path)
            if name in text and (found := is_set.search(text)):
                return Frame(path=path, line=text.count("\n", 0, found.start()) + 1)
    return warning.frame if warning.blames_the_project else None


def _is_given(warning: LibraryWarning, place: Frame, then: World, now: World) -> bool:
    """Then the new release has not removed it yet. It may have reworded the warning."""
    same = same_line(place, then.files, now.files)
    others = (other for other in now.watched().observations.warnings if other.module == warning.module)
    return any(other.message == warning.message or (same and _place_of(other, now) == same) for other in others)


def same_line(place: Frame, then: ProjectFiles, now: ProjectFiles) -> Frame | None:
    """The nearest line that reads as that one did."""
    old = then.line(place.path, place.line)
    lines = now.text(place.path).split("\n") if place.path in now else []
    numbers = [number for number, line in enumerate(lines, 1) if line.strip() == old]
    return Frame(path=place.path, line=min(numbers, key=lambda number: abs(number - place.line))) if numbers else None
