"""What a field shows is in the run that starts, or nothing starts."""

import pytest
from playwright.sync_api import expect
from support import write
from support.browser import click, run_id, sees, stands, type_in
from support.pages import opened
from support.scripted import code, plan

from sagecode.config import Config
from sagecode.runs.project_options import with_project_options
from sagecode.runs.resuming import new_settings

MODELS = ("--tester-model", "for-tests", "--strong-model", "larger")


def field(fields, label):
    return next(field for field in fields if field.label == label)


def press(app, label):
    return field(app.button, label).click().run()


def refused(app):
    return any("notice bad" in element.proto.body for element in app.get("html"))


@pytest.fixture
def generated(endpoint, sage):
    """Gives the id of a new project's run."""

    def run(*flags, program="print('old')"):
        endpoint.script(planner=plan(), coder=code(program))
        return sage("run", "Greet.", "--without", "tests", "--json", *flags).id

    return run


@pytest.mark.slow
def test_a_reopened_fork_dialog_keeps_its_edits_and_the_fork_has_them(generated, page, store):
    run = store.find(generated())
    step = next(step.state.step for step in run.steps() if step.state.node == "validator")
    page.goto(f"/run?run={run.id}&step={step}")
    dialog, text = page.get_by_role("dialog"), page.get_by_role("textbox", name="Its new text")

    def close():
        dialog.get_by_role("button", name="Close", exact=True).click()
        expect(dialog).to_have_count(0)

    click(page, "Fork from here")
    type_in(page, "Hint for the model", "Be brief.")
    dialog.get_by_role("combobox").click()
    page.get_by_role("option", name="main.py").click()
    type_in(page, "Its new text", "print('first')\n")
    sees(page, "Edited")
    close()
    click(page, "Fork from here")
    expect(text).to_have_value("print('first')\n")
    sees(page, "Edited")

    text.fill("print('second')\n")
    page.keyboard.press("Escape")  # straight from typing, before the server has the text
    expect(dialog).to_have_count(0)
    click(page, "Fork from here")
    sees(page, "Edited")
    shown = text.input_value()
    expect(page.get_by_role("textbox", name="Hint for the model")).to_have_value("Be brief.")
    click(page, "Start the fork")
    sees(page, f"Fork of {run.id}")
    stands(page, "Runs, results unchecked")
    fork = store.find(run_id(page)).state()
    assert (f"print('{fork.delivered.execution.stdout.strip()}')\n", fork.hints) == (shown, ["Be brief."])


@pytest.mark.slow
def test_a_number_out_of_range_starts_nothing(endpoint, page, store):
    type_in(page, "Goal", "Greet.")
    page.get_by_text("Expectations, model and budget").first.click()
    page.get_by_role("spinbutton", name="Iterations").first.fill("5000")
    click(page, "Build it")
    expect(page.locator(".notice.bad")).to_contain_text("Iterations")
    assert store.listings() == []


@pytest.mark.slow
def test_a_change_that_is_reworded_after_the_download_warning_starts_as_reworded(sage, request, monkeypatch, tmp_path):
    run = sage("fix", write("sums", {"main.py": "print(42)"}), "--no-model", "--json").id
    monkeypatch.setenv("SAGE_CACHE", str(tmp_path))
    page = request.getfixturevalue("page")
    page.goto(f"/run?run={run}")
    type_in(page, "Next change", "Print more.")
    click(page, "Make the change")
    expect(page.get_by_role("button", name="Download it and go on")).to_be_visible()
    # That button starts what the server has, and a form would hold the text back until its own button.
    assert page.get_by_test_id("stForm").count() == 0


def settings_after(job, store):
    return new_settings(job.choices, store.find(job.run_id).settings(), Config.load())


@pytest.mark.slow
def test_the_models_that_a_resume_shows_are_the_ones_that_it_gets(generated, jobs, store):
    run = generated(*MODELS, "--max-iterations", 1, program="print(1 / 0)")

    def resumed(**typed):
        app = opened("run", run=run)
        for label, text in typed.items():
            field(app.text_input, label).set_value(text)
        return press(app, "Go on with these")

    resumed(Model="another")
    assert settings_after(jobs.pop(), store).role_models == {"tester": "for-tests"}
    resumed(**{"Model for tests": "", "Stronger model": ""})
    settings = settings_after(jobs.pop(), store)
    assert (settings.role_models.get("tester", "scripted"), settings.strong_endpoint) == ("scripted", None)
    assert refused(resumed(**{"Endpoint": "", "Model for tests": "other"}))
    assert jobs == []


@pytest.mark.slow
def test_every_button_of_a_result_takes_the_options_that_it_shows(generated, jobs):
    run = generated("--max-iterations", 1, program="print(1 / 0)")
    for button in ("Go on with a larger budget", "Make the change"):
        app = opened("run", run=run)
        field(app.text_area, "Hint for the model").set_value("Divide by two.")
        field(app.text_area, "Next change").set_value("Print more.")
        field(app.number_input, "Seconds for one execution").set_value(7)
        press(app, button)
    resume, change = jobs[0].choices, jobs[1].request
    assert (resume.hint, resume.settings, resume.options["max_iterations"]) == ("Divide by two.", {"timeout": 7}, 6)
    assert (change.hints, change.settings.timeout) == (["Divide by two."], 7)
    assert "require" not in change.options.model_fields_set


@pytest.mark.slow
@pytest.mark.parametrize(
    ("label", "text"), [("Requirements", "./vendor/rates"), ("Files, as path: purpose", "main.py\n.env: settings")]
)
def test_what_a_reviewed_plan_would_lose_is_refused(generated, jobs, label, text):
    app = opened("run", run=generated("--review"))
    field(app.text_area, label).set_value(text)
    assert (refused(press(app, "Approve the plan")), jobs) == (True, [])


@pytest.mark.slow
def test_a_version_that_is_typed_in_review_is_the_one_installed(generated, page, store):
    run = store.find(generated("--review", program="import six\nprint(six.__version__)"))
    page.goto(f"/run?run={run.id}")
    page.get_by_role("textbox", name="Requirements").fill("six==1.15.0")
    click(page, "Approve the plan")  # straight from typing
    stands(page, "Runs, results unchecked")
    assert run.state().delivered.execution.stdout == "1.15.0\n"


def test_a_usual_value_that_is_typed_beats_the_projects_own(jobs, endpoint):
    table = '[tool.sage]\ntimeout = 300\nmax-iterations = 9\nrequire = "tested"\n'
    folder = write("sums", {"main.py": "print(42)", "pyproject.toml": table})
    app = opened("start")
    field(app.text_input, "Folder or script").set_value(str(folder.absolute()))
    app.number_input("fix-max_iterations").set_value(5)
    app.number_input("fix-timeout").set_value(60)
    app.selectbox("fix-require").set_value("ran")
    press(app, "Fix it")
    request = jobs[0].request
    options, settings, _ = with_project_options(request.source, "", request.options, request.settings)
    assert (options.max_iterations, options.require, settings.timeout) == (5, "ran", 60)
