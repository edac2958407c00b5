import re
from datetime import timedelta

_MILLISECONDS = {"w": 604_800_000, "d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_PART = r"(\d+(?:\.\d+)?)(ms|[wdhms]) *"


class SpanError(ValueError):
    pass


def parse(text):
    plain = text.strip().lower()
    parts = re.findall(_PART, plain)
    if not re.fullmatch(f"-?(?:{_PART})+", plain) or len({unit for _, unit in parts}) < len(parts):
        raise SpanError(f"{text!r} is not a length of time")
    span = timedelta(milliseconds=sum(float(number) * _MILLISECONDS[unit] for number, unit in parts))
    return -span if plain.startswith("-") else span


def describe(span):
    left, parts = abs(span) // timedelta(milliseconds=1), []
    for unit, length in _MILLISECONDS.items():
        count, left = divmod(left, length)
        if count:
            parts.append(f"{count}{unit}")
    return ("-" if span < timedelta() else "") + " ".join(parts) if parts else "0s"


def total(texts):
    return sum(map(parse, texts), timedelta())
