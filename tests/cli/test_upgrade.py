"""`sage upgrade` moves what it can, and never leaves a project worse than it came."""

import pytest
from packaging.version import Version
from support import contents, write
from support.locks import locked, locked_project, pyproject, uv
from support.pages import opened
from support.scripted import edit, repair

from sagecode.upgrading.bounds import capped, floored, raised

TABLE = "import six, tabulate\nprint(tabulate.tabulate([[1, 2]]))\n"
# packaging 22 dropped LegacyVersion, and nothing takes its place.
LEGACY = "import six\nfrom packaging.version import parse\nprint(type(parse('<b>@two')).__name__, 2)\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a==2.1.4", "a==3.2.1"),
        ("a==2.*", "a==3.*"),
        ("a~=2.1", "a~=3.2"),
        ("a[x]>=2.0,<3,!=2.0.1; os_name == 'posix'", 'a[x]>=3.2,<4; os_name == "posix"'),
        ("a>=2.1.0,<2.2.0", "a>=3.2.1,<3.3.0"),
        ("a>=0.8,<0.9", "a>=3.2,<4.0"),
        ("a>2,<=2.1.4", "a>=3,<=3.2.1"),
        ("a", "a"),
    ],
)
def test_a_bound_keeps_its_style(before, after):
    assert raised(before, Version("3.2.1"), Version("3.2.1")) == after


def test_poetrys_bounds_keep_their_style_and_its_lock_gets_a_command(sage):
    manifest = '[tool.poetry]\nname = "shop"\n\n[tool.poetry.dependencies]\ntabulate = "^0.8.9"\nsix = "1.15.0"\n'
    lock = '[[package]]\nname = "six"\nversion = "1.15.0"\n[[package]]\nname = "tabulate"\nversion = "0.8.9"\n'
    folder = write("shop", {"main.py": TABLE, "pyproject.toml": manifest, "poetry.lock": lock})
    ran = sage("upgrade", folder, "--no-model", "--json")
    assert '+tabulate = "^' in ran.json["diff"]
    assert '+six = "1.' in ran.json["diff"]
    assert "run `poetry update --lock six tabulate`" in ran.json["warnings"][-1]


def test_a_ceiling_is_added_only_where_the_bound_would_admit_more():
    assert capped("a==2.1.4", "a<3") == "a==2.1.4"
    assert capped("a>=2.1", "a>=2,<3") == "a>=2.1,<3"
    assert capped("a>=2.1,<3", "a<2.3") == "a>=2.1,<2.3"


def test_a_floor_that_a_hold_needs_is_kept():
    assert floored("a<3", "a>=2.4,<3", "2.1") == "a>=2.4,<3"
    assert floored("a<3", "a>=2.1,<3", "2.1") == "a<3"
    assert floored("a==2.4.1", "a>=2.4,<3", "2.1") == "a==2.4.1"


def test_only_the_named_package_moves_and_the_lock_with_it(sage):
    folder = locked_project(["tabulate<0.9", "six"], ["tabulate==0.8.9", "six==1.15.0"], {"main.py": TABLE})
    ran = sage("upgrade", folder, "Tabulate", "--no-model", "--apply", "--json")
    assert ran.json["assurance"] == "tested"
    assert ran.json["changed_files"] == ["pyproject.toml", "uv.lock"]
    assert Version(locked(folder)["tabulate"]) >= Version("0.9")
    assert locked(folder)["six"] == "1.15.0"
    assert uv(folder, "lock", "--check").returncode == 0
    assert "upgrader" in sage("show", ran.id).out
    assert opened("run", run=ran.id).code[0].value.startswith("## Upgrade to tabulate")
    again = sage("upgrade", folder, "tabulate", "--no-model", "--json")
    assert again.json["stop_reason"] == "already_works"
    assert again.code == 0


def test_what_cannot_be_migrated_stays_and_the_rest_goes_ahead(sage):
    folder = write("shop", {"main.py": LEGACY, "requirements.txt": "packaging==21.3  # old\r\nsix==1.15.0\r\n"})
    ran = sage("upgrade", folder, "--no-model", "--apply", "--json")
    assert ran.json["pins"] == ["packaging==21.3"]
    assert contents(folder)["requirements.txt"].startswith(b"packaging==21.3  # old\r\nsix==")
    assert b"six==1.15.0" not in contents(folder)["requirements.txt"]
    summary = sage("export", ran.id, "--format", "summary").out
    assert "| six | 1.15.0 |" in summary
    assert "**packaging** stays at 21.3" in summary
    assert "`packaging.version.InvalidVersion: Invalid version: '<b>@two'`" in summary


def test_when_nothing_can_move_the_project_is_delivered_as_it_came(sage):
    folder = write("shop", {"main.py": LEGACY, "requirements.txt": "packaging==21.3\nsix\n"})
    ran = sage("upgrade", folder, "--no-model", "--without", "older-releases", "-o", "out", "--json")
    assert ran.code == 1
    assert "InvalidVersion" in ran.json["unmet"][0]
    assert contents("out") == contents(folder)


def test_results_that_a_release_changes_in_silence_go_to_the_model(sage, endpoint):
    program = "import six\nprint('new' if six.__version__ != '1.15.0' else 'old', 1)\n"
    folder = write("shop", {"main.py": program, "requirements.txt": "six==1.15.0\n"})
    endpoint.script(feedback=[repair(edit("'new' if", "'old' if"))])
    ran = sage("upgrade", folder, "--without", "older-releases", "--without", "integrity", "--json")
    assert ran.json["changed_files"] == ["main.py", "requirements.txt"]
    assert "Confirmed: the output is the same as before." in ran.err


def test_a_move_to_another_python_is_compared_with_the_old_one(sage):
    program = "import sys\nprint(sys.version_info < (3, 12), 1)\n"
    folder = write("shop", {"main.py": program, "pyproject.toml": pyproject([], ">=3.11,<3.12")})
    assert sage("upgrade", folder, "--python", "3.12", "--no-model").code == 1
    write(folder, {"main.py": "print(1)\n", ".python-version": "3.11\n"})
    assert sage("upgrade", folder, "--python", "3.12", "--no-model", "--apply").code == 0
    assert 'requires-python = ">=3.12,<3.13"' in (folder / "pyproject.toml").read_text()
    assert (folder / ".python-version").read_text() == "3.12\n"


def test_a_project_that_does_not_work_is_sent_to_fix(sage):
    folder = write("shop", {"main.py": "print(1 / 0)\n"})
    ran = sage("upgrade", folder, "--no-model", "--json")
    assert ran.code == 1
    assert ran.json["stop_reason"] == "does_not_work"
    assert "sage fix" in ran.json["unmet"][-1]


def test_a_package_that_the_project_lacks_is_named(sage):
    folder = write("shop", {"main.py": TABLE, "requirements.txt": "tabulate\nsix\n"})
    ran = sage("upgrade", folder, "tabluate", "--no-model")
    assert ran.code == 2
    assert "Did you mean tabulate?" in ran.err
