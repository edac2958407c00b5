"""Finding secrets in text: by a provider's format or their randomness, and by the name that they are given.

detect-secrets knows the formats. Only its patterns are used, never its checks of a key against the provider. Its
detector of names is not, since it finds one value a line, and no token, default or annotated assignment.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from .lookalikes import looks_like_a_password, passwords_near
from .names import STEMS, Sort, names_a_secret, sort_of

_SETTINGS = (".ini", ".cfg", ".conf", ".cnf", ".config", ".yaml", ".yml", ".properties", ".txt", ".sh", "")
_DEEPEST = 5
_DELIMITERS = {".csv": ",;\t", ".tsv": "\t", ".psv": "|"}

_QUOTED = r"""[bru]?(?P<quote>\"\"\"|'''|["'`])(?P<value>(?![\s,)])(?:\\.|(?!(?P=quote))[^\\\n]){1,4000})(?P=quote)"""
_IS_SET = r"""(?:["']\]?)?[ \t]*(?::[\w\[\]|., ]{1,40}=|[=:])\s*"""
_CONTAINER = re.compile(rf"[\w-]*{_IS_SET}(?=[(\[{{])")
_IN_A_CONTAINER = re.compile(
    rf"{_QUOTED}(?P<is_key>\s*:)?|#.*|\b\w+[(\[][^()\[\]]*[)\]]|(?P<opens>[(\[{{])|(?P<closes>[)\]}}])"
)
_NAME = re.compile(r"[\w.-]{0,80}\Z")
_AFTER_A_NAME = re.compile(
    r"""[\w-]*(?:
        (?:["']\]?)?[ \t]*(?::[\w\[\]|. ]{1,40}=|[=!]=|=>|:=|[=:])\s*(?:\(\s*|SecretStr\()?  # set, or compared
        | ["'],[^()\n]{0,120}?\bdefault=  # an option's default
        | (?<=[A-Z])["'](?:,\ *(?=[^\n,]*\))|\)\ or\ )  # a variable's default
    )"""
    + _QUOTED,
    re.VERBOSE,
)
_WORD_AFTER_A_NAME = re.compile(r"""[\w-]*(?:[ \t]*[=:][ \t]*|>)(?P<value>[^\s"'`&;,<()\[\]{}]+)(?![^\s"'`&;,<])""")
_LINE_AFTER_A_NAME = re.compile(r"""[\w-]*[ \t]*[=:][ \t]*(?P<value>[^\s"'`].*?)[ \t]*(?:[ \t]#.*)?$""", re.MULTILINE)
_BY_THEIR_PLACE = [
    re.compile(r"""://[^\s/:@"']*:(?P<value>(?!\d+/)[^\s"']+)@[\w\[{$]"""),
    re.compile(r"(?:Bearer|Basic|Token) (?P<value>(?=[\w.~+/-]*[\d=])[\w.~+/=-]{12,})"),
    re.compile(
        rf"(?i:log_?in|auth|authenticate|cred(?:ential)?s?)(?:{_IS_SET}[(\[]|\()"
        rf"\s*[^(),\s][^(),\n]{{0,200}},\s*{_QUOTED},?\s*[)\]]"
    ),
    re.compile(r"(?i:identified by) " + _QUOTED),
    re.compile(r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)+(?P<value>(?:[\w+/=]|\\n|\s+(?=[\w+/=]{20}))+)"),
]
_LONG_WORD = re.compile(r"(?<![\w+/=.:-])[\w+/=.:-]{20,4000}")
_ANY_VALUE = re.compile(r"""["']([^\s"']{8,})["'](?!\s*:)|(?:^|[=:] *)([^\s"'=:]{6,}=*)[ \t]*$""", re.MULTILINE)
_NO_VALUE = re.compile(r"\W*|.*(\{.*\}|%\(?\w*\)?s\b|\$[A-Z_]{3}|<secret-\d+>).*|<.*>|none|null|true|false|\[secret\]")


class Secret(NamedTuple):
    value: str
    lead: str = ""
    """What stands before it where it was found, such as `password = "`."""


def is_hard_to_guess(value: str) -> bool:
    """Any other, such as "admin" or "read-only", may as well be an ordinary word."""
    return len(value) >= (8 if re.search(r"[^A-Za-z_. -]", value) else 16)


@lru_cache(maxsize=256)
def secrets_in_text(text: str) -> tuple[Secret, ...]:
    """Of any origin, such as a program's output or a prompt."""
    return tuple(_in_any_text(text))


def secrets_in_file(path: str, text: str) -> list[Secret]:
    file = PurePosixPath(path.lower())
    found = _in_any_text(text)
    if file.suffix in _SETTINGS or ".env" in file.name:
        found += _by_name(text, _LINE_AFTER_A_NAME)
    if file.suffix == ".xml":
        found += _by_name(text, _WORD_AFTER_A_NAME)
    if file.suffix in _DELIMITERS:
        found += _by_column(text, _DELIMITERS[file.suffix])
    elif file.suffix in (*_SETTINGS, ".json", ".toml") and names_a_secret(file.stem):
        found += [Secret(quoted or bare) for quoted, bare in _ANY_VALUE.findall(text)]
    return found


def _in_any_text(text: str) -> list[Secret]:
    """Without quotes, a value that reads like a variable is taken for one."""
    bare = [secret for secret in _by_name(text, _WORD_AFTER_A_NAME) if _mixes_digits_in(secret.value)]
    bare = [secret for secret in bare if not re.fullmatch(r"[a-z_.]+\d|[a-z_]\w*(\.[a-z_]\w*)+", secret.value)]
    found = [*_by_format(text), *_by_place(text), *_by_name(text, _AFTER_A_NAME), *bare, *_in_containers(text)]
    known = "\n".join(secret.value for secret in found)
    return found + [Secret(word) for word in passwords_near(text, _stems_in(text)) if word not in known]


def _by_name(text: str, what_follows: re.Pattern[str]) -> Iterator[Secret]:
    for start in _stems_in(text):
        if (match := what_follows.match(text, start)) is None:
            continue
        before = _NAME.search(text, max(start - 80, 0), start)
        lead = (before[0] if before else "") + text[start : match.start("value")]
        name = re.split(r"[^\w.-]", lead, maxsplit=1)[0].rpartition(".")[2]
        if _may_be(sort_of(name), name, match["value"]):
            yield Secret(match["value"], lead)


def _in_containers(text: str) -> Iterator[Secret]:
    """`passwords` holds nothing else, while `password` or `credentials` may hold a user's name or a description."""
    for start in _stems_in(text):
        if (opening := _CONTAINER.match(text, start)) is None:
            continue
        name = re.split(r"[^\w-]", text[max(start - 80, 0) : start])[-1] + re.split(r"[^\w-]", opening[0])[0]
        holds_only_those = sort_of(name) == "password" and re.search(r"(?i)(word|wd|phrase|secret|key)s$", name)
        for member in _members(text, opening.end()) if names_a_secret(name) else ():
            is_one_word = re.fullmatch(r"[^\s/]+", member.value) and not sort_of(member.value)
            may_be = holds_only_those and is_one_word and _may_be("password", name, member.value)
            if may_be or looks_like_a_password(member.value):
                yield member


def _members(text: str, start: int) -> Iterator[Secret]:
    """Without keys and the arguments of calls. A parser would miss those in output, and in source that is broken."""
    depth = 0
    for token in _IN_A_CONTAINER.finditer(text, start, start + 20_000):
        depth += bool(token["opens"]) - bool(token["closes"])
        if not 0 < depth < _DEEPEST:
            return
        if token["value"] and not token["is_key"] and depth <= 2:
            yield Secret(token["value"], text[max(token.start() - 12, start) : token.start("value")])


@lru_cache(maxsize=1)
def _stems_in(text: str) -> list[int]:
    """A search for each plain word is many times faster than one pattern for all of them."""
    lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    return sorted(match.start() for stem in STEMS for match in re.finditer(stem, lowered))


def _may_be(sort: Sort | None, name: str, value: str) -> bool:
    is_a_name = value.lower() in name.lower() or (re.fullmatch(r"[A-Z_]+", value) and sort_of(value))
    if sort is None or is_a_name or _NO_VALUE.fullmatch(value.lower()) or _NO_VALUE.fullmatch(value):
        return False
    if sort == "password":
        return len(value) >= 3
    is_one_word = is_hard_to_guess(value) and not re.search(r"[ \\(\[|]", value)
    return is_one_word if sort == "token" else is_one_word and len(value) >= 16 and _mixes_digits_in(value)


def _mixes_digits_in(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _by_place(text: str) -> Iterator[Secret]:
    for pattern in _BY_THEIR_PLACE:
        for match in pattern.finditer(text):
            if not _NO_VALUE.fullmatch(match["value"]):
                yield Secret(match["value"], text[match.start() : match.start("value")])


def _by_column(text: str, delimiters: str) -> Iterator[Secret]:
    lines = text.split("\n")
    rows = csv.reader(lines, delimiter=max(delimiters, key=lines[0].count))
    with suppress(csv.Error):
        columns = [index for index, name in enumerate(next(rows)) if names_a_secret(name)]
        for row in rows if columns else ():
            values = [row[index] for index in columns if index < len(row)]
            yield from (Secret(value) for value in values if len(value) >= 6 and not value.isdigit())


def _by_format(text: str) -> Iterator[Secret]:
    """Every format is a long word, with digits or in capitals, and more than a digest. Only those are searched."""
    for match in _LONG_WORD.finditer(text):
        word = match[0]
        if ".py::" in word:  # a run may hold thousands of these ids of tests
            continue
        if not (_mixes_digits_in(word) or word.isupper()) or set(word) <= set("0123456789abcdef"):
            continue
        if known := _formats().search(word):
            yield Secret(word[known.start() :].rstrip(".:"))
        elif text[match.start() - 1 : match.start()] in ("'", '"') and _is_random(word):
            yield Secret(word)


def _is_random(word: str) -> bool:
    """Longer ones are pictures and the like, and one with the alphabet in it is a table of letters."""
    if len(word) > 200 or "abcdef" in word.lower() or not re.fullmatch(r"(?!sha\d+-)[\w+/-]+=*", word):
        return False
    from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString  # which few texts need

    detector = Base64HighEntropyString()
    return detector.calculate_shannon_entropy(word) > detector.entropy_limit


@cache
def _formats() -> re.Pattern[str]:
    """The import takes a tenth of a second, which a project with no long word is spared."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    # These find a private key's first line, which is no secret, and what names and places tell as well.
    passed_over = ("Private Key", "Public IP (ipv4)", "Basic Auth", "Artifactory", "Cloudant", "IBM", "SoftLayer")
    plugins: dict[str, type] = get_mapping_from_secret_type_to_class()
    wanted = [plugin for name, plugin in sorted(plugins.items()) if not name.startswith(passed_over)]
    patterns = [pattern.pattern for plugin in wanted for pattern in getattr(plugin, "denylist", ())]
    return re.compile(
        rf"(?<![A-Za-z0-9])(?:{'|'.join(patterns)}|sk-[\w-]{{20}}|AIza[\w-]{{35}}|github_pat_|hf_\w{{30}})"
    )
