"""setup.cfg, read by configparser. That keeps no positions, so an edit finds an entry by its text."""

import configparser
import re
from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from .declarations import Changes, Fact, Manifest, classify, parse, python_range, spell
from .locations import link_facts
from .toml_entries import line_of

_MAIN = "install_requires"
_MAIN_OPTION = re.compile(r"^(install[_-]requires[ \t]*[=:])(.*(?:\n+[ \t]+\S.*|\n+#.*(?=\n[ \t]))*)\n", re.MULTILINE)


def read(text: str) -> Manifest:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=["#"])
    parser.optionxform = lambda name: name.lower().replace("-", "_")  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(text)
    except configparser.Error:
        return Manifest()  # the build says what is wrong
    facts = list(_entries(text, _MAIN, parser.get("options", _MAIN, fallback=""), ""))
    for extra, value in parser.items("options.extras_require") if "options.extras_require" in parser else []:
        facts += _entries(text, "options.extras_require", value, extra)
    if python := parser.get("options", "python_requires", fallback=""):
        facts.append(Fact(*python_range(python.replace("\n", "")), line_of(text, "python_requires")))
    links = parser.get("options", "dependency_links", fallback="").split()
    settings = [fact for link in links for fact in link_facts(link, line_of(text, link))]
    declares = parser.has_option("options", _MAIN) and not any(f.kind == "include" and not f.group for f in facts)
    return Manifest(facts, declares, canonicalize_name(parser.get("metadata", "name", fallback="")), settings)


def _entries(text: str, heading: str, value: str, group: str) -> Iterator[Fact]:
    if value.startswith("file:"):
        for path in value.removeprefix("file:").split(","):
            yield Fact("include", path.strip(), line_of(text, path.strip()), group)
        return
    # A value on a single line may list several requirements, between semicolons.
    separator = "\n" if "\n" in value or parse(value) else ";"
    keys = [heading, group.replace("_", "[-_]")] if group else [heading.replace("_", "[-_]")]
    found = re.search(r"(?ims)^\[?" + r"\b.*?^".join(keys) + r"\s*[=:]", text)
    start = found.end() if found else 0
    for entry in filter(None, map(str.strip, value.split(separator))):
        if found := re.compile(rf"(?m)(?:(?<=[=:;])|^)[ \t]*({re.escape(entry)})").search(text, start):
            start = found.end()
            yield Fact(*classify(entry), text.count("\n", 0, start) + 1, group, found.span(1))


def edit(text: str, changes: Changes, append: Sequence[Requirement]) -> str:
    for fact in sorted(changes, key=lambda fact: fact.place, reverse=True):
        head, tail, new = text[: int(fact.place[0])], text[int(fact.place[1]) :], changes[fact]
        is_beside_the_key = bool(head.rpartition("\n")[2].strip())
        if new and new.marker and is_beside_the_key:  # there, setuptools would take its semicolon for a separator
            text = f"{head.rstrip('; ')}\n    {spell(new)}" + re.sub(r"\A *; *", "\n    ", tail)
        elif new:
            text = head + spell(new) + tail
        else:
            text = head + tail.lstrip("; ") if is_beside_the_key else head.rstrip(" \t") + tail.partition("\n")[2]
    return _appended(text, append) if append else text


def _appended(text: str, append: Sequence[Requirement]) -> str:
    option = _MAIN_OPTION.search(text)
    if option is None:
        # At the end of its section, where no indented option can be taken for an entry.
        section = re.search(r"^\[options\].*\n(?:(?!\[).*\n)*", text, re.MULTILINE)
        if section is None:
            return _appended(f"{text}\n[options]\n", append)
        end = section.start() + len(section[0].rstrip("\n")) + 1
        return _appended(f"{text[:end]}{_MAIN} =\n{text[end:]}", append)
    key, value = option.groups()
    if ";" in value and "\n" not in value and not parse(value):
        value = "".join(f"\n    {part.strip()}" for part in value.split(";"))
    indent = (re.findall(r"\n[ \t]+", value) or ["\n    "])[-1]
    added = "".join(indent + spell(requirement) for requirement in append)
    return f"{text[: option.start()]}{key}{value}{added}\n{text[option.end() :]}"
