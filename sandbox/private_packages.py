"""Which place serves a name that several have. pip takes the highest version, and a stranger's may be higher."""

import re
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from ..state.requirements import name_of
from ..state.sources import Source, is_public
from ..threads import in_background
from .archives import lacking_wheels
from .project_sources import ProjectSources
from .scratch import scratch_folder
from .search import Search
from .user_indexes import local_path
from .uv import Refused, Uv, complaint, hashes_in, is_machine_trouble

_FOR_HARDWARE = re.compile(r"\+(cpu|xpu|cu\d+|cuda[\d.]*|rocm[\d.]+)$")
_ON_EVERY_MIRROR = "pip"
_NO_FILE = "0" * 64


class _Release(NamedTuple):
    """With no hashes if the place has the name, but no file to compare."""

    pin: str
    hashes: frozenset[str] = frozenset()
    python: str = ""

    def stems_from(self, other: "_Release") -> bool:
        """The same file, or a build of that release for other hardware. Any other local version is a fork."""
        is_a_build = bool(_FOR_HARDWARE.search(self.pin) and other.hashes)
        return is_a_build or not self.hashes.isdisjoint(other.hashes)


@dataclass(frozen=True)
class PrivatePackages:
    uv: Uv
    sources: ProjectSources
    search: Search
    _mirrors: dict[Source, bool] = field(default_factory=dict)

    def among(self, names: Collection[str]) -> dict[str, Source]:
        """Those that must come from one place alone. Raises Refused where nothing says which is meant."""
        if not self._has_rivals():
            return {}
        offers = self._offers(sorted(names))
        holders = {name: [place for place in offers if name in offers[place]] for name in sorted(names)}
        references = list(self.search.places)
        if self.search.strategy != "first-index":
            references.sort(key=lambda place: place.kind != "index")  # most copies are of the default's files
        for reference in references:
            if is_public(reference.location):
                for places in holders.values():
                    if places and not (len(places) == 1 and self._hides(places[0], reference)):
                        places.append(reference)
            self._drop_copies(reference, offers, holders)
        owners = {name: self._owner(name, places) for name, places in holders.items() if places}
        return {name: owner.model_copy(update={"package": name}) for name, owner in owners.items() if owner}

    def _has_rivals(self) -> bool:
        places = self.search.places
        is_settled = len(places) == 2 and is_public(places[1].location) and self._hides(*places)
        return len(places) > 1 and not is_settled

    def _hides(self, one: Source, other: Source) -> bool:
        """Whether uv by itself never asks the second for a name that the first has."""
        is_earlier = self.search.places.index(one) < self.search.places.index(other)
        return is_earlier and self.search.strategy == "first-index" and "links" not in (one.kind, other.kind)

    def _offers(self, names: list[str]) -> dict[Source, dict[str, _Release]]:
        """The newest release of each name in each place, apart from the public index."""
        places = [place for place in self.search.places if not is_public(place.location)]
        last = next((place for place in places if place.kind == "index"), None)
        if len(places) < len(self.search.places):
            last = None
        answers = {place: in_background(partial(self._releases, place, names)) for place in places if place != last}
        offers = {place: answer.result() for place, answer in answers.items()}
        if last:  # what no other place has needs no decision
            offers[last] = self._releases(last, sorted({name for offer in offers.values() for name in offer}))
        return offers

    def _drop_copies(
        self, reference: Source, offers: dict[Source, dict[str, _Release]], holders: dict[str, list[Source]]
    ) -> None:
        """A place whose newest release of a name is also in the reference has no package of its own by that name."""
        answers = {}
        for place, offer in offers.items():
            both = [release for name, release in offer.items() if {place, reference} <= set(holders[name])]
            if both and place != reference:
                answers[place] = in_background(partial(self._copies, both, reference))
        for place, answer in answers.items():
            for name in answer.result():
                holders[name].remove(place)

    def _copies(self, releases: list[_Release], reference: Source) -> list[str]:
        theirs: dict[str, _Release] = {}
        for python in {release.python for release in releases}:
            pins = [_FOR_HARDWARE.sub("", each.pin) for each in releases if each.python == python and each.hashes]
            theirs |= self._releases(reference, pins, python)
        ours = {name_of(release.pin): release for release in releases}
        return [name for name in theirs if ours[name].stems_from(theirs[name])]

    def _owner(self, name: str, places: list[Source]) -> Source | None:
        """None where uv may choose freely."""
        if len(places) == 1:
            (place,) = places
            is_usual = place.kind == "index" or (place.kind == "extra-index" and place.ordered)
            return None if is_usual or self._publicity(place) else place
        least = min(map(self._publicity, places))
        rivals = [place for place in places if self._publicity(place) == least]
        for place in rivals:
            if all(self.search.prefers(place, other) for other in rivals if other != place):
                return place
        raise Refused(self._ambiguity(name, rivals))

    def _ambiguity(self, name: str, rivals: list[Source]) -> str:
        listed = " and ".join(f"{place.location} ({place.file})" for place in rivals)
        if any(place.kind == "links" for place in rivals):
            setting = "Take the wrong one out of find-links"
        elif any(place in self.search.projects for place in rivals):
            setting = "List them as [[index]] tables in the project's uv.toml, the private one first"
        else:
            setting = "List them in UV_INDEX, the private one first"
        if self.search.user.strategy.startswith("unsafe"):
            setting += ", and unset uv's index-strategy"
        return self.sources.redacted(
            f"Two places have different packages named {name}. {setting}; or name its index in [tool.uv.sources]. "
            f"Until then nothing says which is private: {listed}."
        )

    def _publicity(self, place: Source) -> int:
        """2 for the public index, 1 for an index that mirrors it, and otherwise 0."""
        if is_public(place.location):
            return 2
        if place not in self._mirrors:
            self._mirrors[place] = place.kind != "links" and bool(self._releases(place, [_ON_EVERY_MIRROR]))
        return int(self._mirrors[place])

    def _releases(
        self, place: Source, wanted: Sequence[str], python: str = "", archives: bool = False
    ) -> dict[str, _Release]:
        """For those of the names or pins whose name the place has."""
        if (folder := local_path(place.location)) and folder.is_dir():
            entries = [canonicalize_name(entry.name) + "-" for entry in folder.iterdir()]
            prefixes = {text: f"{name_of(text)}-" for text in wanted}
            wanted = [text for text in wanted if any(entry.startswith(prefixes[text]) for entry in entries)]
        if not wanted:
            return {}
        arguments = ["compile", "-", "--no-deps", "--only-binary=:all:", "--format=pylock.toml", "--no-header"]
        unread = [name_of(text) for text in wanted] if archives else []
        arguments += [f"--no-binary={name}" for name in unread]
        arguments += ["--python", sys.executable, *([f"--python-version={python}"] if python else [])]
        arguments += [f"--exclude-newer-package={name_of(text)}=false" for text in wanted]
        with scratch_folder() as scratch:
            alone = Search([place, _stand_ins(wanted, scratch)], "first-index", self.search.user, links_as_indexes=True)
            alone = replace(alone, unread=unread)
            result = self.uv.pip(arguments, "\n".join(wanted), alone)
            if is_machine_trouble(result):
                from_cache = self.uv.pip([*arguments, "--offline"], "\n".join(wanted), alone)
                # Offline, a name that is not in the cache looks absent.
                result = result if from_cache.returncode or _NO_FILE in from_cache.stdout else from_cache
        if result.returncode == 0:
            found = {
                pin: hashes for pin, hashes in hashes_in(result.stdout).items() if hashes != [f"sha256:{_NO_FILE}"]
            }
            return {name_of(pin): _Release(pin, frozenset(hashes), python) for pin, hashes in found.items()}
        result.stderr = self.sources.redacted(result.stderr)
        error = " ".join(complaint(result).split())
        if len(wanted) > 1:
            first, second = wanted[: len(wanted) // 2], wanted[len(wanted) // 2 :]
            return self._releases(place, first, python) | self._releases(place, second, python)
        if not python and (abi := re.search(r"following Python (?:ABI|implementation) tags?: `cp3(\d+)", error)):
            return self._releases(place, wanted, f"3.{abi[1]}")
        if not archives and lacking_wheels(error):
            return self._releases(place, wanted, python, archives=True)
        return {name_of(wanted[0]): _Release(wanted[0])}


def _stand_ins(wanted: Sequence[str], folder: Path) -> Source:
    """An index that lists all of these. Asked last, it lets one call of uv tell every name that a place lacks."""
    for text in wanted:
        name, version = name_of(text), text.partition("==")[2] or "0"
        wheel = f"{name.replace('-', '_')}-{version}-py3-none-any.whl"
        (folder / name).mkdir()
        (folder / name / "index.html").write_text(f'<a href="{wheel}#sha256={_NO_FILE}">{wheel}</a>', encoding="utf-8")
    return Source(kind="index", location=folder.as_uri())
