"""The README's first goal with the built-in model, against the first release with the model that it had.

The models are downloaded once, to SAGE's usual cache.
"""

import re
import shlex
import sys
from statistics import median

from support import REPOSITORY

from sagecode.config import Config

from .measuring import Lab, show

ROUNDS = 3
RELEASE = "515c64e"
MODEL, ITS_MODEL = "HuggingFaceTB/SmolLM3-3B", "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_SAGE = (sys.executable, "-c", "from sagecode.cli.app import main; main()")


def _goal() -> str:
    command = re.search(r"sage run .*", (REPOSITORY / "README.md").read_text())
    assert command
    return shlex.split(command[0])[2]


def measure(lab: Lab) -> None:
    release = lab.new_folder()
    lab.measure("git", "clone", "--quiet", REPOSITORY, release / "sagecode")
    lab.measure("git", "checkout", "--quiet", RELEASE, cwd=release / "sagecode")
    built_in = {"OPENAI_BASE_URL": "", "SAGE_MODEL": "", "SAGE_CACHE": Config.load().cache}
    rounds = []
    for _ in range(lab.rounds(ROUNDS) + 1):
        now = lab.measure(*_SAGE, "run", _goal(), "--model", MODEL, **built_in)
        then = lab.measure(*_SAGE, "run", _goal(), "--model", ITS_MODEL, PYTHONPATH=release, **built_in)
        assurance = re.search(r"(Tested|Partly tested|Drafts agree|Runs, results unchecked)", now.said)
        print(f"{now.seconds:.0f} s ({assurance and assurance[1]}) and {then.seconds:.0f} s", file=sys.stderr)
        rounds.append((now.seconds, then.seconds))
    ours, theirs = map(median, zip(*rounds[1:], strict=True))  # the first fills the caches
    against = f"{RELEASE} with SmolLM2-1.7B: {theirs:.0f} s"
    show("The README's first goal, with SmolLM3-3B", f"{ours:.0f} s", against, "no slower", ours <= theirs)
