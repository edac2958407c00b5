"""Usage: uv run --directory tests python -m speed [peer|attempts|startup|growth]..."""

import sys

from . import attempts, growth, peer, startup
from .measuring import open_lab, show_header

PARTS = {"peer": peer.measure, "attempts": attempts.measure, "startup": startup.measure, "growth": growth.measure}

if unknown := set(sys.argv[1:]) - set(PARTS):
    raise SystemExit(f"There is no part {unknown.pop()!r}. {__doc__}")
show_header()
for name in sys.argv[1:] or PARTS:
    with open_lab() as lab:
        PARTS[name](lab)
