"""Ways in which a project could be called verified, or be harmed, when it should not."""

from pathlib import Path

import pytest
from support import contents, write
from support.scripted import code, edit, plan, repair

BROKEN = "prices = {'tea': 3}\nprint(prices['coffee'] * 2)\n"
SHOP = {
    "shop.py": "def total(prices):\n    return sum(prices) + 1\n",
    "test_shop.py": "import unittest, shop\n\nclass T(unittest.TestCase):\n    def test_total(self):\n"
    "        self.assertEqual(shop.total([3]), 3)\n\nif __name__ == '__main__':\n    unittest.main()\n",
    "check.sh": "python test_shop.py\n",
}


@pytest.mark.parametrize("command", ["pytest -q | tail -3", "python -m unittest; echo done", "sh check.sh || true"])
def test_a_failing_test_fails_whatever_the_exit_code(sage, command):
    ran = sage("check", write("p", SHOP), "--command", command)
    assert (ran.code, "exits 0, but a test fails: test_total" in ran.out) == (1, True)


@pytest.mark.slow
def test_tests_that_a_script_starts_cannot_be_edited_either(sage, endpoint):
    endpoint.script(feedback=[repair(edit("), 3)", "), 4)", "test_shop.py")), repair(edit(" + 1", "", "shop.py"))])
    assert sage("fix", write("p", SHOP), "--command", "sh check.sh", "--apply").code == 0
    assert contents("p")["test_shop.py"].decode() == SHOP["test_shop.py"]


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"main.py": "import sys\nprint(sys.argv[1])"}, '"python main.py ARGUMENTS"'),
        ({"main.py": "import argparse\np = argparse.ArgumentParser()\np.add_argument('x')\np.parse_args()"}, "ARGUM"),
        ({"main.py": "import my_site", "my_site.py": "", ".gitignore": "my_site.py"}, "--input my_site.py"),
    ],
)
def test_a_program_that_lacks_only_what_its_user_gives_it_is_not_repaired(sage, endpoint, files, advice):
    ran = sage("fix", write("p", files), "--kind", "script", "--json")
    assert (ran.code, advice in ran.json["unmet"][0], endpoint.seen) == (1, True, [])


@pytest.mark.parametrize("harm", [edit("n/a\n", "", "sales.csv"), edit("", "", "sales.csv", "delete")])
def test_a_repair_may_not_remove_the_data_that_it_trips_over(sage, endpoint, harm):
    main = "import glob\nprint(sum(int(line) for name in glob.glob('*.csv') for line in open(name)))\n"
    before = contents(write("p", {"main.py": main, "sales.csv": "1\nn/a\n2\n"}))
    endpoint.script(feedback=repair(harm))
    ran = sage("fix", "p", "--apply", "--max-iterations", "2")
    assert (ran.code, contents("p"), "the user's data" in ran.err) == (1, before, True)


@pytest.mark.slow
def test_an_edit_never_changes_the_encoding_of_untouched_lines(sage, endpoint):
    original = f"# coding: latin-1\nprint('café')\n{BROKEN}".encode("latin-1")
    endpoint.script(feedback=[repair(edit("'coffee'] * 2", f"'tea'], '{sign}'")) for sign in ("€", r"\u20ac")])
    assert sage("fix", write("p", {"main.py": original}), "--apply").code == 0
    assert contents("p")["main.py"] == original.replace(b"'coffee'] * 2", rb"'tea'], '\u20ac'")


@pytest.mark.slow
def test_a_file_with_two_names_is_repaired_once_and_stays_linked(sage):
    write("p", {"main.py": "from collections import Mapping\nprint(Mapping)\n"})
    Path("p/start.py").symlink_to("main.py")
    assert sage("fix", "p", "--no-model", "--apply").code == 0
    assert (Path("p/start.py").is_symlink(), b"collections.abc" in contents("p")["main.py"]) == (True, True)


@pytest.mark.slow
def test_a_misspelt_field_in_the_record_is_not_passed_over(sage):
    ran = sage("check", write("p", {"main.py": "print(1)", ".sage.json": '{"expect_outputs": ["2"]}'}))
    assert (ran.code, "expect_outputs" in ran.err) == (2, True)


@pytest.mark.slow
def test_a_change_in_code_that_never_ran_is_said_to_be_unchecked(sage, endpoint):
    endpoint.script(planner=plan("tax.py"), coder=code({"tax.py": "def tax(price):\n    return price * 0.2"}))
    ran = sage("change", write("p", {"main.py": "print(3)"}), "add a tax function", "--json")
    assert "Nothing executed these changed lines, so they are unchecked: tax.py:1, 2" in " ".join(ran.json["gaps"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "flags", "code_and_gap"),
    [
        ("tax = 1\nprint('Net', 3)", ["--expect-output=Net"], (1, False)),
        ("print('Net', 3, 'Vat', 1)", ["--expect-output=Net"], (0, True)),
        ("print('Net', 3, 'Tax', 1)", ["--expect-output=Tax 1"], (0, False)),
        ("open('tax.txt', 'w').write('1')", ["--expect-file=tax.txt"], (0, False)),
    ],
)
def test_a_change_that_only_old_checks_confirm_is_said_to_be_unchecked(sage, endpoint, program, flags, code_and_gap):
    endpoint.script(planner=plan(artifacts=["main.py"]), coder=code(program))
    ran = sage(
        "change", write("p", {"main.py": "print('Net', 3)"}), "add the tax", "--without", "tests", *flags, "--json"
    )
    assert (ran.code, "No check tells the changed project" in " ".join(ran.json["gaps"])) == code_and_gap


@pytest.mark.slow
def test_an_output_folder_that_the_original_filled_too_confirms_no_change(sage, endpoint):
    program = "import os\nos.mkdir('out')\nopen('out/a.txt', 'w').write('1')\n"
    endpoint.script(planner=plan(), coder=code(program + "tax = 1"))
    ran = sage("change", write("p", {"main.py": program}), "add the tax", "--expect-file=out", "--json")
    assert (ran.code, ran.json["stop_reason"]) == (1, "in_doubt")


def test_an_empty_folder_is_part_of_the_project(sage):
    write("p", {"main.py": "open('out/a.txt', 'w').write('x')", ".gitignore": "out/"}).joinpath("out").mkdir()
    ran = sage("fix", "p", "--no-model", "-o", "copy", "--json")
    assert (ran.json["stop_reason"], Path("copy/out").is_dir()) == ("already_works", True)
    assert sage("export", ran.id, "-o", "exported").code == sage("check", "exported").code == 0


@pytest.mark.slow
def test_what_a_plain_shell_would_lack_is_said(sage):
    write("p", {"shop.py": "import six", "tests/test_shop.py": "import shop\ndef test_it(): pass"})
    result = sage("check", "p", "--command", "pytest -q", "--json").json
    [installed], [path] = result["gaps"], result["warnings"]
    assert ("It uses six" in installed, "python -m pytest" in path) == (True, True)


SHOP_IN_SRC = {"main.py": "import shop\nprint(shop.PRICE)", "src/shop/__init__.py": "PRICE = 3"}
RUFF = {"pyproject.toml": "[tool.ruff]\nline-length = 100"}


@pytest.mark.parametrize(
    "files",
    [
        SHOP_IN_SRC | RUFF,
        SHOP_IN_SRC | {"setup.cfg": "[flake8]\nmax-line-length = 100"},
        RUFF | {"src/main.py": "import shop", "shop.py": ""},
    ],
)
def test_the_settings_of_a_tool_put_nothing_on_the_path(sage, files):
    ran = sage("fix", write("p", files), "--no-model", "--json")
    assert (ran.code, "No module named 'shop'" in ran.json["unmet"][0]) == (1, True)


def test_the_settings_of_a_tool_do_not_make_a_library_of_a_script(sage):
    job = "def total():\n    return 3\n\nif __name__ == '__main__':\n    1 / 0"
    write("p", RUFF | {"job.py": job, "test_job.py": "import job\ndef test_it():\n    assert job.total() == 3"})
    ran = sage("check", "p", "--json")
    assert (ran.code, "ZeroDivisionError" in ran.json["unmet"][0]) == (1, True)


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        (SHOP_IN_SRC | {"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'"}, "pip install -e ."),
        (RUFF | {"src/shop/__init__.py": "", "src/shop/__main__.py": "from . import *\nprint(3)"}, "PYTHONPATH=src"),
    ],
)
def test_a_program_that_needs_src_on_its_path_is_told_how_to_get_it(sage, files, advice):
    ran = sage("check", write("p", files), "--json")
    assert (ran.code, advice in " ".join(ran.json["warnings"])) == (0, True)
