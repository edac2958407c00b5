"""Secrets and their placeholders. It is the one place that swaps either for the other."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast
from urllib.parse import quote, unquote

from pydantic import BaseModel

from ..state.requirements import is_requirement
from .detection import Secret, is_hard_to_guess, secrets_in_text

Value = TypeVar("Value")

PLACEHOLDER = re.compile(r"<secret-(\d{1,9})>")
_SHORTEST_PART = 6
_PACKAGES = ("requirements", "pins")


@dataclass(frozen=True)
class Mask:
    """Secrets are numbered in the order they became known. A hash would let a reader try passwords against it."""

    numbers: dict[str, int] = field(default_factory=dict)
    secrets: frozenset[Secret] = frozenset()
    """One with a lead is also an ordinary word, and is hidden only after that lead."""
    highest: int = 0
    is_public: Callable[[str], bool] = lambda value: False
    """Whether what looks like a secret in a text is none after all."""

    def plus(self, secrets: Iterable[Secret]) -> "Mask":
        new = [spelling for secret in secrets for spelling in _spellings(secret) if spelling not in self.secrets]
        if not new:
            return self
        values = [value for value in dict.fromkeys(secret.value for secret in new) if value not in self.numbers]
        numbers = self.numbers | {value: number for number, value in enumerate(values, self.highest + 1)}
        return replace(self, numbers=numbers, secrets=self.secrets.union(new), highest=self.highest + len(values))

    def avoiding(self, text: str) -> "Mask":
        """A text that has placeholders of its own keeps them, so no later secret gets one of their numbers."""
        return replace(self, highest=max([self.highest, *map(int, PLACEHOLDER.findall(text))]))

    def knowing(self, text: str) -> "Mask":
        """With the secrets that this text gives away, and with what is left of one where the text was cut."""
        found = []
        for secret in secrets_in_text(text):
            if not is_hard_to_guess(secret.value):
                found += [secret] if secret.value in self.numbers else []
            elif secret.value not in self.numbers and not self.is_public(secret.value):
                found.append(Secret(secret.value))
        mask = self.avoiding(text).plus(found)
        rest = mask.hide(text)  # a part that overlapped a whole secret would leave some of that one bare
        values = filter(is_hard_to_guess, mask.numbers)
        return mask.plus(Secret(part) for value in values for part in _parts(value, rest) if not self.is_public(part))

    def hide(self, value: Value) -> Value:
        """In a text, or in every text of a model, a list or a dictionary."""
        present = self.found_in(all_text(value)) if self.secrets else []
        if not present:
            return value
        pattern = re.compile("|".join(map(_pattern, sorted(present, key=lambda secret: -len(secret.value)))))

        def with_placeholders(text: str) -> str:
            if text in self.numbers and not is_hard_to_guess(text):  # one of SAGE's own words, such as "sandbox"
                return text
            return pattern.sub(lambda match: f"<secret-{self.numbers[match[0]]}>", text)

        return cast(Value, _changed(value, with_placeholders))

    def restore(self, text: str, in_json: bool = False) -> str:
        values = {f"<secret-{number}>": value for value, number in self.numbers.items()}
        if in_json:
            values = {placeholder: json.dumps(value)[1:-1] for placeholder, value in values.items()}
        return PLACEHOLDER.sub(lambda match: values.get(match[0], match[0]), text)

    def found_in(self, text: str) -> set[Secret]:
        return {secret for secret in self.secrets if secret.lead + secret.value in text}


def hidden(text: str) -> str:
    """For a text that stands alone."""
    return Mask().knowing(text).hide(text)


def _pattern(secret: Secret) -> str:
    """A short one is not looked for inside other words."""
    value = re.escape(secret.value)
    if secret.lead:
        return rf"(?<={re.escape(secret.lead)}){value}(?!\w)"
    return value if is_hard_to_guess(secret.value) else rf"(?<![^\W_]){value}(?![^\W_])"


def _spellings(secret: Secret) -> Iterator[Secret]:
    """As it is written, and as a program may print it."""
    yield secret
    if not (secret.lead or re.fullmatch(r"[\w.-]+", secret.value, re.ASCII)):
        meant = re.sub(r"""\\([\\'"/])""", r"\1", unquote(secret.value))
        yield from map(Secret, (meant, repr(meant)[1:-1], json.dumps(meant)[1:-1], quote(meant, safe="")))


def _parts(value: str, text: str) -> Iterator[str]:
    """Its start before the mark of a cut, and its end after one. Most of it needs no mark."""

    def is_most(part: str) -> bool:
        return 2 * len(part) > len(value) and is_hard_to_guess(part)

    if value[:_SHORTEST_PART] in text:
        for match in re.finditer(re.escape(value[:_SHORTEST_PART]), text):
            start = _common_start(value, text[match.start() : match.start() + len(value)])
            if is_most(start) or text.startswith(("...", "…", " [..."), match.start() + len(start)):
                yield start
    if value[-_SHORTEST_PART:] in text:
        for match in re.finditer(re.escape(value[-_SHORTEST_PART:]), text):
            end = _common_start(value[::-1], text[max(match.end() - len(value), 0) : match.end()][::-1])[::-1]
            if is_most(end) or text.endswith(("...", "…", "...] "), 0, match.end() - len(end)):
                yield end


def _common_start(first: str, second: str) -> str:
    return os.path.commonprefix([first, second])  # noqa: RUF071 (they are no paths)


def all_text(value: object) -> str:
    return "\n".join(_texts(value))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, BaseModel):
        yield from _texts(list(vars(value).values()))
    elif isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)


def _changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, BaseModel):
        # What is shown is parsed again, and a placeholder is no part of a package's name.
        fields = {name: item for name, item in value if not (name in _PACKAGES and all(map(is_requirement, item)))}
        return value.model_copy(update={name: _changed(item, change) for name, item in fields.items()})
    if isinstance(value, dict):
        return {_changed(key, change): _changed(item, change) for key, item in value.items()}
    return [_changed(item, change) for item in value] if isinstance(value, list) else value
