"""Python's tracebacks and stack dumps, read from text."""

import re

from ..state.execution import Crash, Frame
from ..state.text import shorten

_FRAME = re.compile(r'^ *File "(.+?)", line (\d+)(?:,? in (.+))?$')
_PYTEST_FRAME = re.compile(r"^(\S+\.py):(\d+): ?(?:in (\S+))?", re.MULTILINE)
_EXCEPTION = re.compile(r"^([A-Za-z_][\w.<>]*)(?:: ?(.*))?$")
_START = "Traceback (most recent call last):"
_CHAINED = re.compile(r"^(?:The above exception was the direct cause|During handling of the above exception).*$", re.M)
_MOST_FRAMES = 60


def parse_crash(text: str) -> Crash | None:
    """The last exception in `text`, with those that led to it."""
    # An exception group draws a gutter, and its members are what went wrong.
    text = re.sub(r"^ *\+[-+].*\n|^ *[|+] (?:Exception Group )?", "", text, flags=re.MULTILINE)
    chain = [crash for part in _CHAINED.split(text) if (crash := _one_exception(part))]
    if not chain:
        return None
    causes = [shorten(f"{cause.exception}: {cause.message}", 400) for cause in chain[:-1]]
    return chain[-1].model_copy(update={"causes": causes[-3:]})


def _one_exception(text: str) -> Crash | None:
    lines = text.rpartition(_START)[2].split("\n")
    frames: list[Frame] = []
    for number, line in enumerate(lines):
        if frame := _FRAME.match(line):
            frames.append(Frame(path=frame[1].removeprefix("./"), line=int(frame[2]), function=frame[3] or ""))
        elif (frames or _START in text) and (raised := _EXCEPTION.match(line)):
            message = "\n".join([raised[2] or "", *lines[number + 1 :]]).strip()
            return Crash(exception=raised[1], message=shorten(message, 1500), frames=_bounded(frames))
    return None


def parse_pytest_crash(text: str) -> Crash | None:
    """pytest's own style, which it uses for collection errors whatever it is asked for."""
    marked = re.findall(r"^E {3}(.*)$", text, re.MULTILINE)
    if not marked:
        return parse_crash(text)
    found = _PYTEST_FRAME.findall(text)
    frames = [Frame(path=path, line=int(line), function=function) for path, line, function in found]
    frames += [Frame(path=match[1], line=int(match[2])) for line in marked if (match := _FRAME.match(line))]
    raised = [n for n, line in enumerate(marked) if re.match(r"[\w.]+(Error|Exception|Warning|Failed)\b", line)]
    last_exception = marked[raised[-1] :] if raised else ["AssertionError:", *marked]
    exception, _, message = "\n".join(last_exception).partition(":")
    return Crash(exception=exception, message=shorten(message.strip(), 1500), frames=_bounded(frames))


def parse_stack_dump(text: str) -> Crash | None:
    """faulthandler lists the innermost frame first, and the main thread last."""
    for thread in reversed(text.split("(most recent call first):")):
        found = [match for line in reversed(thread.split("\n")) if (match := _FRAME.match(line))]
        frames = [Frame(path=match[1], line=int(match[2]), function=match[3] or "") for match in found]
        if any(frame.own for frame in frames):
            return Crash(frames=_bounded(frames))
    return None


def _bounded(frames: list[Frame]) -> list[Frame]:
    if len(frames) <= _MOST_FRAMES:
        return frames
    own = [frame for frame in frames[:-20] if frame.own]
    return [*own[:20], *own[20:][-20:], *frames[-20:]]
