"""What the tables of uv, Poetry, PDM and Pipenv say about resolving: indexes, sources, constraints and overrides."""

from collections.abc import Iterator
from typing import Any

from ...state.sources import SourceKind, is_public
from .declarations import Fact, Kind, Manifest, Place, classify, quoted
from .locations import index_facts, located_by
from .toml_entries import as_list, at, line_of, load, table_at

_UV_LISTS: dict[str, Kind] = {
    "constraint-dependencies": "constraint",
    "override-dependencies": "override",
    "exclude-dependencies": "exclude",
}
_UV_PLACES: dict[str, SourceKind] = {"index-url": "index", "extra-index-url": "extra-index", "find-links": "links"}


def read_uv_toml(text: str) -> Manifest:
    document = load(text)
    return Manifest(settings=[document] if isinstance(document, Fact) else list(uv_settings(text, document)))


def uv_settings(text: str, table: dict[str, Any]) -> Iterator[Fact]:
    yield from _uv_lists(text, table)
    yield from _uv_indexes(text, table)
    yield from _uv_sources(text, table)


def _uv_lists(text: str, table: dict[str, Any]) -> Iterator[Fact]:
    for key, meaning in _UV_LISTS.items():
        for entry in as_list(table.get(key)):
            kind, value = classify(str(entry))
            kinds: dict[Kind, Kind] = {"requirement": meaning, "located": "whereabouts"}
            if isinstance(entry, str):
                yield Fact(kinds.get(kind, kind), value, line_of(text, key, entry))
            else:
                yield Fact("note", f"SAGE does not apply the tables in {key}.", line_of(text, key))


def _uv_indexes(text: str, table: dict[str, Any]) -> Iterator[Fact]:
    both = (table, table_at(table, ("pip",)))
    ordered = all(options.get("index-strategy", "first-index") == "first-index" for options in both)
    for index in _tables(table, ("index",)):
        if not index.get("explicit"):
            yield from _index(text, index, "index" if index.get("default") else "extra-index", ordered=ordered)
    for options in both:
        for key, source_kind in _UV_PLACES.items():
            for url in as_list(options.get(key)):
                yield from index_facts(source_kind, url, line_of(text, key), ordered=ordered)
        if options.get("no-index"):
            yield Fact("no-index", "", line_of(text, "no-index"))


def _uv_sources(text: str, table: dict[str, Any]) -> Iterator[Fact]:
    indexes = _tables(table, ("index",))
    for package, alternatives in table_at(table, ("sources",)).items():
        for details in filter(lambda each: isinstance(each, dict), as_list(alternatives)):
            line, marker = line_of(text, "sources", package), str(details.get("marker", ""))
            if located := located_by(package, "", details):
                yield Fact("whereabouts", f"{located} ; {marker}" if marker else located, line)
            elif index := _called(details.get("index"), indexes):
                yield from _index(text, index, "index", package, marker=marker)
            elif "index" in details:
                yield _undefined(package, details["index"], line)


def poetry_settings(text: str, document: Any) -> Iterator[Fact]:
    """A primary source takes the public index's place, unless that is listed too."""
    sources = _tables(document, ("tool", "poetry", "source"))
    lists_public = any("url" not in source or is_public(source["url"]) for source in sources)
    for source in sources:
        priority = source.get("priority", "secondary" if source.get("secondary") else "primary")
        if priority != "explicit":
            replaces = priority in ("primary", "default") and not lists_public
            yield from _index(text, source, "index" if replaces else "extra-index")
    poetry = table_at(document, ("tool", "poetry"))
    tables = [table_at(poetry, (key,)) for key in ("dependencies", "dev-dependencies")]
    tables += [table_at(group, ("dependencies",)) for group in table_at(poetry, ("group",)).values()]
    yield from _chosen_indexes(text, tables, "source", sources)
    for package, entry in tables[0].items():  # these add to [project.dependencies], if there is such a list
        if isinstance(entry, dict) and (located := located_by(package, "", entry)):
            yield Fact("whereabouts", located, line_of(text, "poetry", package))


def pdm_settings(text: str, document: Any) -> Iterator[Fact]:
    for source in _tables(document, ("tool", "pdm", "source")):
        yield from _index(text, source, "index" if source.get("name") == "pypi" else "extra-index")


def pipenv_settings(text: str, document: Any) -> Iterator[Fact]:
    """The first source is the default. Old releases of Pipenv searched the others too."""
    sources = _tables(document, ("source",))
    tables = [table_at(document, (key,)) for key in ("packages", "dev-packages")]
    chosen = [at(entry, ("index",)) for table in tables for entry in table.values()]
    for source in sources:
        if source is sources[0]:
            yield from _index(text, source, "index")
        elif source.get("name") not in chosen:
            yield from _index(text, source, "extra-index")
    yield from _chosen_indexes(text, tables, "index", sources)


def _chosen_indexes(text: str, tables: list[dict[str, Any]], key: str, sources: list[dict[str, Any]]) -> Iterator[Fact]:
    for table in tables:
        for package, entries in table.items():
            for name in filter(None, (at(entry, (key,)) for entry in as_list(entries))):
                if source := _called(name, sources):
                    yield from _index(text, source, "index", package)
                elif str(name).lower() != "pypi":
                    yield _undefined(package, name, line_of(text, package))


def _index(text: str, table: dict[str, Any], kind: SourceKind, package: str = "", **details: Any) -> list[Fact]:
    url = table.get("url")
    if table.get("format") == "flat" or table.get("type") == "find_links":  # as uv says it, and as PDM does
        kind = "links"
    if package and not url and str(table.get("name")).lower() != "pypi":
        return [_undefined(package, table.get("name"), line_of(text, package))]
    return index_facts(kind, url, line_of(text, url), package, index_name=str(table.get("name", "")), **details)


def _undefined(package: str, index: object, line: int) -> Fact:
    return Fact("unsupported", f"{quoted(package)} comes from the index {quoted(str(index))}, which has no URL.", line)


def _tables(document: Any, place: Place) -> list[dict[str, Any]]:
    return [table for table in as_list(at(document, place)) if isinstance(table, dict)]


def _called(name: object, tables: list[dict[str, Any]]) -> dict[str, Any]:
    return next((table for table in tables if name and str(table.get("name")).lower() == str(name).lower()), {})
