"""A small goal with right and slipped drafts, and what a tester and a judge answer."""

from support.scripted import code, edit, plan, repair

GOAL = "Print the library fine for the days late given as an argument (3 by default): 2 a day, and at most 10"
RIGHT = "import sys\ndays = int(sys.argv[1]) if sys.argv[1:] else 3\nprint(min(days * 2, 10))"
SLIPPED = RIGHT.replace("min(days * 2, 10)", "days * 2")
MEND = repair(edit("days * 2", "min(days * 2, 10)"))

DAILY = "def test_daily(run):\n    assert run(2).stdout == '4\\n'\n"
CAPPED = "def test_capped(run):\n    assert run(9).stdout == '10\\n'\n"
MISTAKEN = "def test_mistaken(run):\n    assert run(1).stdout == '3\\n'\n"
EMPTY = "def test_empty(run):\n    assert run().returncode == 0\n"
PATH = "tests/test_fine.py"

PROGRAM_IS_WRONG = {"wrong": "program", "reason": "The goal says otherwise."}
TEST_IS_WRONG = {"wrong": "test", "reason": "The goal does not ask for that."}


def suite(*tests, path=PATH):
    return code({path: "\n\n".join(tests)})


def build_fine(sage, endpoint, *flags, **answers):
    endpoint.script(**{"planner": plan(), "coder": code(RIGHT)} | answers)
    return sage("run", GOAL, "-o", "out", "--json", *flags)


def outcomes(ran, source="generated"):
    checks = [check for check in ran.json["checks"] if check["source"] == source]
    return {check["name"].rpartition("::")[2]: check["outcome"] for check in checks}


def roles(endpoint):
    """A new project's tester and coder are asked at once, so the order in which they arrive means nothing."""
    asked = [request.role for request in endpoint.seen]
    return ["planner", "tester", "coder", *asked[3:]] if asked[:3] == ["planner", "coder", "tester"] else asked


def warnings(ran):
    return "\n".join(ran.json["warnings"])


def mutants(*edits, path="main.py"):
    """The mutator's answer. Each edit is a clause's number, what to find, and what to put there."""
    return {"mutants": [{"clause": number, "path": path, "find": old, "replace": new} for number, old, new in edits]}


DAILY_FAULT, CAP_FAULT = (1, "days * 2", "days * 3"), (2, ", 10)", ", 11)")


def gaps(ran):
    return "\n".join(ran.json["gaps"])
