"""Reading what an error or a warning says to use instead."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...source.syntax import parse

_CUE = re.compile(
    r"\b(?:use|using|try|renamed(?: to| as)?|moved(?: to| into)?|replaced (?:by|with)|in favou?r of|superseded by"
    r"|now (?:called|named|in|at|available (?:as|in|from))|switch to"
    r"|change (?:it )?to|imported from|import \S+ from|import(?= [`'\"])|from the)\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!;](?:\s|$)|\n\n")
_TOKEN = re.compile(
    r"""(?P<quote>[`'"]+)(?P<quoted>[^`'"\s][^`'"\n]{0,80})(?P=quote)|(?P<bare>[A-Za-z_][\w.]*\w)(?P<call>\()?"""
)
_NAME = re.compile(r"[A-Za-z_][\w.]*")
_SETTING = re.compile(r"""\b([a-z]\w*)=(True|False|None|-?\d+(?:\.\d+)?|'[\w.-]*'|"[\w.-]*")""")


@dataclass(frozen=True)
class Suggestion:
    text: str
    quoted: bool
    certain: bool
    """Whether it is the one replacement, rather than one of several."""

    @property
    def name(self) -> str | None:
        """Without the arguments that may follow it, as in `pyplot.get_cmap(name)`."""
        name = self.text.partition("(")[0].lstrip(".~")
        return name if _NAME.fullmatch(name) and all(part.isidentifier() for part in name.split(".")) else None


def suggestions(message: str) -> list[Suggestion]:
    found: dict[str, Suggestion] = {}
    for sentence in _recommendations(message):
        for token in _TOKEN.finditer(sentence):
            following = sentence[token.end() :].removeprefix(")").strip()
            bare = token["bare"] or ""
            is_first = not sentence[: token.start()].strip()
            is_code = token["call"] or re.search(r"[_.]|[a-z][A-Z]|^[A-Z]{3}", bare)
            if not bare or is_code or (is_first and re.match(r"instead|$|or ", following)):
                name, certain = token["quoted"] or bare, is_first and following.startswith("instead")
                found.setdefault(name, Suggestion(name, quoted=not bare, certain=certain))
    if len(found) == 1:
        return [replace(only, certain=True) for only in found.values()]
    return list(found.values())[:5]


def quoted_code(message: str) -> list[str]:
    """Recommended expressions that are more than a name, such as `len(reader.pages)`."""
    found = []
    for sentence in _recommendations(message):
        words = sentence.split()
        openings = [" ".join(words[:length]) for length in range(min(len(words), 8), 0, -1)]
        found += [token["quoted"] for token in _TOKEN.finditer(sentence) if token["quoted"]]
        found += [opening for opening in openings if opening.endswith((")", "]")) and parse(opening)][:1]
    return [text for text in found if "(" in text or "[" in text]


def settings_in(message: str) -> list[tuple[str, str]]:
    """Keywords with their values as code."""
    return _SETTING.findall(message)


def _recommendations(message: str) -> Iterator[str]:
    """The rest of each sentence that recommends something."""
    text = re.sub(r"https?://\S+|(?<=\w)'(?=[st]\b)", "", message.replace("\\'", "'"))
    for cue in _CUE.finditer(text):
        if not re.search(r"(continue|keep|not|n.?t|error|when) +(to )?$", text[: cue.start()], re.IGNORECASE):
            yield _SENTENCE_END.split(text[cue.end() :])[0]


def mentions(message: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", message))
