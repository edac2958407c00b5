"""What the loop tries when repairs stop helping, and when it stops."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write
from support.histories import histories, seeded
from support.projects import BROKEN, build
from support.scripted import Endpoint, code, edit, plan, repair

from sagecode.repair.stalls import next_tactic
from sagecode.state.attempt import Refusal
from sagecode.state.run import RunState


def test_stalls_widen_then_go_to_the_strong_model_then_redraft_then_stop(sage, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-main-0123456789")
    endpoint.script(planner=plan(), coder=code(BROKEN), feedback=repair(edit("coffee", "coffee")))
    with Endpoint() as strong:
        strong.script(feedback=repair(edit("* 2", "* 3")), coder=code(BROKEN + "\nprint('again')"))
        ran = build(sage, "--max-iterations", "20", "--strong-model", "big", "--strong-base-url", strong.url)
    plain, wider = endpoint.asked("feedback")
    assert ("temperature" in plain.body, "Traceback" in plain.prompt) == (False, False)
    assert ("temperature" in wider.body, "Traceback" in wider.prompt) == (True, True)
    assert [(request.role, request.body["model"]) for request in strong.seen] == [("feedback", "big"), ("coder", "big")]
    assert "Earlier drafts failed" in strong.seen[1].prompt
    assert "sk-main" not in str(strong.seen)
    assert (ran.code, ran.json["stop_reason"], len(re.findall("^validator", ran.err, re.M))) == (1, "stalled", 3)


def test_a_users_project_is_never_redrafted(sage, endpoint):
    there_and_back = [repair(edit("coffee", "cocoa")), repair(edit("cocoa", "coffee"))]
    endpoint.script(feedback=there_and_back)
    ran = sage("fix", write("p", {"main.py": BROKEN}), "--max-iterations", "20", "--json")
    assert (ran.json["stop_reason"], endpoint.asked("coder")) == ("stalled", [])
    assert "the same project as attempt 1" in endpoint.seen[-1].prompt


@pytest.mark.slow
@seeded
@given(histories(), st.booleans(), st.sampled_from(["run", "fix"]))
def test_fruitless_repairs_always_come_to_a_stop(attempts, has_strong_model, task):
    state = RunState(task=task, attempts=attempts, iterations=len(attempts))
    tactics = []
    while (tactic := next_tactic(state.history, state.spec, state.iterations, has_strong_model)) != "stop" and len(
        tactics
    ) < 9:
        tactics.append(tactic)
        state.refusals.append(Refusal(after=len(attempts), origin="model", repair=None, reason=""))
        state.iterations += 1
    ladder = ["plain", "wider", "stronger" if has_strong_model else "wider", *["redraft"] * (task == "run")]
    assert tactics == ladder[len(ladder) - len(tactics) :]
    assert ("redraft" not in tactics or task == "run") and ("stronger" not in tactics or has_strong_model)
