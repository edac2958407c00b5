"""Failures that come from what the sandbox has in place of a project's `.env`."""

import re

from ..state.diagnosis import Failure
from ..state.execution import Crash
from ..state.stand_ins import StandIns
from ..workspace.files import ProjectFiles

_FAULTS_OF_THE_CODE = (
    *("NameError", "UnboundLocalError", "AttributeError", "TypeError", "KeyError"),
    *("ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError"),
)
_OF_DATABASE_DRIVERS = ("OperationalError", "InterfaceError", "ServerSelectionTimeoutError")
_WHATEVER_ITS_VALUE = re.compile(r"(?i)required|missing|not (found|set|permitted)|must be set|\bSet the")
_SHORTEST_TELLING_VALUE = 6


def refused_stand_in(crash: Crash, files: ProjectFiles, stand_ins: StandIns) -> str | None:
    """The setting whose made-up value the error quotes or names, or that the failing line uses."""
    if crash.exception in _FAULTS_OF_THE_CODE or _WHATEVER_ITS_VALUE.search(crash.message):
        return None
    place = crash.place if crash.place and crash.place.path in files else None
    source, line = (files.text(place.path), files.line(place.path, place.line)) if place else ("", "")
    for name, value in stand_ins.settings:
        if name not in stand_ins.replaced:
            continue
        holders = re.findall(rf"""(\w+) *(?::[^=\n]+)?= .*["']{re.escape(name)}["']""", source)
        is_quoted = len(value) >= _SHORTEST_TELLING_VALUE and value in crash.in_full
        # An assertion may fail for any of its values.
        is_used = crash.exception != "AssertionError" and any(mentions(line, word) for word in (name, *holders))
        if is_quoted or is_used or mentions(crash.in_full, name):
            return name
    return None


def unreachable_address(failure: Failure, crash: Crash, stand_ins: StandIns) -> str | None:
    """The setting that holds the host or the port which a connection failed to reach."""
    is_about_a_connection = failure.kind == "network" or crash.exception.endswith(_OF_DATABASE_DRIVERS)
    for name, value in stand_ins.settings if is_about_a_connection else ():
        address = re.match(r"(?:[\w+:]+://(?:.*@)?)([\w.-]+)", value)
        host = address[1] if address else value if re.search("HOST|SERVER", name) and "ALLOWED" not in name else ""
        if host and mentions(crash.in_full.replace("127.0.0.1", "127.0.0.1 localhost"), host):
            return name
    return None


def mentions(text: str, word: str) -> bool:
    """Settings classes give a variable's name in lower case, which says nothing if it is one plain word."""
    spellings = {word, word.lower()} if "_" in word else {word}
    return any(re.search(rf"(?<!\w){re.escape(spelling)}(?!\w)", text) for spelling in spellings)
