"""What a goal states in so many words: files, quoted text and versions."""

import re
from contextlib import suppress
from itertools import pairwise

from ..state.paths import plain_path

_OUTPUT_SUFFIXES = (
    "csv|tsv|jsonl?|txt|md|html|xml|svg|png|jpe?g|gif|pdf|xlsx|docx|pptx|db|sqlite3?|zip|wav|ya?ml|toml|log|parquet"
)
_NAME = r"(?<![\w/.:@{<*-])((?:[\w-]+/)*\w[\w.-]*\.(?:%s))(?![\w/}>]|\.\w)"
_QUOTED = re.compile(r""""([^"\n]+)"|“([^”\n]+)”|`([^`\n]+)`|(?<!\w)['\u2018]([^'\u2019\n]+)['\u2019](?!\w)""")
_CLAUSE_END = re.compile(r"[.!?;](?:\s|$)|\n")
_VERB = re.compile(
    r"\b(?:(?P<writes>writ(?:e|es|ing|ten)(?! (?:an? |the )?(?:\w+ ){0,2}(?:program|script|tool|function|module|app))"
    r"|sav(?:e|es|ed|ing)|export\w*|stor(?:e|es|ing)|dump\w*|output(?:s|ting)? (?:\w+ ){0,3}to)"
    r"|(?P<prints>print(?:s|ing)?)"
    r"|read\w*|load\w*|pars\w+|open\w*|from|using|given|of|for|about|mention\w*|link\w*|list\w*|delet\w+|remov\w+)\b",
    re.IGNORECASE,
)
_HEDGED = re.compile(
    r"\b(if|when(ever)?|unless|otherwise|else|or|not|never|without|instead|may|optional(ly)?|like|such as|example|e\.g"
    r"|format|form|on (error|failure)|in case|delet\w+|remov\w+|temporar\w+)\b|n't",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"[<{\[%…\\]|\.\.\.|\b(?:[XYZN]+|YYYY|MM|DD|NAME|VALUE|COUNT|NUMBER|AMOUNT|DATE)\b")


def quoted_text(goal: str) -> list[str]:
    return [next(filter(None, groups)) for groups in _QUOTED.findall(goal)]


def names_file(goal: str, path: str) -> bool:
    return bool(re.search(rf"(?<![\w/-])(?:\./)?{re.escape(path)}(?![\w-]|\.\w)", goal))


def stated_sources(goal: str) -> list[str]:
    return [name for clause in _plain_clauses(goal) for name in _valid(re.findall(_NAME % "py", clause))]


def stated_outputs(goal: str) -> list[str]:
    """Files that the goal plainly says to write. Anything conditional, negated or only an example is passed over."""
    clauses = (clause for clause in _plain_clauses(goal) if not re.search(r"\b(folder|director(y|ies))\b", clause))
    names = (name for clause in clauses for name in re.finditer(_NAME % _OUTPUT_SUFFIXES, clause))
    return _valid([name[1] for name in names if _is_written(name.string[: name.start()])])


def _is_written(before: str) -> bool:
    """Judged by the words before a file's name: it is what a verb of writing acts on, or where that verb leads."""
    verbs = list(_VERB.finditer(before))
    acts = [verb for verb in verbs if verb[0].lower() not in ("of", "for", "from", "using")]
    if not acts or not acts[-1]["writes"]:
        return False
    since = before[verbs[-1].end() :]
    if acts[-1] is verbs[-1]:
        return not re.search(r"\b(in|that|which|with|on)\b(?!.*\b(to|into|as)\b)", since) or bool(
            re.fullmatch(r"\s*(it|them|(the )?results?)\s+in\s+\W?", since)
        )
    return bool(re.search(r"\b(to|into|as)\s+(\w+\s+){0,4}\W?$", since))


def stated_prints(goal: str) -> list[str]:
    """Quoted text that directly follows "print", and holds nothing that looks like a placeholder."""
    found = []
    for clause in _plain_clauses(goal):
        for verb in re.finditer(r"\bprints? (?:exactly |the (?:line|text|word|message) )?", clause, re.IGNORECASE):
            quote = _QUOTED.match(clause, verb.end())
            transformed = quote and re.match(r"\s*(backwards|reversed|in |as |with |translated)", clause[quote.end() :])
            if quote and not transformed and not quote[3] and is_literal(text := quoted_text(quote[0])[0]):
                found.append(text)
    return found


def is_literal(text: str) -> bool:
    return not _PLACEHOLDER.search(text) and not re.fullmatch(r"[a-z_ ]+[:,=-] ?[a-z_]+", text)


def asks_to_print(goal: str) -> bool:
    return any(verb["prints"] for clause in _plain_clauses(goal) for verb in _VERB.finditer(clause))


def _plain_clauses(goal: str) -> list[str]:
    """Its sentences that are neither conditional nor negated. Quoted text does not count as either."""
    masked = _QUOTED.sub(lambda quote: "_" * len(quote[0]), goal).replace("e.g. ", "e.g, ")
    ends = [0, *(end.end() for end in _CLAUSE_END.finditer(masked)), len(goal)]
    return [goal[start:end] for start, end in pairwise(ends) if not _HEDGED.search(masked[start:end])]


def _valid(paths: list[str]) -> list[str]:
    valid = []
    for path in paths:
        with suppress(ValueError):
            valid.append(plain_path(path))
    return list(dict.fromkeys(valid))
