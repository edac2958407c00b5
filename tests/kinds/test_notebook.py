import json
from pathlib import Path

import pytest
from support.acceptance import roles, suite
from support.scripted import code, edit, plan, repair

from sagecode.workspace.cells import Cell, cells_in, view_of
from sagecode.workspace.notebooks import as_view, notebook_from, notebook_view

GOAL = "A notebook that adds up the sales 3 and 4 as total, and shows it"
PLAN = plan("sales.ipynb", entry_point="sales.ipynb", artifacts=["sales.ipynb"]) | {"kind": "notebook"}
RIGHT = """\
# %% [markdown]
# # Sales

# %%
%pip install tabulate
sales = {"north": 3, "south": 4}

# %%
total = sales["north"] + sales["south"]
total
"""
TEST = """\
def test_total(notebook):
    ran = notebook("total")
    assert ran.values == [7]
    assert "7" in ran.stdout
"""


def saved(*sources, indent=2):
    cells = [{"source": ["# Café <b>\n"], "cell_type": "markdown", "id": "title", "metadata": {}}]
    for number, source in enumerate(sources):
        outputs = [{"output_type": "stream", "name": "stdout", "text": ["old\n"]}]
        cell = {"source": source.splitlines(keepends=True), "cell_type": "code", "id": f"cell-{number}"}
        cells.append(cell | {"metadata": {"scrolled": True}, "outputs": outputs, "execution_count": 9})
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells}
    return json.dumps(notebook, indent=indent).encode()


def folder_with(**files):
    Path("project").mkdir()
    for name, body in files.items():
        Path("project", name.replace("_", ".")).write_bytes(body)
    return Path("project")


@pytest.mark.parametrize(
    "source",
    [
        "%matplotlib inline\n# %load_ext autoreload\nx = 1",
        "if True:\n    !echo it's\nnames = !ls",
        "%%bash\nfor f in *; do\n  echo $f\n\ndone",
        "\n%%time\nx = (7\n% 2)",
        "# %%\n#> printed\nlen?",
        "!pip install a \\\n    b",
        "",
    ],
)
def test_a_view_parses_and_gives_its_cells_back(source):
    cells = [Cell("markdown", "# Title\n\n%% odd"), Cell("code", source), Cell("raw", "text")]
    compile(view_of(cells), "view", "exec")
    assert cells_in(view_of(cells)) == cells


@pytest.mark.parametrize("indent", [None, 1, "\t"])
def test_an_edit_changes_nothing_but_its_line(indent):
    original = saved("a = 1 < 2\nb = 2\n", "print(b)", indent=indent).replace(b"\n", b"\r\n")
    view = notebook_view(original).replace("b = 2", "b = 3")
    assert notebook_from(view, original) == original.replace(b"b = 2", b"b = 3")


def test_an_edit_keeps_the_values_of_a_file_that_another_tool_spelled():
    original = saved("b = 1 < 2").replace(b"<", b"\\u003c").replace(b"old", "é \\ud800".encode())
    edited = notebook_from(notebook_view(original).replace("b =", "c ="), original)
    assert json.loads(edited) == json.loads(original.replace(b"b =", b"c ="))


def test_an_edited_cell_keeps_its_id_when_a_cell_is_added_before_it():
    original = saved("print(a, b, 1)")
    view = notebook_view(original).replace("print(a, b, 1)", "a = b = 0\n\n# %%\nprint(a, b, 2)")
    cells = json.loads(notebook_from(view, original))["cells"]
    assert cells[1]["source"] == ["a = b = 0"]
    assert cells[2]["id"] == "cell-0"


def test_a_model_may_write_json():
    assert as_view(saved("x = 1").decode()) == "# %% [markdown]\n# # Café <b>\n\n# %%\nx = 1\n"


def test_code_under_a_text_cell_is_not_taken_for_text():
    assert cells_in("# %% [markdown]\n# Title\nx = 1\n") == [Cell("markdown", "Title"), Cell("code", "x = 1")]


def test_a_notebook_beside_a_script_is_not_run(sage):
    project = folder_with(report_py=b"print(1)\n", scratch_ipynb=saved("1 / 0"))
    assert sage("check", project).code == 0


@pytest.mark.slow
def test_a_right_notebook_is_tested_and_its_delivery_passes_a_check(sage, endpoint):
    endpoint.script(planner=PLAN, coder=code({"sales.ipynb": RIGHT}), tester=suite(TEST))
    ran = sage("run", GOAL, "-o", "out", "--json")
    assert ran.code == 0, ran.out
    assert ran.json["assurance"] == "tested"
    assert "feedback" not in roles(endpoint)
    assert "jupyter execute --inplace sales.ipynb" in Path("out/README.md").read_text()
    assert "nbclient==" in Path("out/requirements.txt").read_text()
    assert sage("check", "out").code == 0


@pytest.mark.slow
def test_a_failing_cell_is_named_and_repaired(sage, endpoint):
    slipped = RIGHT.replace('sales["south"]', 'sales["west"]')
    mend = repair(edit('"west"', '"south"', "sales.ipynb"))
    endpoint.script(planner=PLAN, coder=code({"sales.ipynb": slipped}), feedback=mend)
    ran = sage("run", GOAL, "-o", "out", "--json")
    assert ran.code == 0, ran.out
    prompt = endpoint.asked("feedback")[0].prompt
    assert "cell 3 of sales.ipynb" in prompt
    assert "dict {'north': 3, 'south': 4}" in prompt
    assert "west" not in Path("out/sales.ipynb").read_text()


@pytest.mark.slow
def test_rules_migrate_a_folder_that_holds_only_a_notebook(sage):
    original = saved(
        "!pip install six\nx = 1", "%%time\nfrom collections import Mapping\nprint(isinstance({}, Mapping))"
    )
    project = folder_with(old_ipynb=original)
    ran = sage("fix", project, "--no-model", "--apply", "--expect-output", "True")
    assert ran.code == 0, ran.out + ran.err
    assert [path.name for path in project.iterdir()] == ["old.ipynb"]
    assert (project / "old.ipynb").read_bytes() == original.replace(b"collections", b"collections.abc")


@pytest.mark.slow
def test_every_notebook_runs_and_a_helper_is_not_taken_for_the_program(sage):
    project = folder_with(
        helper_py=b"print('loaded')\n", a_ipynb=saved("import helper"), b_ipynb=saved("x = 0", "%%capture\n1 / x")
    )
    ran = sage("check", project)
    assert ran.code == 1
    assert "cell 3 of b.ipynb" in ran.out
    assert "b.ipynb:9: 1 / x" in ran.out
