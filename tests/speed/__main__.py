"""Usage: uv run --directory tests python -m speed [--rounds N] [PART]..."""

import argparse

from . import attempts, audit, check, first_draft, first_goal, growth, interfaces, mutants, peer, startup
from .measuring import open_lab, show_header

PARTS = {
    "peer": peer.measure,
    "first-draft": first_draft.measure,
    "mutants": mutants.measure,
    "attempts": attempts.measure,
    "check": check.measure,
    "large-suite": check.measure_a_large_suite,
    "audit": audit.measure,
    "interfaces": interfaces.measure,
    "startup": startup.measure,
    "growth": growth.measure,
    "first-goal": first_goal.measure,
}
USUAL = [name for name in PARTS if name != "first-goal"]  # that one downloads 10 GB

parser = argparse.ArgumentParser(prog="python -m speed")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all but the last")
parser.add_argument("--rounds", type=int, metavar="N", help="at most this many timed rounds, for a quick look")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()!r}; choose from {', '.join(PARTS)}")
if arguments.rounds is not None and arguments.rounds < 1:
    parser.error("--rounds is at least 1")
show_header()
for name in arguments.parts or USUAL:
    with open_lab(arguments.rounds) as lab:
        PARTS[name](lab)
