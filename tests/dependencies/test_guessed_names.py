"""SAGE installs no name on its own guess unless it is well known, and what it adds really provides the module."""

from pathlib import Path

import pytest
from support import write
from support.projects import build
from support.scripted import code, edit, plan, repair

from sagecode.dependencies.packages import backport_of

# iniconfig is on the index, and not on the list of well-known packages.
UNKNOWN = "import iniconfig\nprint(iniconfig.__name__)\n"


@pytest.mark.parametrize("declared", [{}, {"requirements.txt": "six\n"}])
def test_an_unknown_module_is_named_and_not_installed(sage, declared):
    write("p", {"main.py": UNKNOWN} | declared)
    ran = sage("fix", "p", "--no-model", "--json")
    assert ran.code == 1
    assert any(warning.startswith("iniconfig is missing") for warning in ran.json["warnings"])


def test_an_absent_module_in_a_branch_that_never_runs_is_no_obstacle(sage):
    write("p", {"main.py": "import sys\nif sys.argv[1:]:\n    import our_site_overrides\nprint('ok')\n"})
    assert sage("check", "p").code == 0


@pytest.mark.parametrize(("planned", "exit_code"), [(["iniconfig"], 0), ([], 1)])
def test_a_draft_gets_an_unknown_package_only_if_its_plan_names_it(sage, endpoint, planned, exit_code):
    endpoint.script(planner=plan(requirements=planned), coder=code(UNKNOWN))
    assert build(sage, "--without", "tests", "--max-iterations", "1").code == exit_code


def test_a_backport_applies_only_where_python_lacks_the_module():
    assert backport_of("audioop") == 'audioop-lts; python_version >= "3.13"'
    assert backport_of("distutils") == 'setuptools; python_version >= "3.12"'


@pytest.mark.slow
def test_pkg_resources_gets_a_setuptools_that_has_it_and_that_is_a_pin(sage):
    main = "import pkg_resources\nprint(pkg_resources.get_distribution('six').key)\n"
    write("p", {"main.py": main, "requirements.txt": "six\n"})
    ran = sage("fix", "p", "--no-model", "--json", "--apply")
    assert ran.code == 0
    assert ran.json["pins"] == ["setuptools<81"]
    assert Path("p/requirements.txt").read_text() == "six\nsetuptools<81\n"


@pytest.mark.slow
def test_prose_does_not_land_in_a_requirements_file(sage, endpoint):
    write("p", {"main.py": "print(1 / 0)\n", "requirements.txt": "six\n"})
    endpoint.script(feedback=repair(edit("six", "Remove the module that is missing.", path="requirements.txt")))
    ran = sage("fix", "p", "--json", "--max-iterations", "3")
    assert "is not a valid requirement" in endpoint.asked("feedback")[1].prompt
    assert ran.json["changed_files"] == []


@pytest.mark.slow
def test_a_packages_own_logging_module_does_not_hide_the_standard_one(sage, endpoint):
    package = {"shop/__init__.py": "", "shop/logging.py": "from logging import getLogger\nlog = getLogger()\n"}
    write("p", package | {"main.py": "import shop.logging\nprint(1 / 0)\n"})
    endpoint.script(feedback=repair(edit("1 / 0", "1 / 1")))
    sage("fix", "p", "--max-iterations", "2")
    assert "shop/logging.py:1" not in endpoint.asked("feedback")[0].prompt


@pytest.mark.slow
@pytest.mark.parametrize("command", ["PYTHONPATH=. pytest", "python -I -m pytest"])
def test_a_command_may_set_its_own_import_path(sage, command):
    write("p", {"test_sum.py": "def test_sum():\n    assert sum([1, 2]) == 3\n"})
    assert sage("fix", "p", "--no-model", "--command", command).code == 0
