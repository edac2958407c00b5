"""Resuming and forking a run in Chromium: a fork's edit, an edited plan, and correcting what stopped a run."""

import pytest
from playwright.sync_api import expect
from support import contents, write
from support.browser import click, run_id, sees, stands, tab, type_in
from support.scripted import Endpoint, Raw, code, edit, plan, repair

pytestmark = pytest.mark.slow


def choose_file(page, path):
    page.get_by_role("dialog").get_by_role("combobox").click()
    page.get_by_role("option", name=path).click()


def test_a_fork_after_a_rollback_keeps_the_users_edits_to_two_files(endpoint, sage, page, store):
    files = {"main.py": "import rates\nprint('start')\nprint(8 // rates.RATE)", "rates.py": "RATE = 0"}
    worse = repair(edit("print('start')", "print(int('start'))"))
    endpoint.script(planner=plan(*files), coder=code(files), feedback=worse)
    run = store.find(sage("run", "Divide.", "--without", "tests", "--max-iterations", 2, "--json").id)
    step = [step.state.step for step in run.steps() if step.state.node == "analyser"][-1]
    page.goto(f"/run?run={run.id}&step={step}")
    sees(page, "rolled back to attempt 1")
    tab(page, "Files")
    expect(page.get_by_test_id("stCode")).to_contain_text("print('start')")

    click(page, "Fork from here")
    text = page.get_by_role("textbox", name="Its new text")
    choose_file(page, "rates.py")
    text.fill("RATE = 2\n")
    choose_file(page, "main.py")
    expect(text).to_have_value(files["main.py"] + "\n")
    type_in(page, "Its new text", files["main.py"] + "\nprint('end')\n")
    choose_file(page, "rates.py")
    expect(text).to_have_value("RATE = 2\n")
    click(page, "Start the fork")
    sees(page, f"Fork of {run.id} at step {step}")
    stands(page, "Runs, results unchecked")
    fork = store.find(run_id(page))
    assert fork.state().delivered.execution.stdout == "start\n4\nend\n"
    page.goto(f"/run?run={fork.id}&step={step + 1}")
    sees(page, "you edited rates.py, main.py")
    expect(page.locator(".diff .added")).to_have_text(["+print('end')", "+RATE = 2"])


def test_what_is_added_to_a_plan_binds(endpoint, sage, page, store):
    mend = repair(edit("print('Hi')", "print('Bye')\nopen('hi.txt', 'w').write('Hi')"))
    endpoint.script(planner=plan(), coder=code("print('Hi')"), feedback=mend)
    run = store.find(sage("run", "Greet.", "--without", "tests", "--review", "--json").id)
    page.goto(f"/run?run={run.id}")
    type_in(page, "Files it should write", "hi.txt")
    type_in(page, "Text it should print", "Bye")
    click(page, "Approve the plan")
    sees(page, 'It prints "Bye"')
    assert 'writes hi.txt, prints "Bye"' in endpoint.asked("coder")[0].prompt
    assert [attempt.passed for attempt in run.state().attempts] == [False, True]
    assert contents(run.result().output_dir)["hi.txt"] == b"Hi"


def test_a_wrong_endpoint_model_and_key_are_corrected_on_the_runs_page(endpoint, page, store):
    def planner(request):
        return plan() if request.headers.get("authorization") == "Bearer sk-typed-1234" else Raw(401, {})

    endpoint.script(planner=Raw(404, {"error": {"message": "unknown model"}}))
    with Endpoint() as right:
        right.script(planner=planner, coder=code("print('Hi')"), tester=Raw(400, {}))
        page.goto("/")
        type_in(page, "Goal", "Greet me.")
        page.get_by_text("Let me review the plan and tests first").click()
        click(page, "Build it")
        sees(page, "choose one with “Model”")
        run = run_id(page)
        type_in(page, "Endpoint", right.url)
        type_in(page, "Model", "larger")
        click(page, "Go on with these")
        sees(page, "HTTP 401")
        type_in(page, "Key", "sk-typed-1234")
        click(page, "Resume")
        stands(page, "Awaiting review")
        click(page, "Approve the plan")
        stands(page, "Below required assurance")
    assert run_id(page) == run
    last = right.asked("coder")[0]
    assert (last.body["model"], last.headers["authorization"]) == ("larger", "Bearer sk-typed-1234")
    assert "Greet me." in last.prompt
    assert not any(b"sk-typed" in body for body in contents(store.home).values())
    sees(page, "text that it must print (“Text it must print”)")


def test_advice_names_a_field_that_lifts_the_limit(sage, monkeypatch, request):
    monkeypatch.setenv("REGION", "north")
    page = request.getfixturevalue("page")
    project = write("shop", {"main.py": "import os\nprint('in the', os.environ['REGION'])\n"})
    page.goto(f"/run?run={sage('fix', project, '--no-model', '--json').id}")
    sees(page, "REGION under “Variables to pass in” passes this one in")
    type_in(page, "Variables to pass in", "REGION")
    click(page, "Go on with these")
    sees(page, "in the north")
