"""What goes into the app's forms, and what comes out of a result."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest
from support import write
from support.browser import click
from support.pages import html_of, opened

from sagecode.config import Config
from sagecode.llm.local import catalogue
from sagecode.runs.choices import Choices
from sagecode.runs.project_options import with_project_options
from sagecode.state.errors import InputError
from sagecode.state.run import Result, RunState
from sagecode.ui import submissions
from sagecode.ui.fields import Form

WRITES_TO_OUT = "open('out/total.txt', 'w').write('42')\nprint('done')\n"


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def previewed(path, text):
    def page(path, body):
        from sagecode.ui.previews import show_file

        show_file(path, body)

    return AppTest.from_function(page, args=[path, text.encode()], default_timeout=120).run()


def table_of(columns, rows=1, cell="x"):
    lines = [[f"c{number}" for number in range(1, columns + 1)], *[[cell] * columns] * rows]
    return html_of(previewed("table.csv", "".join(",".join(line) + "\n" for line in lines)))


def test_a_wide_table_is_whole_or_says_what_is_left_out():
    assert "<th>c33</th>" in table_of(33)
    assert "The first" not in table_of(33)
    assert "The first 200 of 250 columns." in table_of(250)
    assert "The first 100 rows." in table_of(2, rows=101)
    assert table_of(2, rows=60, cell="x" * 20_000).count("<tr>") == 61


def test_a_long_text_ends_with_its_own_last_line():
    assert previewed("log.txt", "line\n" * 300_000 + "the end").code[0].value.endswith("the end")


@pytest.mark.slow
def test_an_empty_folder_is_in_the_download_and_the_export_and_an_example_spares_a_typed_goal(page, sage):
    ignored = {f"a{number}.log": "" for number in range(201)}
    folder = write("totals", {"main.py": WRITES_TO_OUT, ".gitignore": "*.log\n", **ignored})
    (folder / "out").mkdir()
    ran = sage("fix", folder, "--no-model", "--json")
    assert ran.code == 0
    sage("export", ran.id, "--output", "exported")
    assert Path("exported/out").is_dir()
    page.goto(f"/run?run={ran.id}")
    with page.expect_download() as download:
        click(page, "Download the project")
    zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())).extractall("unpacked")
    assert Path("unpacked/out").is_dir()

    page.goto("/")
    goal, example = page.get_by_role("textbox", name="Goal"), page.get_by_role("radio", name="Maze solver")
    goal.fill("My own words.")
    example.click(force=True)  # straight from typing, before the server has the text
    expect(example).to_be_disabled()
    expect(goal).to_have_value("My own words.")


def test_an_example_replaces_another_but_not_a_typed_goal():
    app = opened("start")
    app.button_group(key="example").set_value("Word counts").run()
    app.button_group(key="example").set_value("Maze solver").run()
    assert "maze" in app.text_area(key="goal").value
    app.text_area(key="goal").set_value("My own words.")
    app.button_group(key="example").set_value("Word counts").run()
    assert app.text_area(key="goal").value == "My own words."


@pytest.mark.parametrize(
    ("pasted", "name"),
    [
        ('"{}/my report" ', "my report"),
        ("'{}/my report'", "my report"),
        (r"{}/my\ report", "my report"),
        (r"'{}/Ann'\''s'", "Ann's"),
        ("{}/Ann's and Bo's", "Ann's and Bo's"),
        ("'quoted'", "'quoted'"),
    ],
)
def test_a_pasted_path_may_be_quoted_as_a_shell_would(pasted, name):
    folder = write(name, {"main.py": ""}).absolute()
    assert submissions.on_folder("fix", pasted.format(folder.parent), Choices()).request.source == folder


def test_other_pasted_names_are_unquoted_too_and_empty_quotes_name_no_folder():
    assert Form("f").choices(expect_files="\"my sums.csv\"\nAnn's and Bo's.txt").options["expect_files"] == [
        "my sums.csv",
        "Ann's and Bo's.txt",
    ]
    assert submissions.on_folder("fix", "~nobody-here/x", Choices()).request.source.name == "x"
    with pytest.raises(InputError, match="Give the path"):
        submissions.on_folder("fix", '""', Choices())


def test_the_next_change_after_a_run_with_no_model_asks_before_a_download(sage, jobs, monkeypatch, tmp_path):
    run = sage("fix", write("sums", {"main.py": "print(42)"}), "--no-model", "--json").id
    monkeypatch.setenv("SAGE_CACHE", str(tmp_path))
    app = opened("run", run=run)
    next(field for field in app.text_area if field.label == "Next change").set_value("Print more.")
    assert " GB; if the hub refuses it, SmolLM3-3B, 6.2 GB)" in html_of(press(app, "Make the change"))
    assert jobs == []
    press(app, "Download it and go on")
    assert [job.request.goal for job in jobs] == ["Print more."]


def test_a_start_and_a_resume_ask_only_while_the_model_is_missing(store, jobs, monkeypatch, tmp_path):
    def build():
        app = opened("start")
        app.text_area(key="goal").set_value("Count.")
        return press(app, "Build it")

    model = catalogue.FALLBACK
    monkeypatch.setenv("SAGE_CACHE", str(tmp_path))
    monkeypatch.setenv("SAGE_MODEL", model.repo)
    run = store.new_run()
    run.create(RunState(goal="Count."), Config.load().settings(), Result(run_id=run.id, status="running"))
    for app in (build(), press(opened("run", run=run.id), "Resume")):
        assert f"{model.title} (6.2 GB)" in html_of(app)
    assert jobs == []

    file = write(tmp_path / "models", {model.filename: "GGUF"}) / model.filename
    file.with_suffix(".json").write_text(json.dumps({"size": 4, "modified": file.stat().st_mtime_ns}))
    build()
    assert len(jobs) == 1


def test_fields_that_are_left_alone_give_way_to_the_projects_own_options(jobs, endpoint):
    table = '[tool.sage]\nexpect-output = "42"\ntimeout = 300\nmax-iterations = 9\nrequire = "tested"\n'
    folder = write("sums", {"main.py": "print(42)", "pyproject.toml": table})
    app = opened("start")
    next(field for field in app.text_input if field.label.startswith("Folder")).set_value(str(folder.absolute()))
    app.number_input("fix-max_iterations").set_value(2)
    press(app, "Fix it")
    [request] = [job.request for job in jobs]
    options, settings, _ = with_project_options(request.source, "", request.options, request.settings)
    assert (options.expect_output, options.require, settings.timeout) == (["42"], "tested", 300)
    assert options.max_iterations == 2
