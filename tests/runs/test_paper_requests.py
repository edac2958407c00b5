"""`--strategy paper` is the published method, so what it asks of a model never changes."""

import json
from pathlib import Path

import pytest
from support import write
from support.scripted import code, edit, plan, repair

from sagecode.workspace.preview import preview

RELEASED = Path(__file__).with_name("paper_requests.json")
"""Recorded from commit 515c64e. Never record it again from a later one."""
RELEASED_PREVIEW = (
    'Table, 1 row. Read it with pandas.read_csv("prices.csv", encoding="utf-8", sep=",", header=None)\n'
    '2 columns, no header\n["tea", "3"]'
)
"""How an input is described is no part of the method. Every strategy gets the same facts."""

# It fails without a traceback, whose form depends on the version of Python.
BROKEN = "import sys\nitem = 'coffee'\nif item != 'tea':\n    sys.exit(f'no price for {item}')\nprint('Total', 6)\n"
WORKING = BROKEN.replace("coffee", "tea")
TEST = "import main\n\n\ndef test_item():\n    assert main.item == 'tea'\n"
PROJECTS = {"broken/main.py": BROKEN, "working/main.py": WORKING, "working/test_main.py": TEST, "prices.csv": "tea,3\n"}
MEND = repair(edit("coffee", "tea"))
SCENARIOS = {
    "run": (
        ["run", "Price two teas, and print the Total", "--input", "prices.csv"],
        {"planner": ["No plan.", plan(markers=["Total"])], "coder": code(BROKEN), "feedback": MEND},
    ),
    "fix": (["fix", "broken", "--hint", "Only tea is sold"], {"feedback": MEND}),
    "change": (
        ["change", "working", "Print Thanks at the end", "--command", "python main.py"],
        {"planner": plan(markers=["Thanks"]), "coder": code(f"{BROKEN}print('Thanks')"), "feedback": MEND},
    ),
}


@pytest.mark.parametrize("task", SCENARIOS)
def test_the_papers_requests_are_those_of_the_first_release(sage, endpoint, task):
    arguments, answers = SCENARIOS[task]
    write(".", PROJECTS)
    endpoint.script(**answers)
    assert sage(*arguments, "--strategy", "paper").code == 0
    sent = [{"role": request.role, "body": request.body} for request in endpoint.seen]
    previews = (RELEASED_PREVIEW, preview("prices.csv", PROJECTS["prices.csv"].encode()))
    released = RELEASED.read_text().replace(*(json.dumps(text)[1:-1] for text in previews))
    # As text, because the order of a schema's fields is the order in which a model writes them.
    assert json.dumps(sent, indent=1) == json.dumps(json.loads(released)[task], indent=1)
