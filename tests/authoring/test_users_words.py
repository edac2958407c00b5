"""What the user wrote reaches the model, and the delivered README, whole."""

from pathlib import Path

import pytest
from support import write
from support.scripted import code, plan

from sagecode.state.replies import Plan

pytestmark = pytest.mark.slow

RULES = [f"Rule {number}: {'say it plainly, and ' * 15}end with mark {number}." for number in range(1, 14)]


def test_a_long_goal_is_whole_in_the_readme_and_in_the_prompts_of_each_change(sage, endpoint):
    endpoint.script(planner=plan(), coder=[code(f"print({number})") for number in range(3)])
    assert sage("run", "\n".join(RULES), "-o", "out").code == 0
    for request in ("Print one", "Print two"):
        endpoint.seen.clear()
        assert sage("change", "out", request, "--apply").code == 0
        texts = [Path("out/README.md").read_text(), *(seen.prompt for seen in endpoint.seen)]
        assert [rule for rule in [*RULES, request] for text in texts if rule not in text] == []


@pytest.mark.parametrize("field", ["purpose", "description"])
def test_what_is_written_into_a_one_file_plan_reaches_the_coder_and_the_tester(sage, endpoint, field):
    tests = code({"tests/test_one.py": "def test_one(run):\n    assert '1' in run().stdout\n"})
    endpoint.script(planner=plan(), tester=tests, coder=code("print(1)"))
    waiting = sage("run", "Print one", "--review", "-o", "out", "--json")
    edited, words = plan(), " ".join(RULES[:3])
    (edited["files"][0] if field == "purpose" else edited)[field] = words
    write(".", {"plan.json": Plan.model_validate(edited).model_dump_json()})
    assert sage("resume", waiting.id, "--plan", "plan.json").code == 0
    assert [words in endpoint.asked(role)[-1].prompt for role in ("tester", "coder")] == [True, True]
