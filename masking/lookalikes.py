"""Finding passwords that nothing assigns, as in a comment, a request or a command: by their looks and their company."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from .names import names_a_secret

_WORD = re.compile(r"""[^\s"'`,;:=|()\[\]{}<>\\]+""")
_SENTENCE_AFTER = re.compile(
    r"""\w*(?:\]?:?\r?\n(?:[ \t]*(?:[\w.@-]+\ ?[:=]|-)\ \S+\r?\n?){1,50}  # a heading of settings
    |(?:(?!\.\ ).){0,60}\S{0,64})""",
    re.VERBOSE,
)
_SUBJECT_BEFORE = re.compile(r"(\S+) (?:is|was|as|for) (?:\w+ ){0,3}\Z")
_OPTION = re.compile(r"""-(?<=[ \t"']-)(?<!mkdir -)(?:[pPaw]|(?:[uU]|-[\w-]*user)[ "',=]*[\w.@-]+[:%])[ "',]*(\S+)""")
_NO_PASSWORD = re.compile(
    r"""[~.$%@/-].* | .*/.*[/.].* | \d+/.* | .*\.[a-z_]\w* | (?-i:[a-z.-]+\#[a-z-]+)  # a variable, an option, a path
    | .*(\d\.\d|\d{4}-\d\d-|\d/\d|0-9|%[sd]).* | .*![rsa]  # a version, a date, a pattern
    | (?-i:[a-z\d]*_[a-z\d_]*|[A-Z\d]*_[A-Z\d_]*|[A-Z]+-\d+|\d+-?[a-z-]+) | 0x.*  # a name, a ticket, an amount
    | \w*(password|token|secret)\d | secret-\d+  # a form's field, a placeholder
    | (.*[^a-z])?(sha|md|aes|rsa|[hre]s|pkcs|pbkdf|argon|base|utf|rfc|iso|oauth|ed|x|u?int|float)[-\#]?\d.*""",
    re.VERBOSE | re.IGNORECASE,
)
_URL = re.compile(r"://\S*")
_IN_CODE = re.compile(r"(?:def |class |import |\w\.)(\w+)|\b(\w+)(?=[(\[]|\.\w| = )")


def passwords_near(text: str, starts: Iterable[int]) -> Iterator[str]:
    """In the sentence of a word that names a secret, and as the value of an option that often takes one."""
    passages = _OPTION.findall(text)
    for start in starts:
        before = text[max(start - 80, 0) : start].rpartition("\n")[2]
        head = re.split(r"\W", before)[-1]
        name, before = head + re.split(r"\W", text[start : start + 40])[0], before.removesuffix(head)
        if name.lower() == "key":  # as in "API key"
            name = before[-12:] + name
        is_in_a_url = "://" in before.rpartition(" ")[2]
        if (
            names_a_secret(name)
            and name != "pass"
            and not is_in_a_url
            and (after := _SENTENCE_AFTER.match(text, start))
        ):
            passages += [_URL.sub("", after[0]), *_SUBJECT_BEFORE.findall(before)]
    words = (word.rstrip(".?") for passage in passages for word in _WORD.findall(passage))
    return (word for word in words if looks_like_a_password(word) and word not in _identifiers(text))


def looks_like_a_password(word: str) -> bool:
    mixes_classes = re.search(r"[A-Za-z]", word) and re.search(r"\d|\w[!@#$%^&*]\w", word)
    return bool(8 <= len(word) <= 64 and _WORD.fullmatch(word) and mixes_classes and not _NO_PASSWORD.fullmatch(word))


@lru_cache(maxsize=1)
def _identifiers(text: str) -> set[str]:
    return {defined or used for defined, used in _IN_CODE.findall(text)}
