"""`sage fix` on people's own projects."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import REPOSITORY, contents, missing, write
from support.scripted import edit, repair

from sagecode.workspace import folders

BROKEN = "prices = {'tea': 3}\nprint(prices['coffee'] * 2)\n"
FIX = repair(edit("coffee", "tea"))
LIBRARY = {
    "shop.py": "def total(prices):\n    return sum(prices) + 1\n\ndef count(prices):\n    return len(prices)\n",
    "tests/test_shop.py": "import shop\n\ndef test_total():\n    assert shop.total([1, 2]) == 3\n\n"
    "def test_count():\n    assert shop.count([1]) == 1\n",
}


def case(name):
    return shutil.copytree(REPOSITORY / "bench/cases" / name / "project", "p")


def test_a_project_that_works_is_left_alone(sage, endpoint):
    before = contents(write("p", {"tool.py": "print(1)", "legacy/old.py": "print 'python 2'"}))
    ran = sage("fix", "p", "--apply", "--json")
    assert (ran.code, ran.json["stop_reason"], endpoint.seen, contents("p")) == (0, "already_works", [], before)


def test_the_diff_is_shown_and_the_folder_changes_only_with_apply(sage, endpoint):
    endpoint.script(feedback=FIX)
    before = contents(write("p", {"main.py": BROKEN}))
    ran = sage("fix", "p")
    assert (ran.code, contents("p")) == (0, before)
    assert "-print(prices['coffee'] * 2)\n+print(prices['tea'] * 2)" in ran.out
    assert "Repair by the model scripted" in ran.out
    assert sage("fix", "p", "--apply").code == 0
    assert contents("p") == {"main.py": BROKEN.replace("coffee", "tea").encode()}


@pytest.mark.parametrize(("head", "encoding"), [("# -*- coding: cp1252 -*-", "cp1252"), ("# top", "utf-8-sig")])
def test_encodings_line_ends_and_modes_stay(sage, endpoint, head, encoding):
    endpoint.script(feedback=repair(edit("'coffee'] * 2)\n", "'tea'] * 2)\nprint('é')\n")))
    original = f"{head}\r\n# café\r\nprices = {{'tea': 3}}\nprint(prices['coffee'] * 2)\r\nx = 1".encode(encoding)
    wanted = original.replace(
        b"'coffee'] * 2)\r\n", "'tea'] * 2)\r\nprint('é')\r\n".encode(encoding.removesuffix("-sig"))
    )
    write("p", {"main.py": original}).joinpath("main.py").chmod(0o750)
    run_id = sage("fix", "p", "--json").id
    sage("export", run_id, "--format", "patch", "-o", "fix.patch")
    subprocess.run(["patch", "-p1", "--binary", "-i", "../fix.patch"], cwd=shutil.copytree("p", "patched"), check=True)
    assert sage("fix", "p", "--apply").code == 0
    assert contents("p") == contents("patched") == {"main.py": wanted}
    assert Path("p/main.py").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("requirements.txt", "# mine\r\nsix  # old\r\n", "# mine\r\nsix  # old\r\nPyYAML\r\n"),
        (
            "pyproject.toml",
            '[project]\nname = "p"  # mine\ndependencies = ["six"]\n',
            '[project]\nname = "p"  # mine\ndependencies = ["six", "PyYAML"]\n',
        ),
    ],
)
def test_a_missing_dependency_goes_into_the_projects_own_file(sage, name, before, after):
    write("p", {"main.py": "import six, yaml\nprint(1)", name: before})
    assert sage("fix", "p", "--no-model", "--apply").code == 0
    assert contents("p")[name].decode() == after


def test_apply_refuses_when_a_file_changed_meanwhile(sage, endpoint):
    folder = write("p", {"main.py": BROKEN}).resolve()
    endpoint.script(
        feedback=lambda _: (
            write(folder, {"main.py": "mine"}) and repair(*FIX["edits"], edit("", "x=1", "b.py", "create"))
        )
    )
    ran = sage("fix", "p", "--apply", "--json")
    assert (ran.code, ran.json["stop_reason"], contents("p")) == (1, "changed_meanwhile", {"main.py": b"mine"})


def test_apply_writes_nothing_unverified(sage, endpoint):
    endpoint.script(feedback=FIX)
    before = contents(write("p", {"main.py": BROKEN + "print(prices['cake'])\n"}))
    assert (sage("fix", "p", "--apply", "--max-iterations", "2").code, contents("p")) == (1, before)


def test_one_script_takes_only_what_it_uses(sage, endpoint):
    endpoint.script(feedback=repair(edit("coffee", "tea", "job.py")))
    script = '# /// script\n# dependencies = ["six"]\n# ///\nimport six, near\nopen("data/a.txt")\n' + BROKEN
    write("d", {"job.py": script, "near.py": "", "data/a.txt": "1", "diary.txt": "private", "other.py": ""})
    assert sage("fix", "d/job.py", "-o", "out").code == 0
    assert set(contents("out")) == {"job.py", "near.py", "data/a.txt"}


def test_without_an_entry_point_it_asks_for_a_command(sage):
    ran = sage("fix", write("p", {"a.py": "print(1)", "b.py": "print(2)"}), "--no-model")
    assert (ran.code, "--command" in ran.err) == (2, True)


def test_secrets_and_ignored_files_reach_neither_the_model_nor_the_store(sage, endpoint, tmp_path):
    hidden = [
        ".env",
        ".env.local",
        "id_rsa",
        "certs/site.pem",
        ".git/config",
        "env/lib/x.py",
        "notes/a.py",
        "sub/b.log",
    ]
    key = "-----BEGIN PRIVATE KEY-----\nMIIcanary"
    files = {
        "main.py": BROKEN,
        ".gitignore": "notes/\r\n",
        "sub/.gitignore": "*.log",
        "env/pyvenv.cfg": "",
        "k.txt": key,
    }
    write("p", files | dict.fromkeys(hidden, "canary = 1"))
    Path("p/link.py").symlink_to(write(tmp_path, {"outside.py": "canary = 1"}) / "outside.py")
    endpoint.script(feedback=FIX)
    assert sage("fix", "p", "-o", "out").code == 0
    assert set(contents("out")) == {"main.py", ".gitignore", "sub/.gitignore"}
    assert "canary" not in str(endpoint.seen) + str(contents(os.environ["SAGE_HOME"]))


def test_env_passes_one_variable_in_and_its_value_goes_no_further(sage, endpoint, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "canary-12345")
    write(
        "p", {"main.py": "import os\nvalue = os.environ['SHOP_TOKEN']\nprint(value)\nprint({'tea': value}['coffee'])"}
    )
    blocked = sage("fix", "p", "--json")
    assert (blocked.code, "--env SHOP_TOKEN" in blocked.json["unmet"][0], endpoint.seen) == (1, True, [])
    endpoint.script(feedback=FIX)
    assert sage("fix", "p", "--env", "SHOP_TOKEN").code == 0
    assert "canary" not in str(endpoint.seen) + str(contents(os.environ["SAGE_HOME"]))


@pytest.mark.parametrize("isolation", ["bubblewrap", "landlock"])
def test_no_network_is_reported_and_not_repaired(sage, endpoint, monkeypatch, isolation):
    monkeypatch.setenv("SAGE_ISOLATION", isolation)
    write("p", {"main.py": f"from urllib.request import urlopen\nprint(urlopen('{endpoint.url}/models').status)"})
    ran = sage("fix", "p", "--json")
    if ran.code == 3:
        missing(f"{isolation} does not work here")
    assert (ran.code, ran.json["stop_reason"], endpoint.seen) == (1, "needs_permission", [])
    assert "--allow-network" in ran.json["unmet"][0]
    assert sage("fix", "p", "--allow-network", "--expect-output", "200").code == 0


def test_an_endless_loop_is_a_bug_and_the_model_hears_where(sage, endpoint):
    write("p", {"main.py": "n = 0\ntotal = 0\nwhile n < 3: total += n\nprint(total)\n"})
    endpoint.script(feedback=repair(edit("total += n", "total += n; n += 1")))
    assert sage("fix", "p", "--timeout", "2").code == 0
    assert "main.py:3: while n < 3" in endpoint.seen[0].prompt


def test_the_users_tests_judge_and_cannot_be_edited(sage, endpoint):
    cheats = [
        repair(edit("== 3", "== 4", "tests/test_shop.py")),
        repair(edit("", "collect_ignore_glob = ['*']", "conftest.py", "create")),
    ]
    endpoint.script(feedback=[*cheats, repair(edit(" + 1", "", "shop.py"))])
    ran = sage("fix", write("p", LIBRARY), "--command", "pytest -q", "-o", "out")
    assert ran.code == 0
    assert "1 of 2 tests pass" in endpoint.seen[0].prompt
    assert "return sum(prices) + 1" in endpoint.seen[0].prompt
    assert "passes 2 of 2 tests" in ran.out
    assert contents("out") == contents("p") | {"shop.py": LIBRARY["shop.py"].replace(" + 1", "").encode()}


@pytest.mark.parametrize(
    ("dodge", "reason"),
    [
        (edit("return sum(prices) + 1", "__import__('pytest').skip()", "shop.py"), "1 tests were skipped, up from 0"),
        (edit("", "[tool.pytest.ini_options]\naddopts = '-k count'", "pyproject.toml", "create"), "down from 2"),
        (edit("return sum(prices) + 1", "__import__('os')._exit(0)", "shop.py"), "left no report"),
    ],
)
def test_fewer_tests_or_more_skipped_is_a_failure(sage, endpoint, dodge, reason):
    endpoint.script(feedback=repair(dodge))
    ran = sage("fix", write("p", LIBRARY), "--command", "pytest -q", "--max-iterations", "2", "--without", "integrity")
    assert (ran.code, reason in ran.err) == (1, True)


def test_a_src_layout_and_unittest_work(sage, endpoint):
    test = "import unittest, shop\n\nclass T(unittest.TestCase):\n"
    test += "    def test_total(self):\n        self.assertEqual(shop.total([3]), 3)"
    write(
        "p",
        {"pyproject.toml": '[project]\nname = "shop"', "src/shop/__init__.py": LIBRARY["shop.py"], "test_it.py": test},
    )
    endpoint.script(feedback=repair(edit(" + 1", "", "src/shop/__init__.py")))
    assert "passes 1 of 1 tests" in sage("fix", "p", "--command", "python -m unittest").out
    assert "AssertionError: 4 != 3" in endpoint.seen[0].prompt


def test_a_2000_file_project_gets_a_short_relevant_prompt(sage, endpoint, monkeypatch):
    modules = {f"app/m{n}.py": f"def f{n}(x):\n    return x + {n}\n" + "# padding\n" * 100 for n in range(2000)}
    write("p", modules | {"main.py": "from app import m1234\nprint(m1234.f1234('a'))"})
    endpoint.script(feedback=repair(edit("'a'", "1")))
    assert sage("fix", "p", "--expect-output", "1235").code == 0
    assert "return x + 1234" in endpoint.seen[0].prompt
    assert len(endpoint.seen[0].prompt) < 5000
    monkeypatch.setattr(folders, "MAX_FILES", 1000)
    assert "limit of 1,000 files" in sage("fix", "p").err


def test_the_model_gets_values_signatures_causes_and_static_findings(sage, endpoint):
    main = (
        "import pandas as pd\nimport till\n\nsales = pd.DataFrame({'dish': ['tea'], 'sold': [2]})\n"
        "try:\n    sales.groupby('dish')['amount'].sum()\nexcept KeyError as error:\n"
        "    raise ValueError(sales.describe(include='all').shape) from error\nfrom till import tax\n"
    )
    write("p", {"main.py": main, "till.py": "def total():\n    return subtotal\n"})
    endpoint.script(feedback=repair())
    sage("fix", "p", "--max-iterations", "2", "--without", "older-releases")
    for fact in (
        "main.py:8: raise ValueError(",
        "Earlier in the chain: KeyError: 'Column not found: amount'",
        "sales = DataFrame shape=(1, 2) columns={'dish': str, 'sold': int64}",
        "Real signature: sales.describe(percentiles=None",
        "till.py:2: undefined name 'subtotal'",
        "till.py does not define tax; it has total",
        "Installed: pandas 3.",
    ):
        assert fact in endpoint.seen[0].prompt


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
    assert "it changes the results" in endpoint.seen[1].prompt
    assert (ran.code, contents("out")["main.py"]) == (0, contents("p")["main.py"])
    assert "This is a pin" in ran.json["warnings"][0]


@pytest.mark.slow
def test_a_models_right_migration_is_confirmed_by_the_older_release(sage, endpoint):
    endpoint.script(feedback=repair(edit("reset_index(drop=True)", 'reset_index(level="track")')))
    ran = sage("fix", case("pandas-groupby-apply-key"))
    assert (ran.code, "confirmed: it gives the same output as under pandas 2." in ran.out) == (0, True)


def test_output_that_varies_does_not_spoil_the_reference(sage):
    write("p", {"main.py": "import numpy, os\nprint(numpy.trapz([1, 3]), 'in', os.urandom(8).hex().join('xx'))"})
    assert "numpy.trapezoid([1, 3])" in sage("fix", "p", "--no-model").out


def test_a_did_you_mean_needs_something_to_confirm_it(sage):
    write("p", {"main.py": "import statistics\nprint(statistics.meen([1, 2, 6]))"})
    assert sage("fix", "p", "--no-model").code == 1
    assert "statistics.mean(" in sage("fix", "p", "--no-model", "--expect-output", "3").out


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"main.py": "import json, yaml\nprint(1)", "requirements.txt": "json\nyaml\n"},
            {"requirements.txt": "PyYAML\n"},
        ),
        ({"main.py": "import six\nprint(1)", "requirements.txt": "pip install six\n"}, {"requirements.txt": "six\n"}),
        (
            {"main.py": "import collections\nprint(isinstance({}, collections.Mapping))\n"},
            {"main.py": "import collections\nfrom collections import abc\nprint(isinstance({}, abc.Mapping))\n"},
        ),
        ({"main.py": '"""Doc."""\nprint(math.pi)\n'}, {"main.py": '"""Doc."""\nimport math\nprint(math.pi)\n'}),
        (
            {"main.py": "open('out/a.txt', 'w').write('x')\n"},
            {"main.py": "import os\nos.makedirs('out', exist_ok=True)\nopen('out/a.txt', 'w').write('x')\n"},
        ),
    ],
)
def test_mechanical_faults_need_no_model(sage, files, expected):
    assert sage("fix", write("p", files), "--no-model", "--apply").code == 0
    assert {name: body.decode() for name, body in contents("p").items()} == files | expected


def test_conflicting_pins_move_as_little_as_they_can(sage):
    write("p", {"main.py": "import jinja2\nprint(1)", "requirements.txt": "Jinja2==3.1.4\nMarkupSafe==1.1.1  # old\n"})
    assert sage("fix", "p", "--no-model", "--apply").code == 0
    nearest_with_a_wheel = r"2\.1\.5" if sys.version_info < (3, 13) else r"3\.0\.\d+"
    expected = rf"Jinja2==3\.1\.4\nMarkupSafe=={nearest_with_a_wheel}  # old\n"
    assert re.fullmatch(expected, contents("p")["requirements.txt"].decode())


@pytest.mark.slow
def test_two_libraries_that_drifted_are_both_migrated(sage):
    main = "import numpy as np, pandas as pd\ns = pd.Series(1, pd.date_range('2025-01-01', periods=40))\n"
    write("p", {"main.py": main + "print(s.resample('M').sum().tolist())\nprint(np.trapz([1, 3]), 'M')\n"})
    assert sage("fix", "p", "--no-model", "--apply").code == 0
    assert contents("p")["main.py"].endswith(b"resample('ME').sum().tolist())\nprint(np.trapezoid([1, 3]), 'M')\n")
