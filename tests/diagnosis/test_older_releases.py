"""A project's output under an older release of a library judges its migration."""

import shutil

import pytest
from support import REPOSITORY, contents, write
from support.scripted import edit, repair


def case(name):
    return shutil.copytree(REPOSITORY / "bench/cases" / name / "project", "p")


@pytest.mark.parametrize(
    ("name", "wrong", "warning"),
    [
        ("sklearn-mse-squared", edit(", squared=False", ""), "root_mean_squared_error"),
        ("pandas-month-alias", edit('"M"', '"MS"'), "please use 'ME' instead"),
    ],
)
@pytest.mark.slow
def test_a_migration_that_changes_the_output_is_rejected_for_a_pin(sage, endpoint, name, wrong, warning):
    endpoint.script(feedback=repair(wrong))
    ran = sage("fix", case(name), "--without", "rules", "-o", "out", "--json")
    assert warning in endpoint.seen[0].prompt
    assert "it changes the results" in endpoint.asked("feedback")[1].prompt
    assert (ran.code, contents("out")["main.py"]) == (0, contents("p")["main.py"])
    assert "This is a pin" in ran.json["warnings"][0]


@pytest.mark.slow
def test_a_models_right_migration_is_confirmed_by_the_older_release(sage, endpoint):
    endpoint.script(feedback=repair(edit("reset_index(drop=True)", 'reset_index(level="track")')))
    ran = sage("fix", case("pandas-groupby-apply-key"))
    assert (ran.code, "- it gives the same output as under pandas 2." in ran.out) == (0, True)


@pytest.mark.slow
def test_output_that_varies_does_not_spoil_the_reference(sage):
    write("p", {"main.py": "import numpy, os\nprint(numpy.trapz([1, 3]), 'in', os.urandom(8).hex().join('xx'))"})
    assert "numpy.trapezoid([1, 3])" in sage("fix", "p", "--no-model").out


def test_a_type_error_in_code_that_uses_no_library_is_not_run_under_older_releases(sage):
    files = {"main.py": "import json\nfrom total import total\ntotal(3)\n", "total.py": "total = lambda n: '' + n\n"}
    ran = sage("fix", write("p", files), "--no-model")
    assert (ran.code, "TypeError" in ran.out, "Trying" in ran.err) == (1, True, False)
