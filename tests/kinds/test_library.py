"""Libraries are built, and imported from their wheels."""

import pytest
from support import write
from support.acceptance import gaps, roles, suite
from support.scripted import code, edit, plan, repair

pytestmark = pytest.mark.slow

PYPROJECT = """[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "fines"
version = "1.0"
dependencies = ["six"]
"""
SOURCES = {
    "src/fines/__init__.py": "from .rules.daily import fine\n",
    "src/fines/rules/__init__.py": '"""Rules."""\n',
    "src/fines/rules/daily.py": "def fine(days):\n    import six\n    return min(six.moves.range(99)[days] * 2, 10)\n",
}
TEST = "from fines import fine\n\ndef test_capped():\n    assert fine(9) == 10\n"
ONE_PACKAGE = '\n[tool.setuptools]\npackages = ["fines"]\npackage-dir = {"" = "src"}\n'
USERS = SOURCES | {"pyproject.toml": PYPROJECT, "tests/test_fine.py": TEST}


def build(sage, endpoint, pyproject, *flags, sources=SOURCES, **answers):
    files = sources | {"pyproject.toml": pyproject} if pyproject else sources
    planned = plan(*sources, entry_point="") | {"kind": "library"}
    endpoint.script(planner=planned, coder=code(files), tester=suite(TEST), **answers)
    return sage("run", "A library whose fine(days) is 2 a day, and at most 10", "-o", "out", "--json", *flags)


def smoke(ran):
    return {check["name"]: check["outcome"] for check in ran.json["checks"] if check["source"] == "smoke"}


def test_a_right_library_is_tested_untouched_and_its_delivery_passes(sage, endpoint):
    ran = build(sage, endpoint, PYPROJECT + 'readme = "README.md"\n')
    assert ran.json["assurance"] == "tested", ran.said
    assert "feedback" not in roles(endpoint)
    checked = sage("check", "out", "--json")
    assert checked.code == 0, checked.said
    assert smoke(checked)["imports"] == "passed"


@pytest.mark.parametrize(
    ("pyproject", "mend", "told"),
    [
        (PYPROJECT + ONE_PACKAGE, ('["fines"]', '["fines", "fines.rules"]'), "leave out src/fines/rules/__init__.py"),
        (PYPROJECT.replace('["six"]', "[]"), ("= []", '= ["six"]'), "daily.py:2: six is not installed with it"),
    ],
    ids=["subpackage", "dependency"],
)
def test_a_slip_in_the_packaging_is_found_and_repaired(sage, endpoint, pyproject, mend, told):
    ran = build(sage, endpoint, pyproject, feedback=repair(edit(*mend, path="pyproject.toml")))
    assert ran.code == 0, ran.said
    prompt = endpoint.asked("feedback")[0].prompt
    assert told in prompt
    assert "[build-system]\nrequires" in prompt


def test_a_data_file_that_the_wheel_lacks_is_a_failure(sage, endpoint):
    rates = "import pkgutil\n\ndef rates():\n    return pkgutil.get_data('fines', 'rates.json')\n"
    sources = SOURCES | {"src/fines/rates.py": rates, "src/fines/rates.json": "[2]"}
    ran = build(sage, endpoint, PYPROJECT, "--max-iterations", "1", sources=sources)
    assert "leave out src/fines/rates.json" in ran.json["unmet"][0]


def test_a_library_without_a_pyproject_fails_and_says_so(sage, endpoint):
    ran = build(sage, endpoint, "", "--max-iterations", "1")
    assert ran.code == 1
    assert "it has no pyproject.toml" in ran.json["unmet"][0]


def test_a_users_library_fails_when_its_wheel_is_broken_though_its_tests_pass(sage):
    ran = sage("check", write("p", USERS | {"pyproject.toml": PYPROJECT + ONE_PACKAGE}), "--json")
    assert ran.code == 1
    assert smoke(ran)["has all its modules in the wheel"] == "failed"


def test_a_users_library_fails_on_an_import_that_only_its_tests_install(sage):
    files = {"src/fines/__init__.py": "import iniconfig\nfrom .rules.daily import fine\n"}
    ran = sage("check", write("p", USERS | files), "--json")
    assert "iniconfig is not installed with it" in ran.json["unmet"][0]


def test_a_users_library_that_cannot_be_built_here_is_left_to_its_tests(sage):
    setup = "import subprocess\nsubprocess.check_output(['git', 'describe'])\n"
    ran = sage("check", write("p", USERS | {"setup.py": setup}), "--json")
    assert ran.code == 0, ran.said
    assert "Its wheel was not checked" in gaps(ran)


def test_a_users_module_for_another_system_is_only_a_warning(sage):
    ran = sage("check", write("p", USERS | {"src/fines/windows.py": "from ctypes import windll\n"}), "--json")
    assert ran.code == 0, ran.said
    assert "fines.windows (ImportError" in gaps(ran)


def test_an_empty_folder_of_tests_does_not_fail_a_library(sage):
    files = {path: text for path, text in USERS.items() if not path.startswith("tests/")}
    ran = sage("check", write("p", files | {"tests/__init__.py": ""}), "--json")
    assert (ran.code, smoke(ran)["imports"]) == (0, "passed"), ran.said
