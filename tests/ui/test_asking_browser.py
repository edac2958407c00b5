"""The app asks the planner's questions, and which is right when a test is unsettled."""

import pytest
from playwright.sync_api import expect
from support.acceptance import CAP_FAULT, DAILY, DAILY_FAULT, GOAL, MISTAKEN, RIGHT, mutants, suite
from support.browser import click, lit, run_id, sees, stands, type_in
from support.scripted import code, plan

LATE, COIN = "Do weekends <b id='planted'>count</b>? I count every day.", "Which currency? I print none."


@pytest.mark.slow
def test_questions_are_answered_and_a_test_is_ruled_on(endpoint, page, store):
    endpoint.script(planner=plan() | {"questions": [LATE, COIN]}, tester=suite(DAILY, MISTAKEN), coder=code(RIGHT))
    endpoint.script(mutator=mutants(DAILY_FAULT, CAP_FAULT))
    page.goto("/")
    type_in(page, "Goal", GOAL)
    click(page, "Build it")
    stands(page, "Awaiting answers")
    lit(page, "questions")
    sees(page, "Do weekends <b id='planted'>count</b>?")
    expect(page.get_by_role("textbox", name="Answer 1")).to_have_value("I count every day.")
    assert len(endpoint.seen) == 1
    type_in(page, "Answer 2", "Euros, with no sign")
    click(page, "Go on with these answers")

    stands(page, "Failed")
    page.get_by_text("The program: drop the test").click()
    click(page, "Go on with this ruling")
    stands(page, "Partly tested")
    sees(page, "The tests caught 1 of 2 planted faults; this one survives:")
    assert store.find(run_id(page)).result().assumptions == [LATE]
    assert "Euros, with no sign" in endpoint.asked("coder")[0].prompt
