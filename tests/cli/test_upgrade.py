"""`sage upgrade` moves what it can, and never leaves a project worse than it came."""

import pytest
from packaging.version import Version
from support import contents, write
from support.locks import locked, locked_project, pyproject, uv
from support.pages import opened
from support.scripted import edit, repair

from sagecode.dependencies.bounds import capped, floored, raised
from sagecode.upgrading.planning import raised_to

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


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a>=2.0,<3", "a>=2.0,<4"),
        ("a~=2.1", "a>=2.1,<4"),
        ("a==2.*", "a>=2,<4"),
        ("a==2.1.4", "a==3.2.1"),
        ("a>=2", None),
    ],
)
def test_a_librarys_bound_only_widens(before, after):
    assert raised_to(before, old="2.1.4", new="3.2.1", floor=None, is_published=True) == after


def test_a_floor_stays_within_reach_of_the_oldest_python():
    assert raised_to("click>=8.1.3,<8.3", "8.2.0", "8.5.1", floor="8.1.8", is_published=False) == "click>=8.1.8,<8.6"
    assert raised_to("click==8.2.0", "8.2.0", "8.5.1", floor="8.1.8", is_published=False) is None


def test_poetrys_bounds_keep_their_style_and_its_lock_follows(sage):
    manifest = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.11"\n'
    manifest += 'tabulate = "^0.8.9"\nsix = "1.15.0"\n'
    lock = 'package = []\n[metadata]\nlock-version = "2.0"\n'
    folder = write("shop", {"main.py": TABLE, "pyproject.toml": manifest, "poetry.lock": lock})
    ran = sage("upgrade", folder, "--no-model", "--json")
    assert '+tabulate = "^' in ran.json["diff"]
    assert '+six = "1.' in ran.json["diff"]
    assert (ran.code, ran.json["changed_files"]) == (0, ["poetry.lock", "pyproject.toml"]), ran.json["unmet"]


@pytest.mark.slow
def test_code_that_uses_a_moved_package_and_never_runs_is_named(sage):
    files = {"main.py": TABLE, "old.py": "from tabulate import gone\n", "other.py": "import six\n"}
    folder = write("shop", files | {"requirements.txt": "tabulate==0.8.9\nsix==1.15.0\n"})
    ran = sage("upgrade", folder, "tabulate", "--no-model", "--json")
    assert ran.json["gaps"] == ["These lines never ran, so the upgrade may have broken them unseen: old.py:1."]


def test_a_ceiling_is_added_only_where_the_bound_would_admit_more():
    assert capped("a==2.1.4", "a<3") == "a==2.1.4"
    assert capped("a>=2.1", "a>=2,<3") == "a>=2.1,<3"
    assert capped("a>=2.1,<3", "a<2.3") == "a>=2.1,<2.3"


def test_a_floor_that_a_hold_needs_is_kept():
    assert floored("a<3", "a>=2.4,<3", "2.1") == "a>=2.4,<3"
    assert floored("a<3", "a>=2.1,<3", "2.1") == "a<3"
    assert floored("a==2.4.1", "a>=2.4,<3", "2.1") == "a==2.4.1"


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_when_nothing_can_move_the_project_is_delivered_as_it_came(sage):
    folder = write("shop", {"main.py": LEGACY, "requirements.txt": "packaging==21.3\nsix\n"})
    ran = sage("upgrade", folder, "--no-model", "--without", "older-releases", "-o", "out", "--json")
    assert ran.code == 1
    assert "InvalidVersion" in ran.json["unmet"][0]
    assert contents("out") == contents(folder)


@pytest.mark.slow
def test_results_that_a_release_changes_in_silence_go_to_the_model(sage, endpoint):
    program = "import six\nprint('new' if six.__version__ != '1.15.0' else 'old', 1)\n"
    folder = write("shop", {"main.py": program, "requirements.txt": "six==1.15.0\n"})
    endpoint.script(feedback=[repair(edit("'new' if", "'old' if"))])
    ran = sage("upgrade", folder, "--without", "older-releases", "--without", "integrity", "--json")
    assert ran.json["changed_files"] == ["main.py", "requirements.txt"]
    assert "Confirmed: the output is the same as before." in ran.err


@pytest.mark.slow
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


@pytest.mark.slow
def test_each_held_package_has_its_own_reason(sage):
    program = LEGACY + "print('it', 'is', 'old.' if six.__version__ == '1.15.0' else 'new.')\nimport tabulate\n"
    lists = {
        "requirements.in": "packaging\r\nsix\r\ntabulate>=0.8,<0.9  # tables\r\n",
        "requirements.txt": "packaging==21.2\nsix==1.15.0\ntabulate==0.8.9\n",
    }
    folder = write("shop", lists | {"main.py": program})
    ran = sage("upgrade", folder, "--no-model", "--apply", "--json")
    summary = sage("export", ran.id, "--format", "summary").out
    reasons = {line.split("**")[1]: line for line in summary.splitlines() if line.startswith("- **")}
    assert "moves only to 21.3" in reasons["packaging"]
    assert "InvalidVersion" in reasons["packaging"]
    assert "the output changes" in reasons["six"]
    assert "'it is old.' where this gives 'it is new.'" in reasons["six"]
    assert b"<0.9" not in contents(folder)["requirements.in"]
    assert contents(folder)["requirements.in"].endswith(b"  # tables\r\n")


SERVER = """import six
from http.server import BaseHTTPRequestHandler, HTTPServer
IS_OLD = six.__version__ == "1.15.0"
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write({body})
print("serving", IS_OLD, flush=True)
HTTPServer(("127.0.0.1", 0), Handler).serve_forever()
"""


@pytest.mark.slow
@pytest.mark.parametrize(("body", "code"), [("b'same'", 0), ("b'old' if IS_OLD else b'new'", 1)])
def test_a_service_is_compared_by_its_replies_and_not_by_its_log(sage, body, code):
    folder = write("shop", {"main.py": SERVER.format(body=body), "requirements.txt": "six==1.15.0\n"})
    ran = sage("upgrade", folder, "--no-model", "--without", "older-releases")
    assert ran.code == code
    assert ("showed 'old' where this gives 'new'" in ran.err) == bool(code)


@pytest.mark.slow
def test_a_hold_that_passes_ends_the_search_and_names_no_other_package(sage):
    files = {
        "main.py": "from jinja2 import escape\nimport six\nprint(escape(1), {'1.15.0': 2}[six.__version__])\n",
        "test_main.py": "import main\n\n\ndef test_it():\n    assert main.escape('&') == '&amp;'\n",
        "requirements.txt": "jinja2==3.0.3\nsix==1.15.0\n",
        "requirements-dev.txt": "pytest==8.0.0\n",
    }
    ran = sage("upgrade", write("shop", files), "--no-model", "--json")
    assert ran.json["pins"] == ["six==1.15.0"]
    trials = [line.strip() for line in ran.err.splitlines() if "Trying" in line]
    assert trials
    assert len(trials) == len(set(trials))
