"""Which names say that their value is a secret."""

import re
from functools import lru_cache
from typing import Literal

Sort = Literal["password", "token", "key"]
"""Any value may be a password. A parser has tokens too, and any dictionary has keys."""

STEMS = ("pass", "pw", "secret", "contrase", "token", "cred", "auth", "key", "salt", "cookie", "session", "sig")
"""Every such name holds one of these."""

_WORDS = re.compile(r"[A-Z]?[a-zñ]+|[A-ZÑ]+(?![a-z])")
_SORTS: dict[Sort, re.Pattern[str]] = {
    "password": re.compile(
        r"pass(word|wd|wort|phrase|code)|secret|contrase[nñ]a|\b(db|smtp|mail|ssh|require|store|key)pass\b|\b(pass|pwd?)$"
        r"|(api|auth|access|private|priv|service|account|client|db|signing|encryption|license|master) ?keys?\b"
    ),
    "token": re.compile(r"tokens?\b|credentials?\b|authorization|\b(auth|masterauth|salt|creds)$"),
    "key": re.compile(r"\b(keys?|cookie|session|sessionid|sig|signature)$"),
}
_ABOUT_ONE = {
    *("url", "uri", "endpoint", "file", "filename", "path", "dir", "name", "field", "column", "type", "label"),
    *("header", "prompt", "message", "msg", "error", "hint", "pattern", "regex", "re", "length", "len", "size"),
    *("env", "var", "variable", "hashers", "validators", "class", "template", "timeout", "ttl", "expiry", "expires"),
    *("min", "max", "count", "required", "algorithm", "prefix", "at", "chars", "policy", "strength"),
}
"""A name that ends in one of these, such as `password_file`, holds something about a secret, and not the secret."""


@lru_cache(maxsize=4096)
def sort_of(name: str) -> Sort | None:
    words = [word.lower() for word in _WORDS.findall(name)]
    if not words or words[-1] in _ABOUT_ONE:
        return None
    return next((sort for sort, pattern in _SORTS.items() if pattern.search(" ".join(words))), None)


def names_a_secret(name: str) -> bool:
    """Whatever its values look like."""
    return sort_of(name) in ("password", "token")
