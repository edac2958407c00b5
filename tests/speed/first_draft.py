"""A right first draft from a slow model, with its acceptance tests and without."""

import time
from statistics import median

from support.acceptance import CAPPED, DAILY, GOAL, RIGHT, suite
from support.scripted import Endpoint, code, plan

from .measuring import NO_TESTER, SAGE, Lab, show

ROUNDS = 5
SECONDS_A_CALL = 2
TARGET = 1.3


def script(endpoint: Endpoint) -> None:
    endpoint.script(
        planner=lambda request: time.sleep(SECONDS_A_CALL) or plan(),
        tester=lambda request: time.sleep(SECONDS_A_CALL) or suite(DAILY, CAPPED),
        coder=lambda request: time.sleep(SECONDS_A_CALL) or code(RIGHT),
    )


def _seconds(lab: Lab, verdict: str, *flags: str) -> float:
    measured = lab.measure(SAGE, "run", GOAL, "--json", *flags)
    if f'"assurance": "{verdict}"' not in measured.said:
        raise SystemExit(f"The verdict was not {verdict!r}:\n{measured.said}")
    return measured.seconds


def measure(lab: Lab) -> None:
    script(lab.endpoint)
    rounds = [
        (_seconds(lab, "tested", "--without", "mutants"), _seconds(lab, "ran", *NO_TESTER))
        for _ in range(lab.rounds(ROUNDS) + 1)
    ]
    tested, untested = map(median, zip(*rounds[1:], strict=True))  # the first builds the environments
    work = f"A right first draft with its tests, {SECONDS_A_CALL} s a call"
    figure, against = f"{tested:.2f} s, {tested / untested:.2f} times", f"`--without tests`: {untested:.2f} s"
    show(work, figure, against, f"{TARGET} times", tested <= TARGET * untested)
