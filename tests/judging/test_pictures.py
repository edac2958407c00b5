"""What a program draws is looked at."""

from pathlib import Path

import pytest
from support.acceptance import PROGRAM_IS_WRONG, gaps, suite
from support.scripted import LOOKS_RIGHT, Raw, code, edit, plan, repair

pytestmark = pytest.mark.slow

CHART = (
    "import matplotlib.pyplot as plt\nplt.bar(['May', 'June'], [3, 5])\nplt.title('Sales')\nplt.savefig('sales.png')"
)
TEST = "def test_it(run, workdir):\n    run()\n    assert (workdir / 'sales.png').stat().st_size\n"


def draw(sage, endpoint, draft=CHART, iterations=1, **answers):
    endpoint.script(planner=plan(artifacts=["sales.png"]), coder=code(draft), tester=suite(TEST), **answers)
    return sage("run", "Draw sales by month in sales.png", "-o", "out", "--json", "--max-iterations", iterations)


def test_the_judge_sees_the_chart_beside_its_clause(sage, endpoint):
    ran = draw(sage, endpoint)
    assert (ran.code, ran.json["assurance"]) == (0, "tested"), ran.err
    (request,) = endpoint.asked("judge")
    assert (len(request.images), "sales by month" in request.prompt) == (1, True)


@pytest.mark.parametrize("slip", [("['May', 'June'], [3, 5]", "[], []"), ("plt.savefig", "plt.close()\nplt.savefig")])
def test_an_empty_chart_fails_though_nobody_looks(sage, endpoint, slip):
    ran = draw(sage, endpoint, CHART.replace(*slip), judge=PROGRAM_IS_WRONG)
    assert (ran.code, "sales.png" in ran.json["unmet"][0]) == (1, True)
    assert not any(request.images for request in endpoint.seen)


def test_a_chart_that_the_judge_disputes_is_repaired(sage, endpoint):
    untitled = {"wrong": "program", "reason": "The title is misspelt."}
    mend = repair(edit("Sails", "Sales"))
    ran = draw(sage, endpoint, CHART.replace("Sales", "Sails"), 2, looker=[untitled, LOOKS_RIGHT], feedback=mend)
    assert (ran.code, ran.json["iterations"], "Sales" in Path("out/main.py").read_text()) == (0, 2, True)
    assert untitled["reason"] in endpoint.asked("feedback")[0].prompt


@pytest.mark.parametrize(
    "answer", [Raw(400, {"error": {"message": "No images."}}), LOOKS_RIGHT | {"sees_images": False}]
)
def test_a_model_that_takes_no_images_leaves_a_gap(sage, endpoint, answer):
    ran = draw(sage, endpoint, looker=answer)
    assert (ran.code, ran.json["assurance"], "sales by month" in gaps(ran)) == (0, "partial", True)


def test_a_notebook_is_delivered_with_its_outputs(sage, endpoint):
    def notebook(total):
        test = f"def test_{total}(notebook):\n    assert notebook('total').values[0] % {total} == 0\n"
        endpoint.script(
            planner=plan("a.ipynb", entry_point="a.ipynb") | {"kind": "notebook"},
            coder=code({"a.ipynb": f"# %%\ntotal = {total}\nprint(total * 1111)"}),
            tester=suite(test, path=f"tests/test_{total}.py"),
        )

    notebook(2)
    assert sage("run", "Print a total", "-o", "out").code == 0
    assert "2222" in Path("out/a.ipynb").read_text()
    notebook(4)
    changed = sage("change", "out", "Double the total", "--apply", "--json")
    assert (changed.code, "+total = 4" in changed.json["diff"]) == (0, True), changed.err
    assert "4444" in Path("out/a.ipynb").read_text()
