"""A project runs with its locked releases, and its lock follows a repair."""

import re
from pathlib import Path

import pytest
from support import contents, write
from support.locks import locked, locked_project, pyproject, uv

VERSIONS = "from importlib.metadata import version\nprint(version('tabulate'), version('six'))\n"
OLD = ["tabulate==0.8.9", "six==1.15.0"]
NEEDS_NEWER = "from tabulate import SEPARATING_LINE\nprint('ok')\n"
POETRY = {
    "pyproject.toml": '[tool.poetry]\nname = "shop"\n\n[tool.poetry.dependencies]\ntabulate = ">=0.8"\nsix = "^1.10"\n',
    "poetry.lock": """
[[package]]
name = "six"
version = "1.12.0"
markers = "python_version < \\"3.8\\""

[[package]]
name = "six"
version = "1.15.0"
markers = "python_version >= \\"3.8\\""

[[package]]
name = "tabulate"
version = "0.8.9"
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("lock", ["uv.lock", "pylock.toml", "pylock.toml with no index", "poetry.lock"])
def test_it_runs_with_exactly_the_locked_releases(sage, lock):
    if lock == "poetry.lock":
        folder = write("shop", POETRY | {"main.py": VERSIONS})
    else:
        folder = locked_project(["tabulate", "six"], OLD, {"main.py": VERSIONS})
    if lock.startswith("pylock.toml"):
        exported = uv(folder, "export", "--format=pylock.toml").stdout
        write(folder, {"pylock.toml": re.sub("(?m)^index = .*", "", exported) if "no index" in lock else exported})
        (folder / "uv.lock").unlink()
    assert sage("check", folder, "--expect-output", "0.8.9 1.15.0").code == 0


@pytest.mark.slow
def test_a_stale_lock_keeps_what_still_fits_and_is_reported(sage):
    folder = locked_project(["tabulate", "six"], OLD, {"main.py": VERSIONS})
    write(folder, {"pyproject.toml": pyproject(["tabulate==0.9.0", "six"])})
    ran = sage("fix", folder, "--no-model", "--json", "--expect-output", "0.9.0 1.15.0")
    assert ran.json["stop_reason"] == "already_works"
    assert ran.json["changed_files"] == []
    assert "uv.lock is out of date: it has no release for tabulate==0.9.0" in ran.json["gaps"][0]


@pytest.mark.slow
def test_a_lock_that_is_behind_moves_only_the_package_at_fault(sage):
    folder = locked_project(["tabulate", "six"], OLD, {"main.py": NEEDS_NEWER})
    assert sage("check", folder).code == 1
    ran = sage("fix", folder, "--no-model", "--without", "older-releases", "--apply", "--json")
    assert ran.json["changed_files"] == ["uv.lock"]
    assert locked(folder)["six"] == "1.15.0"
    assert sage("check", folder).code == 0


@pytest.mark.slow
def test_a_new_requirement_is_locked_from_the_index_that_the_lock_named(sage, monkeypatch, tmp_path):
    folder = locked_project(["six"], ["six==1.15.0"], {"main.py": "import six, tabulate\nprint('ok')\n"})
    with monkeypatch.context() as machine:
        machine.setenv("UV_FIND_LINKS", str(tmp_path))
        machine.setenv("UV_INDEX", tmp_path.as_uri())
        ran = sage("fix", folder, "--no-model", "--apply", "--json")
    assert ran.json["changed_files"] == ["pyproject.toml", "uv.lock"]
    assert locked(folder)["six"] == "1.15.0"
    assert uv(folder, "lock", "--check").returncode == 0


@pytest.mark.slow
def test_poetrys_lock_is_left_to_poetry_with_the_command(sage):
    folder = write("shop", POETRY | {"main.py": NEEDS_NEWER})
    ran = sage("fix", folder, "--no-model", "--without", "older-releases", "--json")
    assert "run `poetry update --lock tabulate`. What was verified is tabulate==" in " ".join(ran.json["unmet"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", ['registry = "file:///company/simple"', 'git = "file:///company/six#0"', 'path = "six.whl"']
)
def test_a_package_that_is_locked_to_another_place_is_never_the_public_one(sage, source):
    folder = locked_project(["python-dateutil"], ["python-dateutil==2.8.2"], {"main.py": "import dateutil\n"})
    lock = folder / "uv.lock"
    lock.write_text(re.sub(r'(name = "six"\nversion = .*\nsource = ).*', rf"\1{{ {source} }}", lock.read_text()))
    ran = sage("fix", folder, "--no-model")
    assert ran.code == 2
    assert "uv.lock takes six from" in ran.err


def test_a_damaged_lock_is_named_and_nothing_changes(sage):
    folder = write("shop", POETRY | {"main.py": VERSIONS, "poetry.lock": "<<<<<<< HEAD\n" + POETRY["poetry.lock"]})
    before = contents(folder)
    ran = sage("fix", folder, "--no-model", "--apply")
    assert ran.code == 2
    assert "poetry.lock cannot be read" in ran.err
    assert contents(Path("shop")) == before


@pytest.mark.slow
def test_an_added_requirement_goes_into_the_in_file_and_is_pinned_with_what_it_needs(sage):
    lists = {"requirements.in": "tabulate", "requirements.txt": "tabulate==0.8.9\n    # via -r requirements.in\n"}
    folder = write("shop", lists | {"main.py": "import jinja2, tabulate\nprint(1)\n"})
    assert sage("fix", folder, "--no-model", "--apply").code == 0
    assert (folder / "requirements.in").read_text().lower() == "tabulate\njinja2\n"
    pinned = re.findall(r"(?m)^(\w+)==", (folder / "requirements.txt").read_text().lower())
    assert pinned == ["tabulate", "jinja2", "markupsafe"]


@pytest.mark.slow
def test_a_repairs_pin_goes_into_the_in_file(sage):
    program = "from packaging.version import parse\nprint(type(parse('two')).__name__, 2)\n"
    lists = {"requirements.in": "packaging>=20\n", "requirements.txt": "packaging==24.0\n"}
    folder = write("shop", lists | {"main.py": program})
    assert sage("fix", folder, "--no-model", "--apply").code == 0
    assert (folder / "requirements.in").read_text() == "packaging>=20,<22\n"
    assert (folder / "requirements.txt").read_text().startswith("packaging==21.3\npyparsing==")
