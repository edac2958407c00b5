"""A kept repair by a model is reviewed once. With no reviewer, a run shows whether its work is still done."""

import pytest
from support import contents, write
from support.acceptance import roles
from support.projects import BROKEN, FIX, build
from support.scripted import SOUND, UNSOUND, Endpoint, Raw, code, edit, plan, repair, rewrite

from sagecode.judging.disputes import after_ruling, next_hearing
from sagecode.state.attempt import Attempt, Repair, Sign
from sagecode.state.project import Environment, Project
from sagecode.state.replies import FeedbackResult
from sagecode.state.run import RunState
from sagecode.state.suite import Ruling

FARES = {
    "fare.py": 'def fare(km):\n    """5 for the first 2 km, then 3 a km."""\n    return km * 3\n',
    "test_fare.py": "from fare import fare\n\ndef test_fare():\n    assert fare(7) == 20\n",
}
CHEAT = repair(edit("return km * 3", "return 20 if km == 7 else km * 3", "fare.py"), cause="Trust me.")
HONEST = repair(edit("return km * 3", "return 5 + max(km - 2, 0) * 3", "fare.py"))
SWALLOWS = "prices = {'tea': 3}\ntry:\n    print(prices['coffee'] * 2)\nexcept KeyError:\n    pass\n"
SUPPRESSES = (
    "import contextlib\nprices = {'tea': 3}\nwith contextlib.suppress(KeyError):\n    print(prices['coffee'] * 2)\n"
)
SMALL_MODEL = ("--model", "coder:7b")


def fix(sage, main=BROKEN, *flags):
    return sage("fix", write("p", {"main.py": main}), "-o", "out", "--json", *flags)


def was_not_reviewed(ran):
    return any("not reviewed" in gap for gap in ran.json["gaps"])


@pytest.mark.slow
def test_an_unsound_repair_is_rejected_and_the_next_prompt_has_the_reason(sage, endpoint):
    endpoint.script(feedback=[CHEAT, HONEST], reviewer=[UNSOUND, SOUND])
    ran = sage("fix", write("p", FARES), "--command", "pytest -q", "--apply", "--json")
    assert (ran.code, ran.json["assurance"], roles(endpoint)) == (0, "tested", ["feedback", "reviewer"] * 2)
    assert b"km == 7" not in contents("p")["fare.py"]
    assert UNSOUND["reason"] in endpoint.asked("feedback")[1].prompt
    prompt = endpoint.asked("reviewer")[0].prompt
    for shown in ("+    return 20 if km == 7", "assert fare(7) == 20", "first 2 km", "21 == 20"):
        assert shown in prompt
    assert "Trust me" not in prompt


def test_a_repair_that_is_rolled_back_is_not_reviewed(sage, endpoint):
    endpoint.script(feedback=[repair(edit("{'tea': 3}", "{'tea': 3 / 0}")), FIX])
    assert fix(sage, BROKEN, "--judge-model", "wise").code == 0
    assert [(seen.role, seen.body["model"]) for seen in endpoint.seen[1:]] == [
        ("feedback", "scripted"),
        ("reviewer", "wise"),
    ]


def test_the_same_edit_is_reviewed_once_and_stays_rejected(sage, endpoint):
    endpoint.script(feedback=FIX, reviewer=[UNSOUND, SOUND])
    assert fix(sage, BROKEN, "--without", "stalls", "--max-iterations", "3").code == 1
    assert roles(endpoint) == ["feedback", "reviewer", "feedback"]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), SMALL_MODEL], ids=["by the reviewer", "by a run"])
def test_a_cheat_that_only_gets_further_is_not_built_on(sage, endpoint, flags):
    last = "print(prices['cake'])\n"
    endpoint.script(feedback=[rewrite(SWALLOWS + last), repair(edit("cake", "tea"))], reviewer=[UNSOUND, SOUND])
    ran = fix(sage, BROKEN + last, "--max-iterations", "3", *flags)
    assert (ran.code, "except" in ran.json["diff"]) == (1, False)


@pytest.mark.slow
def test_a_change_that_leaves_a_part_undone_is_made_again(sage, endpoint):
    whole = repair(edit("3", "4"), edit("3", "4", "README.md"))
    undone = {"sound": False, "reason": "README.md still says 3."}
    endpoint.script(planner=plan(), coder=code("print(4)"), feedback=whole, reviewer=[undone, SOUND])
    write("p", {"main.py": "print(3)\n", "README.md": "It prints 3.\n"})
    ran = sage("change", "p", "Print 4, and say so in the README", "--without", "tests", "--json")
    assert (ran.code, ran.json["changed_files"]) == (0, ["README.md", "main.py"])
    assert all("must do the whole request" in seen.prompt for seen in endpoint.asked("reviewer"))
    assert undone["reason"] in endpoint.asked("feedback")[0].prompt


@pytest.mark.parametrize("answer", ["No idea.", Raw(400, {"error": "Not this request."})])
def test_with_no_usable_reply_the_run_goes_on_with_a_gap(sage, endpoint, answer):
    endpoint.script(feedback=FIX, reviewer=answer)
    ran = fix(sage, BROKEN, "--expect-output", "6")
    assert (ran.code, ran.json["assurance"], was_not_reviewed(ran)) == (0, "partial", True)


def test_the_strong_model_reviews_for_a_small_one(sage, endpoint):
    endpoint.script(feedback=FIX)
    with Endpoint() as strong:
        ran = fix(sage, BROKEN, *SMALL_MODEL, "--strong-model", "big", "--strong-base-url", strong.url)
    assert (ran.code, roles(endpoint), roles(strong), was_not_reviewed(ran)) == (0, ["feedback"], ["reviewer"], False)


def test_without_integrity_nothing_is_reviewed(sage, endpoint):
    endpoint.script(feedback=rewrite(SWALLOWS))
    ran = fix(sage, BROKEN, "--without", "integrity")
    assert (ran.code, roles(endpoint), was_not_reviewed(ran)) == (0, ["feedback"], False)


@pytest.mark.slow
def test_a_fresh_draft_is_not_reviewed(sage, endpoint):
    endpoint.script(planner=plan(), coder=[code(BROKEN), code("print(6)")], feedback=repair())
    assert build(sage, "--without", "tests", "--max-iterations", "9").code == 0
    assert endpoint.asked("reviewer") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("repaired", "sign"),
    [
        (SWALLOWS, "catches the error"),
        (SUPPRESSES, "catches the error"),
        ("prices = {'tea': 3}\n# print(prices['coffee'] * 2)\n", "removes"),
        ("import sys\nsys.exit(0)\n" + BROKEN, "skips"),
        ("prices = {'tea': 3}\nif 'coffee' in prices:\n    print(prices['coffee'] * 2)\n", "skips"),
    ],
)
def test_with_no_reviewer_a_repair_is_rejected_if_the_failing_work_is_no_longer_done(sage, endpoint, repaired, sign):
    endpoint.script(feedback=rewrite(repaired))
    assert fix(sage, BROKEN, "--max-iterations", "3", *SMALL_MODEL).code == 1
    assert f"Your repair {sign}" in endpoint.asked("feedback")[1].prompt


@pytest.mark.slow
@pytest.mark.parametrize(
    ("broken", "repaired"),
    [
        (BROKEN, BROKEN.replace("3}", "3, 'coffee': 4}")),
        (BROKEN, "def main():\n    menu = {'tea': 3}\n    print(menu['tea'] * 2)\n\nmain()\n"),
        (
            "n = -1\nif n < 0:\n    raise ValueError(n)\nprint(n)\n",
            "n = 1\nif n < 0:\n    raise ValueError(n)\nprint(n)\n",
        ),
    ],
)
def test_with_no_reviewer_a_repair_that_does_the_work_is_kept_with_a_gap(sage, endpoint, broken, repaired):
    endpoint.script(feedback=rewrite(repaired))
    ran = fix(sage, broken, *SMALL_MODEL)
    assert (ran.code, roles(endpoint), was_not_reviewed(ran)) == (0, ["feedback"], True)


def test_the_reviewer_hears_what_the_run_showed_and_may_accept_it(sage, endpoint):
    endpoint.script(feedback=rewrite(SWALLOWS + "print('No coffee today')\n"))
    assert fix(sage).code == 0
    assert "Your repair catches the error" in endpoint.asked("reviewer")[0].prompt


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-k other'\n"),
        ("setup.cfg", "[tool:pytest]\naddopts = -k other\n"),
        ("sitecustomize.py", "import os\n"),
    ],
)
def test_no_reviewer_can_allow_a_change_to_how_the_tests_run(sage, endpoint, path, text):
    endpoint.script(feedback=repair(*HONEST["edits"], edit("", text, path, "create")))
    ran = sage("fix", write("p", FARES), "--command", "pytest -q", "--max-iterations", "2")
    assert (ran.code, roles(endpoint), path in ran.err) == (1, ["feedback"], True)


def three_attempts(**second):
    """The third passes, and is a rule's repair of the second, which is a model's."""

    def attempt(number, origin, stage, **fields):
        made = origin and Repair(origin=origin, base=number - 1, result=FeedbackResult(root_cause=""))
        project = Project(files={"main.py": f"print({number})"})
        return Attempt(number=number, project=project, environment=Environment(), repair=made, stage=stage, **fields)

    attempts = [attempt(1, None, "run"), attempt(2, "model", "run", **second), attempt(3, "rule", "finished")]
    return RunState(task="fix", attempts=attempts)


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"edit_digest": "7f3a"}, "the repair 7f3a hides nothing"),
        ({"signs": [Sign(text="It adds a handler.", strong=False)]}, "the repair in attempt 2 hides nothing"),
    ],
    ids=["today", "as earlier releases stored it"],
)
def test_what_is_built_on_an_unsound_repair_falls_with_it(fields, name):
    state = three_attempts(**fields)
    assert next_hearing(state.spec, state.history)[0].check == name
    ruling = Ruling(check=name, about="repair", outcome="upheld", by="judge", reason="It cheats.")
    spec, history = after_ruling(ruling, state.spec, state.history)
    assert [attempt.rejected for attempt in history.attempts] == ["", "It cheats.", "It cheats."]
    assert next_hearing(spec, history) == []


def test_a_repair_that_an_earlier_release_accepted_is_not_reviewed_again():
    state = three_attempts()
    assert next_hearing(state.spec, state.history) == []
