"""The app's pages for a project that was used as its kind is used, and the choice of a kind."""

import base64
import io
import json

import pytest
from PIL import Image
from streamlit.testing.v1 import AppTest
from support import write
from support.pages import html_of, opened
from support.uses import REMEDY, Impossible, Leaving, builder

from sagecode.config import Config
from sagecode.runs.choices import Choices
from sagecode.store.store import open_store
from sagecode.ui import submissions


@pytest.fixture
def build(sage, endpoint, monkeypatch):
    return builder(sage, endpoint, monkeypatch)


def png():
    Image.new("RGB", (30, 20), "red").save(image := io.BytesIO(), "PNG")
    return image.getvalue()


def notebook(*outputs, copies=1):
    prose = {"cell_type": "markdown", "source": ["# Sales\n", "![](picture.png)"]}
    cell = {"cell_type": "code", "source": "total()", "outputs": outputs}
    return json.dumps({"cells": [prose, *[cell] * copies]}).encode()


def shown(body):
    def page(body):
        from sagecode.ui.project_in_use import show_notebook

        show_notebook(body)

    return AppTest.from_function(page, args=[body], default_timeout=120).run()


def images_in(app):
    return len(app.get("image")) + len(app.get("imgs"))


def test_the_result_and_the_validators_step_show_all_that_the_use_holds(build):
    cells = notebook({"text": ["12\n", "13"]})
    kind = Leaving(["answers GET /<i>"], transcript="200 <script>", screenshot=png(), notebook=cells)
    run = build(kind).id
    for app in (opened("run", run=run), opened("run", run=run, step=4)):
        assert "<pre>200 &lt;script&gt;</pre>" in html_of(app)
        assert "answers GET /&lt;i&gt;" in html_of(app)
        assert "<pre>12\n13</pre>" in html_of(app)
        assert "exits 0" not in html_of(app)
        assert images_in(app) == 1
    assert "serve main.py" in html_of(opened("run", run=run))


def test_a_failed_check_has_its_reason_and_damaged_files_get_notes(build):
    run = build(Leaving(["listens"], ["answers GET /"], screenshot=png()[:40], notebook=b"{")).id
    page = html_of(opened("run", run=run, step=4))
    assert '<li class="good">listens</li><li class="bad">answers GET / (it answered 500)</li>' in page
    assert "This image is damaged" in page
    assert "This notebook is damaged" in page


def test_a_notebook_shows_text_images_and_errors_and_renders_no_markup():
    table = {"data": {"text/html": "<table>rich</table>", "text/plain": ["<b>plain</b>"]}}
    chart = {"data": {"image/png": base64.encodebytes(png()).decode(), "text/plain": "<Figure>"}}
    app = shown(notebook(table, chart, {"data": {"text/markdown": "*rich*"}}, {"ename": "KeyError", "evalue": "'x'"}))
    assert [block.value for block in app.code] == ["# Sales\n![](picture.png)", "total()"]
    assert "<pre>&lt;b&gt;plain&lt;/b&gt;</pre>" in html_of(app)
    assert "KeyError: " in html_of(app)
    assert "no plain text is left out" in html_of(app)
    assert "rich" not in html_of(app)
    assert not app.markdown
    assert images_in(app) == 1


@pytest.mark.parametrize(
    "body", [b"", b"\xff", b"[]", b'{"cells": [7]}', b"[" * 5000, notebook({"text": 7})], ids=range(6)
)
def test_a_damaged_notebook_gets_a_note(body):
    assert "This notebook is damaged" in html_of(shown(body))


@pytest.mark.parametrize("image", ["A", "é", "AAAA"])
def test_a_damaged_image_in_a_notebook_spares_the_other_outputs(image):
    page = html_of(shown(notebook({"data": {"image/png": image}}, {"text": "after"})))
    assert "This image is damaged" in page
    assert "<pre>after</pre>" in page


def test_a_long_notebook_says_how_much_is_left_out():
    assert "There are 301 cells in all." in html_of(shown(notebook(copies=300)))
    assert "This cell has 21 outputs in all." in html_of(shown(notebook(*[{"text": "x"}] * 21)))


def test_a_run_that_stops_after_the_plan_shows_its_remedy(build):
    run = build(Impossible()).id
    assert REMEDY in html_of(opened("run", run=run))
    assert REMEDY in html_of(opened("run", run=run, step=1))


def test_the_next_change_keeps_a_planned_kind(build):
    run = build(Leaving(["listens"])).id
    with open_store(Config.load()) as store:
        assert submissions.next_change(store.find(run), "Add a route.", Choices()).request.options.kind == "service"


@pytest.mark.parametrize(("form", "button"), [("build", "Build it"), ("fix", "Fix it")])
@pytest.mark.parametrize("kind", [None, "dashboard"])
def test_the_start_page_hands_on_the_kind(endpoint, jobs, form, button, kind):
    app = opened("start")
    app.text_area(key="goal").set_value("Chart sales.")
    next(field for field in app.text_input if field.label == "Folder or script").set_value(str(write("p", {})))
    app.selectbox(key=f"{form}-kind").set_value(kind)
    next(one for one in app.button if one.label == button).click().run()
    assert jobs[0].request.options.kind == kind


def test_the_review_edits_the_plans_kind(build, jobs):
    app = opened("run", run=build(Leaving(["listens"]), "--review").id)
    [field] = [one for one in app.selectbox if one.label == "Kind"]
    assert field.value == "service"
    field.set_value("cli")
    next(one for one in app.button if one.label == "Approve the plan").click().run()
    assert jobs[0].decision.plan.kind == "cli"
