"""The build backend's account of what a package requires, in place of a first reading of its files."""

import re
from collections.abc import Sequence
from dataclasses import replace

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ...state.requirements import name_of
from .declarations import Fact, Manifest

_EXTRA = re.compile(r'(?:^| and )extra == "([^"]+)"$')


def as_built(manifest: Manifest, requires_dist: Sequence[str] | None) -> Manifest:
    """With None, another file stands for the backend's list. An extra gains only what the file does not show."""
    facts = [fact for fact in manifest.facts if fact.group or fact.kind not in ("requirement", "include")]
    shown = {(canonicalize_name(fact.group), name_of(fact.value)) for fact in facts if fact.kind == "requirement"}
    for line in requires_dist or []:
        extra, text = split_extra(line)
        if not extra or (canonicalize_name(extra), name_of(text)) not in shown:
            facts.append(Fact("requirement", text, 1, extra))
    return replace(manifest, facts=facts, declares=requires_dist is not None)


def split_extra(line: str) -> tuple[str, str]:
    """The extra that a Requires-Dist line belongs to, if any, and the requirement without it."""
    requirement = Requirement(line)
    marker = str(requirement.marker or "")
    extra = _EXTRA.search(marker)
    if extra:
        requirement.marker = Marker(marker[: extra.start()]) if extra.start() else None
    return extra[1] if extra else "", str(requirement)
