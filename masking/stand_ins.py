"""Made-up values in the shape of a setting's own. A value is kept only if it is plainly no secret."""

import random
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from .detection import secrets_in_file
from .names import names_a_secret, sort_of

_URL = re.compile(r"(?P<scheme>[a-z][a-z\d+:]{1,30}://)(?P<login>.*@)?(?P<host>[^/?#]*)(?P<path>[^?#]*)(?P<query>.*)")
_ALSO_SECRET = re.compile(r"(?:^|_)(?:pass|pwd?|pin|otp|totp|mnemonic|pepper|phrase|cvv|code|hook|webhook)\d*(?:_|$)")
_HARMLESS = re.compile(r"(?:language|country|currency|status|region)_code$")
_AN_AMOUNT = re.compile(r"(?:^|_)(?:ms|seconds|minutes|hours|days|age|bytes|size|length|limit|timeout|rounds|port)$")
_A_SWITCH = re.compile(r"true|false|yes|no|on|off|none|null|[01]|", re.IGNORECASE)
_A_LOGIN = re.compile(r"(?<!\w)(?!\d)[^\s:,]+:(?!\d+\b|//|\\)")
_ABOUT_USERS = re.compile(r"user|login|account|admin|auth")
_PROVIDERS_PREFIX = re.compile(r"[spr]k[-_](?:(?:test|live|proj|ant)[-_])?|xox[abp]-|gh[pousr]_|whsec_")
_BETWEEN_SEPARATORS = re.compile(r"""[^\s_.:/@=+,;"'{}\[\]-]+""")
_WORD = re.compile(r"[^\W_]+")
_PLAIN_WORD = re.compile(r"\d{1,5}|(?:[a-z]{1,3}|[A-Z]{1,3})\d{1,3}|(?:[^\W\dA-Z]+|[A-Z]+|(?:[A-Z][^\W\dA-Z]{2,})+)\d?")
_UNPRONOUNCEABLE = re.compile(r"(?i:[b-df-hj-np-tv-xz]{5}[a-z]|[a-z][b-df-hj-np-tv-xz]{5})|[a-z]{15}|[A-Z]{15}")
_MOST_WORDS_IN_A_ROW = 5
_PATHS_OF_THE_SHELL = ("HOME", "PWD")


def stand_ins_for(settings: Mapping[str, str], known: Collection[str] = ()) -> dict[str, str]:
    """A stand-in depends on the setting's name and its value's shape, so nothing can be tried against it."""
    secrets = {value for name, value in settings.items() if _is_named_a_secret(name, value)} | set(known)
    for value in settings.values():
        if (url := _URL.fullmatch(value)) and url["login"]:
            secrets.add(url["login"].removesuffix("@").split(":", 1)[-1])
    names = "|".join(map(re.escape, [*settings, *_PATHS_OF_THE_SHELL]))
    reference = re.compile(rf"(\$\{{(?:{names})\}}|^\$(?:{names})$)")
    secrets = {secret for secret in secrets if secret and not reference.fullmatch(secret)}
    return {name: _Setting(name, secrets, reference).stand_in(value) for name, value in settings.items()}


def is_plain(text: str) -> bool:
    """Words and small numbers, which nothing drew at random."""
    words = _WORD.findall(unicodedata.normalize("NFC", text))
    is_a_phrase = len(text.split()) > _MOST_WORDS_IN_A_ROW
    has_odd_signs = re.search(r"\w[!#$%^&*]+(\w|$)", text)
    are_words = all(_PLAIN_WORD.fullmatch(word) and not _UNPRONOUNCEABLE.search(word) for word in words)
    return are_words and not (is_a_phrase or has_odd_signs or re.search(r"(\d{4}[ -]){2}|\d{3}-\d\d-\d{4}", text))


def _is_named_a_secret(name: str, value: str) -> bool:
    lowered = name.lower()
    if _A_SWITCH.fullmatch(value) or (value.isdigit() and _AN_AMOUNT.search(lowered)) or _HARMLESS.search(lowered):
        return False
    return bool(sort_of(name) or _ALSO_SECRET.search(lowered))


@dataclass(frozen=True)
class _Setting:
    name: str
    secrets: Collection[str]
    """Those of the whole file, since one may stand again under a harmless name."""
    reference: re.Pattern[str]
    """To another setting, which the program's own reader fills in."""

    def stand_in(self, value: str) -> str:
        if _A_SWITCH.fullmatch(value) or (value.isdigit() and _AN_AMOUNT.search(self.name.lower())):
            return value
        is_secret = _is_named_a_secret(self.name, value)
        if (url := _URL.fullmatch(value)) is None:
            return self._made_up(value) if is_secret or self._may_be_secret(value) else value
        hide_path = is_secret or self._may_be_secret(url["path"])
        return "".join(
            [
                url["scheme"],
                self._made_up(url["login"] or ""),
                ".".join(map(self._unless_plain, url["host"].split("."))),
                self._made_up(url["path"]) if hide_path else url["path"],
                re.sub(r"(?<=[?&#])(\w{1,30}=)?([^&#]*)", self._parameter, url["query"]),
            ]
        )

    def _parameter(self, match: re.Match[str]) -> str:
        name, value = match[1] or "", match[2]
        is_secret = not name or _is_named_a_secret(name.removesuffix("="), value)
        if not is_plain(name):
            return self._made_up(match[0])
        return name + (self._made_up(value) if is_secret else self._unless_plain(value))

    def _unless_plain(self, text: str) -> str:
        return self._made_up(text) if self._may_be_secret(text) else text

    def _may_be_secret(self, text: str) -> bool:
        text = self.reference.sub("", text)
        if any(re.search(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", text) for secret in self.secrets):
            return True
        assigns_one = any(map(names_a_secret, re.findall(r"""(\w+)["']?[\s=:]""", text)))
        is_a_login = _A_LOGIN.search(text) and ("@" in text or _ABOUT_USERS.search(self.name.lower()))
        return bool(assigns_one or is_a_login or not is_plain(text) or secrets_in_file(".env", f"VALUE={text}"))

    def _made_up(self, text: str) -> str:
        """Of the same length and with the same separators. Hexadecimal digits suit Base64 and UUIDs too."""
        chance = random.Random(self.name)

        def like(run: re.Match[str]) -> str:
            return "".join(chance.choices("123456789" if run[0].isdigit() else "abcdef123456", k=len(run[0])))

        prefix = found[0] if (found := _PROVIDERS_PREFIX.match(text)) else ""
        parts = self.reference.split(text.removeprefix(prefix))
        parts[::2] = [_BETWEEN_SEPARATORS.sub(like, part) for part in parts[::2]]
        return prefix + "".join(parts)
