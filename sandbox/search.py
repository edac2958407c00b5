"""The one list of indexes and links that uv searches, out of the project's settings, uv's and pip's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..state.sources import PUBLIC_INDEX, Source
from .user_indexes import UserSettings, place_key

_USUAL = Source(kind="index", location=PUBLIC_INDEX, file="the default")


@dataclass(frozen=True)
class Search:
    places: Sequence[Source]
    """In the order in which they are asked, with their logins."""
    strategy: str
    user: UserSettings
    projects: Sequence[Source] = ()
    """Those that the project names."""
    links_as_indexes: bool = False
    """Only as an index do links take their turn, and not compete with every other place."""
    unread: Sequence[str] = ()
    """Packages that are taken to require nothing, so that uv chooses an archive without building it."""
    built: Sequence[str] = ()
    """The folders of wheels that were built from archives in these places."""

    @classmethod
    def of(cls, projects: Sequence[Source], user: UserSettings) -> "Search":
        users = user.places()
        if any(place.kind == "index" for place in projects):
            users = [place for place in users if place.kind != "index"]
        named = [*projects, *users]
        if not any(place.kind == "index" for place in named):
            named.append(_USUAL)
        if user.no_index:  # uv's own `no-index` would also bar the links that a private package is tied to
            links = {place_key(place.location): place for place in reversed(named) if place.kind == "links"}
            return cls(list(links.values())[::-1], "unsafe-best-match", user, projects, links_as_indexes=True)
        has_order = any(place.kind == "extra-index" and place.ordered for place in users)
        has_order |= any(place.kind != "links" for place in projects)
        strategy = "first-index" if has_order else user.strategy or "unsafe-best-match"  # which is pip's way

        def turn(place: Source) -> int:
            if place.kind == "index":
                return 2
            if place.ordered:
                return 0
            # Where the first index that has a name serves it, a few copies on an extra would hide all other releases.
            return 3 if strategy == "first-index" and place not in projects else 1

        unique: dict[object, Source] = {}
        for place in sorted(named, key=lambda place: (turn(place), place not in projects)):
            first = unique.setdefault(key := (place_key(place.location), place.kind == "links"), place)
            if place.kind == "index" and not first.ordered:
                unique[key] = place
        return cls(list(unique.values()), strategy, user, projects)

    @property
    def indexes(self) -> list[Source]:
        return [place for place in self.places if place.kind != "links"]

    def prefers(self, one: Source, other: Source) -> bool:
        """Whether the settings say that a name which both have comes from the first."""
        if (one in self.projects) != (other in self.projects):
            projects = one if one in self.projects else other
            if projects.kind != "index":
                return one is projects
            if "links" not in (one.kind, other.kind):
                return False
        if "links" in (one.kind, other.kind):
            return other.kind != "links"
        is_earlier = self.places.index(one) < self.places.index(other)
        return is_earlier and one.ordered and (other.ordered or other.kind == "index")

    def uv_toml(self) -> dict[str, Any]:
        """The user's uv settings, with these places for theirs."""
        listed = list(self.places) if self.links_as_indexes else self.indexes
        indexes = [index_table(place, self.user) for place in listed]
        if listed and listed[-1] is _USUAL:
            indexes.pop()
        elif listed:
            indexes[-1]["default"] = True
        # Other settings may refer to an index by its name.
        searched = {index.get("name") for index in indexes}
        for index in self.user.uv_indexes():
            if "name" in index and index["name"] not in searched:
                indexes.append(index | {"explicit": True, "default": False})
                searched.add(index["name"])
        links = [*(place.location for place in self.places if place not in listed), *self.built]
        places = {"index": indexes, "find-links": links, "no-index": not listed, "index-strategy": self.strategy}
        options = self.user.other_uv_options()
        if self.unread:
            stated = [*options.get("dependency-metadata", []), *({"name": name} for name in self.unread)]
            options = options | {"dependency-metadata": stated}
        return options | places


def index_table(place: Source, user: UserSettings) -> dict[str, Any]:
    """An `[[index]]` of uv's, with any options that the user gives that place."""
    users = next((index for index in user.uv_indexes() if place_key(index["url"]) == place_key(place.location)), {})
    table = users | {"url": place.location, "explicit": False, "default": False}
    if place.index_name:
        table["name"] = place.index_name
    if place.kind == "links":
        table["format"] = "flat"
    return table
