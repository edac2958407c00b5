"""Healthy projects are checked and upgraded in the forms in which their maintainers keep them."""

import tomllib

import pytest
from support import contents, write
from support.locks import locked, pyproject, uv
from support.wheels import index_of, wheel_of

pytestmark = pytest.mark.slow

HATCH = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
SHOP = {
    "shop/__init__.py": "import six\n__version__ = '3.1'\n",
    "tests/test_shop.py": "import shop\ndef test_six():\n    assert shop.six.PY3\n",
}
USES_KIT = {
    "shop/__init__.py": "import kit\n",
    "tests/test_shop.py": "import shop\ndef test_kit():\n    assert shop.kit.RATE == 2\n",
}


@pytest.fixture
def index(tmp_path, monkeypatch):
    wheels = {}
    for version, rate, codes in (("1.0.0", 2, "ab"), ("1.0.1", 3, "ab"), ("2.0.0", 3, "bcd")):
        wheels |= wheel_of("tax", version, {"tax.py": f"RATE = {rate}\n"})
        wheels |= wheel_of("kit", version, {"kit.py": "RATE = 2\n"})
        wheels |= wheel_of("codes", version, {"codes.py": f"ALL = {codes!r}\n"})
    monkeypatch.setenv("UV_INDEX", index_of(tmp_path / "index", wheels).as_uri())


def dynamic(name, requirements):
    versioned = pyproject(requirements).replace('version = "1"', 'dynamic = ["version"]').replace("shop", name)
    return f'{versioned}{HATCH}[tool.hatch.version]\npath = "{name}/__init__.py"\n'


def with_old_six(files):
    folder = write("shop", files)
    made = uv(folder, "lock", "--upgrade-package=six==1.14.0")
    assert made.returncode == 0, made.stderr
    return folder


def upgraded(sage, folder):
    ran = sage("upgrade", folder, "--no-model", "--apply", "--json")
    assert ran.code == 0, ran.said
    return ran.json


def test_a_lock_moves_where_the_backends_know_the_versions(sage):
    workspace = '[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.uv.sources]\ntill = { workspace = true }\n'
    files = {
        "pyproject.toml": dynamic("shop", ["six", "till"]) + workspace,
        "libs/till/pyproject.toml": dynamic("till", ["six"]),
        "libs/till/till/__init__.py": "__version__ = '2.7'\n",
        "tests/test_till.py": "import importlib.metadata as m\ndef test_it():\n    assert m.version('till') == '2.7'",
    }
    folder = with_old_six(SHOP | files)
    result = upgraded(sage, folder)
    assert (result["changed_files"], [gap for gap in result["gaps"] if "before" in gap]) == (["uv.lock"], [])
    packages = {one["name"]: one.get("version") for one in tomllib.loads((folder / "uv.lock").read_text())["package"]}
    assert (packages["shop"], packages["till"], packages["six"] != "1.14.0") == (None, None, True)
    assert uv(folder, "lock", "--check").returncode == 0


def test_an_index_that_is_only_published_to_does_not_stop_the_lock(sage):
    staging = '[[tool.uv.index]]\nname = "staging"\nurl = "file:///nowhere/simple"\nexplicit = true\n'
    folder = with_old_six(SHOP | {"pyproject.toml": pyproject(["six"]) + staging})
    assert upgraded(sage, folder)["changed_files"] == ["uv.lock"]


def test_no_release_is_younger_than_the_project_allows(sage):
    cutoff = '[tool.uv]\nexclude-newer = "2021-01-01T00:00:00Z"\n'
    folder = with_old_six({"pyproject.toml": pyproject(["six"]) + cutoff, "main.py": "import six\nprint(six.PY3)\n"})
    upgraded(sage, folder)
    assert (locked(folder)["six"], uv(folder, "lock", "--check").returncode) == ("1.15.0", 0)


def test_no_release_conflicts_with_a_group_that_the_run_does_not_use(sage):
    groups = '[dependency-groups]\nreports = ["requests==2.25.1"]\n'  # which needs idna<3
    folder = with_old_six({"pyproject.toml": pyproject(["six", "idna"]) + groups, "main.py": "import idna\nprint(1)\n"})
    upgraded(sage, folder)
    assert (locked(folder)["idna"], uv(folder, "lock", "--check").returncode) == ("2.10", 0)


def test_a_librarys_range_and_its_tests_pin_each_keep_their_place(sage, index):
    tests = '[dependency-groups]\ntests = ["pytest", "kit==1.0.0"]\n'
    for allowed, wanted in (("kit>=1.0", "kit>=1.0"), ("kit>=1.0,<2", "kit>=1.0,<3"), ("kit", "kit")):
        folder = write("shop", USES_KIT | {"pyproject.toml": pyproject([allowed]) + tests + HATCH})
        upgraded(sage, folder)
        document = tomllib.loads((folder / "pyproject.toml").read_text())
        assert (document["project"]["dependencies"], document["dependency-groups"]["tests"][1]) == (
            [wanted],
            "kit==2.0.0",
        )


def test_a_cap_in_an_extra_that_the_tests_need_is_widened_where_it_stands(sage, index):
    extras = '[project.optional-dependencies]\ncli = ["kit>=1.0,<2"]\n'
    files = {"pyproject.toml": pyproject([]) + extras + HATCH, "shop/__init__.py": "", "shop/cli.py": "import kit\n"}
    folder = write("shop", files | {"tests/test_cli.py": "import shop.cli\ndef test_kit():\n    assert shop.cli.kit"})
    assert upgraded(sage, folder)["changed_files"] == ["pyproject.toml"]
    assert b'cli = ["kit>=1.0,<3"]' in contents(folder)["pyproject.toml"]


def test_the_rest_moves_when_even_a_patch_release_breaks(sage, index):
    folder = write(
        "shop", {"requirements.txt": "kit==1.0.0\ntax==1.0.0\n", "main.py": "import kit, tax\nprint(tax.RATE)"}
    )
    upgraded(sage, folder)
    assert contents(folder)["requirements.txt"] == b"kit==2.0.0\ntax==1.0.0\n"


def test_the_rest_moves_when_a_release_changes_a_tests_parameters(sage, index):
    test = (
        "import codes, kit, pytest\n@pytest.mark.parametrize('c', codes.ALL)\ndef test_code(c):\n    assert c != 'd'\n"
    )
    listed = "codes==0.1; python_version < '3'\ncodes==1.0.1; python_version >= '3'\nkit==1.0.0\n"
    folder = write("shop", {"requirements.txt": listed, "test_codes.py": test})
    upgraded(sage, folder)
    assert contents(folder)["requirements.txt"].decode() == listed.replace("kit==1.0.0", "kit==2.0.0")


def test_a_package_that_its_users_bring_does_not_stop_an_upgrade(sage, index):
    tests = '[dependency-groups]\ntests = ["pytest", "kit==1.0.0"]\n'
    folder = write("shop", USES_KIT | {"pyproject.toml": pyproject([]) + tests + HATCH})
    assert sage("check", folder).code == 1
    assert any("No module named 'kit'" in gap for gap in upgraded(sage, folder)["gaps"])


def test_a_test_that_minds_being_watched_does_not_stop_an_upgrade(sage, index):
    test = "import sys, shop\ndef test_untraced():\n    assert sys.gettrace() is None\n"
    folder = write("shop", USES_KIT | {"requirements.txt": "kit==1.0.0\n", "tests/test_trace.py": test})
    assert any("could not be measured" in gap for gap in upgraded(sage, folder)["gaps"])


@pytest.mark.parametrize(
    ("extras", "error", "exit_code"),
    [('cli = ["click"]', "SystemExit", 0), ("", "SystemExit", 1), ('cli = ["click"]', "TypeError", 1)],
)
def test_a_command_that_does_not_load_is_a_gap_only_for_want_of_an_extra(sage, extras, error, exit_code):
    tables = f'[project.scripts]\nshop = "shop.__main__:main"\n[project.optional-dependencies]\n{extras}\n'
    files = {
        "pyproject.toml": pyproject(["six"]) + tables + HATCH,
        "shop/__main__.py": f"try:\n    import click\nexcept ImportError:\n    raise {error}('Install shop[cli]')\n",
    }
    ran = sage("check", write("shop", SHOP | files), "--json")
    is_a_gap = "the command shop does not load" in str(ran.json["gaps"])
    assert (ran.code, is_a_gap) == (exit_code, not exit_code), ran.said


@pytest.mark.parametrize(
    "settings",
    [
        '[tool.hatch.build.targets.wheel]\npackages = ["python/shop"]\n',
        '[tool.hatch.build]\ndev-mode-dirs = ["python"]\nsources = ["python"]\ninclude = ["python"]\n',
    ],
    ids=["by its wheel", "by its settings"],
)
def test_its_packages_are_found_outside_src(sage, settings):
    files = {path.replace("shop/", "python/shop/"): text for path, text in SHOP.items()}
    ran = sage("check", write("shop", files | {"pyproject.toml": pyproject(["six"]) + HATCH + settings}))
    assert ran.code == 0, ran.said


@pytest.mark.parametrize(("first", "exit_code"), [("True", 0), ("False", 1)])
def test_members_whose_tests_share_a_name_are_tested_apart(sage, first, exit_code):
    sources = "[tool.uv.sources]\none = { workspace = true }\ntwo = { workspace = true }\n"
    files = {"pyproject.toml": pyproject(["one", "two"]) + sources + '[tool.uv.workspace]\nmembers = ["libs/*"]\n'}
    for name, value in (("one", first), ("two", "True")):
        files |= {
            f"libs/{name}/pyproject.toml": pyproject([]).replace("shop", name)
            + '[dependency-groups]\nci = ["pytest", "pytest-mock"]\n',
            f"libs/{name}/{name}/__init__.py": f"WORKS = {value}\n",
            f"libs/{name}/tests/__init__.py": "",
            f"libs/{name}/tests/test_it.py": f"import {name}\ndef test_it(mocker):\n    assert {name}.WORKS\n",
        }
    ran = sage("check", write("shop", files), "--json")
    assert (ran.code, "libs/two/tests/test_it.py::test_it" in ran.out) == (exit_code, True), ran.said


def test_a_django_site_with_a_project_table_and_no_tests_is_served(sage):
    files = {
        "pyproject.toml": pyproject(["django"]),
        "manage.py": "import os, sys\nfrom django.core.management import execute_from_command_line\n"
        "os.environ['DJANGO_SETTINGS_MODULE'] = 'shop.settings'\nexecute_from_command_line(sys.argv)\n",
        "shop/__init__.py": "",
        "shop/settings.py": "SECRET_KEY = 'k'\nDEBUG = True\nROOT_URLCONF = 'shop.urls'\n",
        "shop/urls.py": "from django.http import JsonResponse\nfrom django.urls import path\n"
        "urlpatterns = [path('', lambda request: JsonResponse({}))]\n",
        "shop/tests.py": "from django.test import TestCase\n",
    }
    ran = sage("check", write("shop", files), "--json")
    assert (ran.code, "answers GET /" in ran.out) == (0, True), ran.said


def test_an_entry_for_another_python_stays_as_it_is(sage, index):
    listed = "kit<1.0.1; python_version < '3.8'\nkit>=1.0,<2; python_version >= '3.8'\n"
    folder = write("shop", USES_KIT | {"requirements.txt": listed})
    upgraded(sage, folder)
    other, own = contents(folder)["requirements.txt"].decode().splitlines()
    assert (other, "<3" in own) == (listed.splitlines()[0], True)


def test_a_package_that_no_run_loads_waits_to_be_named_and_is_then_a_gap(sage, index):
    folder = write("shop", USES_KIT | {"requirements.txt": "kit==1.0.0\ntax==1.0.0\n"})
    assert upgraded(sage, folder)["assurance"] == "tested"
    assert contents(folder)["requirements.txt"] == b"kit==2.0.0\ntax==1.0.0\n"
    result = sage("upgrade", folder, "tax", "--no-model", "--json").json
    assert (result["assurance"], [gap.rpartition(": ")[2] for gap in result["gaps"]]) == ("partial", ["tax 2.0.0."])


def test_a_member_gets_its_root_from_the_workspace_and_not_from_an_index(sage, index):
    sources = "[tool.uv.sources]\nkit = { workspace = true }\ntill = { workspace = true }\n"
    files = {
        "pyproject.toml": pyproject(["till"]).replace("shop", "kit")
        + sources
        + '[tool.uv.workspace]\nmembers = ["till"]\n',
        "till/pyproject.toml": pyproject(["kit>=1.0.1"]).replace("shop", "till"),
        "test_it.py": "import importlib.util\ndef test_it():\n    assert not importlib.util.find_spec('kit')\n",
    }
    ran = sage("check", write("shop", files))
    assert ran.code == 0, ran.said


def test_the_tests_get_a_members_extra_that_they_do_not_load_without(sage, index):
    workspace = '[tool.uv.sources]\ntill = { workspace = true }\n[tool.uv.workspace]\nmembers = ["libs/*"]\n'
    extras = '[project.optional-dependencies]\nvat = ["tax"]\n'
    files = {
        "pyproject.toml": pyproject(["till"]) + workspace,
        "libs/till/pyproject.toml": pyproject([]).replace("shop", "till") + extras,
        "libs/till/till/__init__.py": "import tax\n",
        "libs/till/tests/test_vat.py": "import till\ndef test_rate():\n    assert till.tax.RATE == 3\n",
    }
    ran = sage("check", write("shop", files))
    assert ran.code == 0, ran.said
