"""A packaged project is tested as its maintainer tests it, with its own metadata and only the tools that it needs."""

from pathlib import Path

import pytest
from support import write

SETUP = """from setuptools import setup
NAME = "fines"
setup(name=NAME, version="1." + "4", packages=[NAME], install_requires=[], {}
      entry_points={{"console_scripts": [f"{{NAME}}-due = fines:main"], "fines.rules": ["daily = fines:fine"]}})
"""
PACKAGE = {
    "fines/__init__.py": "def fine(days):\n    return days * 2\n\ndef main():\n    print(fine(3))\n",
    "fines/__main__.py": "import sys\nprint(sys.stdin.read())\n",
}
STATIC = '[project]\nname = "fines"\nversion = "1.4"\n[project.scripts]\nfines-due = "fines:main"\n'
PASSES = "from fines import fine\n\ndef test_fine():\n    assert fine(2) == 4\n"
CASE = """import unittest
from fines import fine

class Fines(unittest.TestCase):
    def test_capped(self):
        self.assertEqual(fine(9), 10)
"""
AS_INSTALLED = """import subprocess
from importlib.metadata import distribution

def test_version():
    assert distribution("fines").version == "1.4"

def test_command():
    assert subprocess.check_output(["fines-due"], cwd="/") == b"6\\n"
"""


def outcomes(ran):
    return {check["name"]: check["outcome"] for check in ran.json["checks"] if "::" in check["name"]}


def test_the_tests_inside_a_package_come_before_its_main(sage):
    tests = {"fines/_test/__init__.py": "", "fines/_test/test_fine.py": CASE}
    write("p", PACKAGE | tests | {"setup.py": SETUP.format('test_suite="fines._test",')})
    ran = sage("check", "p", "--json")
    assert ran.code == 1
    assert outcomes(ran) == {"fines/_test/test_fine.py::Fines::test_capped": "failed"}


@pytest.mark.slow
def test_tests_in_a_file_that_pytest_would_not_look_in_are_run(sage):
    write("p", PACKAGE | {"tests.py": CASE, "setup.py": SETUP.format("")})
    assert outcomes(sage("check", "p", "--json")) == {"tests.py::Fines::test_capped": "failed"}


@pytest.mark.slow
@pytest.mark.parametrize("packaging", [{"setup.py": SETUP.format("")}, {"pyproject.toml": STATIC}])
def test_it_has_its_own_metadata_and_commands(sage, packaging):
    write("p", PACKAGE | packaging | {"tests/test_installed.py": AS_INSTALLED})
    ran = sage("check", "p", "--json", "--command", "PYTHONPATH=$PWD pytest")
    assert list(outcomes(ran).values()) == ["passed", "passed"]


@pytest.mark.slow
def test_a_release_whose_setup_py_no_longer_runs_has_the_metadata_that_came_with_it(sage):
    released = {
        "setup.py": "import gone_from_python\n",
        "PKG-INFO": "Metadata-Version: 1.1\nName: fines\nVersion: 1.4\n",
        "lib/fines.egg-info/entry_points.txt": "[console_scripts]\nfines-due = fines:main\n",
    }
    write("p", PACKAGE | released | {"tests/test_installed.py": AS_INSTALLED})
    assert list(outcomes(sage("check", "p", "--json", "--command", "pytest")).values()) == ["passed", "passed"]


TOX_INI = """[base]
deps = six
[testenv]
deps =
    {[base]deps}
    flake8
    lowest: six==0.0.1
setenv = RATE = 2
commands =
    lint: flake8 fines
    coverage run --source fines -m py.test --cov fines --basetemp={envtmpdir} {posargs:checks}
    coverage report
[testenv:docs]
commands = pytest docs
"""
TOX_TOML = """[env_run_base]
deps = ["six", "flake8"]
set_env = { RATE = "2" }
commands = [["pytest", "-n", "auto", { replace = "posargs", default = ["checks"], extend = true }]]
"""
TOOLS = """import os
from importlib.metadata import distributions

def test_tools():
    installed = {found.name for found in distributions()}
    assert "six" in installed
    assert not [name for name in installed if name.startswith(("flake", "cover"))]
    assert os.environ["RATE"] == "2"
"""


@pytest.mark.slow
@pytest.mark.parametrize("tox", [{"tox.ini": TOX_INI}, {"tox.toml": TOX_TOML}])
def test_tox_says_which_tests_run_and_with_what(sage, tox):
    tests = {"checks/test_tools.py": TOOLS, "docs/test_prose.py": "def test_prose():\n    assert False\n"}
    write("p", {"fines/__init__.py": "", "setup.cfg": ""} | tox | tests)
    assert outcomes(sage("check", "p", "--json")) == {"checks/test_tools.py::test_tools": "passed"}


@pytest.mark.slow
def test_a_tool_that_cannot_be_installed_is_left_out_unless_a_test_imports_it(sage):
    project = PACKAGE | {"requirements-dev.txt": "six==0.0.1\n", "tests/test_fine.py": PASSES}
    write("p", project)
    ran = sage("check", "p", "--json", "--command", "pytest")
    assert ran.code == 0
    assert "SAGE left out what it cannot install and nothing here depends on: six==0.0.1." in ran.json["warnings"]
    write("q", project | {"tests/test_fine.py": f"import six\n{PASSES}"})
    assert sage("check", "q", "--command", "pytest").code == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("use", "exit_code"),
    [
        ("try:\n    import six\nexcept ImportError:\n    six = None\n", 0),
        ("import pytest\ndef test_six():\n    pytest.importorskip('six')\n    from six import moves\n", 1),
    ],
)
def test_a_tool_that_cannot_be_installed_is_a_gap_and_fails_the_run_if_tests_are_skipped(sage, use, exit_code):
    write("p", PACKAGE | {"requirements-dev.txt": "six==0.0.1\n", "tests/test_fine.py": use + PASSES})
    ran = sage("check", "p", "--json", "--command", "pytest")
    assert (ran.code, "six==0.0.1" in " ".join(ran.json["gaps"])) == (exit_code, True)


@pytest.mark.slow
def test_an_option_in_the_settings_gets_its_plugin(sage):
    write("p", PACKAGE | {"pytest.ini": "[pytest]\naddopts = --timeout=50\n", "tests/test_fine.py": PASSES})
    assert sage("check", "p", "--command", "pytest").code == 0


@pytest.mark.slow
def test_a_pytest_that_is_too_old_to_run_is_freed(sage):
    write("p", PACKAGE | {"requirements-dev.txt": "pytest==3.0.0\n", "tests/test_fine.py": PASSES})
    assert sage("fix", "p", "--no-model", "--command", "pytest", "--apply").code == 0
    assert Path("p/requirements-dev.txt").read_text() == "pytest>=3.0.0\n"


@pytest.mark.slow
def test_a_suite_for_nose_runs(sage):
    test = "from nose.tools import eq_\nfrom fines import fine\n\ndef test_fine():\n    eq_(fine(2), 4)\n"
    setup = SETUP.format('test_suite="nose.collector", tests_require=["nose", "nose-progressive"],')
    write("p", PACKAGE | {"setup.py": setup, "tests/test_fine.py": test})
    assert outcomes(sage("check", "p", "--json")) == {"tests/test_fine.py::test_fine": "passed"}
