"""The secrets in a user's files."""

import re
from collections.abc import Iterator

from ..masking.detection import Secret, is_hard_to_guess, secrets_in_file
from ..masking.mask import Mask
from ..state.text import decode, is_binary
from .files import Bodies

_SEARCHED_OF_A_FILE = 2**20
_SEARCHED_IN_ALL = 16 * 2**20
"""Settings are small, so the smallest files come first. Of the rest, what is shown is searched as it is shown."""
_MOST_REMEMBERED = 32
_remembered: dict[str | None, Mask] = {}


def mask_of_files(base: str | None, bodies: Bodies) -> Mask:
    """`base` is the digest of their tree."""
    if (mask := _remembered.get(base)) is None:
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        mask = _remembered[base] = _searched(dict(_texts(base, bodies)))
    return mask


def _texts(base: str | None, bodies: Bodies) -> Iterator[tuple[str, str]]:
    room = _SEARCHED_IN_ALL
    for path, file in sorted(bodies.tree(base).items(), key=lambda item: (item[1].size, item[0])):
        if room < 0:
            return
        body = bodies.get(file.digest)[:_SEARCHED_OF_A_FILE]
        room -= len(body)
        if not is_binary(body):
            yield path, decode(body, path)


def _searched(texts: dict[str, str]) -> Mask:
    """A password such as "postgres" may be a word that the project uses, and the model must be able to read that."""
    found = [secret for path, text in sorted(texts.items()) for secret in secrets_in_file(path, text)]
    everything = "\n".join([*texts, *texts.values()])
    words = {secret.value for secret in found if secret.lead and _is_a_plain_word(secret.value)}
    ordinary = {word for word in words if everything.count(word) > sum(secret.value == word for secret in found)}
    secrets = [secret if secret.value in ordinary else Secret(secret.value) for secret in found]
    return Mask().avoiding(everything).plus(secrets)


def _is_a_plain_word(value: str) -> bool:
    return not is_hard_to_guess(value) and (len(value) < 6 or not re.search(r"\d", value))
