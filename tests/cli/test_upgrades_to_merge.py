"""An upgrade breaks nothing out of sight, and is made as its maintainer would make it."""

import pytest
from support import contents, write
from support.locks import locked, locked_project, pyproject, uv
from support.repositories import committed, git
from support.scripted import edit, repair
from support.wheels import index_of, wheel_of

pytestmark = pytest.mark.slow

WARNS = """import warnings
def start(settings):
    if "OLD_STORE" in settings:
        warnings.warn("The OLD_STORE setting will be removed. Use STORES.", DeprecationWarning)
def save(hooks=()):
    for hook in hooks:
        hook()
def tidy():
    warnings.warn("tidy() will be removed", DeprecationWarning, stacklevel=2)
def inner():
    tidy()
def total(value):
    return value
add_up = total
"""
SILENT = """def start(settings): pass
def save(hooks=()): pass
def tidy(): pass
def inner(): pass
def add_up(value):
    return value
"""
LIBRARY = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'


@pytest.fixture
def index(tmp_path, monkeypatch):
    wheels = wheel_of("kit", "1.0.0", {"kit.py": WARNS.replace("add_up = total", "")})
    wheels |= wheel_of("kit", "1.5.0", {"kit.py": WARNS}) | wheel_of("kit", "2.0.0", {"kit.py": SILENT})
    for version, rate in (("1.0.0", 2), ("2.0.0", 3)):
        wheels |= wheel_of("tax", version, {"tax.py": f"RATE = {rate}\n"}) | wheel_of("safe", version, {"safe.py": ""})
    wheels |= wheel_of("client", "1.0.0", {"client.py": "import kit\ndef get():\n    return kit.total(7)\n"}, ["kit"])
    wheels |= wheel_of("client", "1.2.0", {"client.py": "import kit\ndef get():\n    return kit.add_up(7)\n"}, ["kit"])
    monkeypatch.setenv("UV_INDEX", index_of(tmp_path / "index", wheels).as_uri())


def shop(program, requirements="kit==1.5.0\n"):
    return write("shop", {"requirements.txt": requirements, "main.py": f"import kit\nprint('total', 1)\n{program}\n"})


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (
            "SETTINGS = {'OLD_STORE': 'archive'}\nkit.start(SETTINGS)",
            "main.py:3: the old release warned: The OLD_STORE",
        ),
        ("kit.tidy()", "main.py:3: the old release warned: tidy()"),
        ("def audit():\n    open('/dev/null', 'w')\nkit.save([audit])", "main.py:4: open("),
    ],
    ids=["a setting", "a call", "a hook"],
)
def test_what_the_new_release_ignores_holds_it_back(sage, index, program, reason):
    ran = sage("upgrade", shop(program), "--no-model", "--json")
    assert (ran.code, reason in ran.json["unmet"][0]) == (1, True), ran.out


@pytest.mark.parametrize(
    "program",
    ["kit.inner()", "def add():\n    if not hasattr(kit, 'total'):\n        return 1\n    return 2\nadd()"],
    ids=["the library's own affair", "code for both releases"],
)
def test_what_is_no_fault_holds_nothing_back(sage, index, program):
    assert sage("upgrade", shop(program), "--no-model").code == 0


def test_the_model_is_asked_before_any_search_and_answers_the_warning(sage, index, endpoint):
    endpoint.script(feedback=[repair(edit("OLD_STORE", "STORES"))])
    ran = sage("upgrade", shop("kit.start({'OLD_STORE': 'archive'})"), "--json")
    assert (ran.code, ran.json["pins"], "Trying" in ran.err) == (0, [], False), ran.err


def test_a_repair_answers_for_the_code_that_its_run_does_not_reach(sage, index, endpoint):
    folder = shop("print(kit.total(2))\ndef rare():\n    return kit.total(3)\nif not kit:\n    rare()", "kit\n")
    endpoint.script(feedback=[repair(edit("total(2)", "add_up(2)")), repair(edit("total(3)", "add_up(3)"))])
    ran = sage("fix", folder, "--without", "rules", "--apply")
    assert (ran.code, b"kit.total" in contents(folder)["main.py"]) == (0, False), ran.err


def test_a_right_migration_is_not_blamed_for_another_package(sage, index):
    folder = shop("import tax\nprint(kit.total(2), tax.RATE)", "kit==1.5.0\ntax==1.0.0\n")
    ran = sage("upgrade", folder, "--no-model", "--apply", "--json")
    assert contents(folder)["requirements.txt"] == b"kit==2.0.0\ntax==1.0.0\n", ran.err


def test_an_old_pin_is_raised_before_its_neighbour_is_capped(sage, index):
    folder = write("shop", {"requirements.txt": "client==1.0.0\n", "main.py": "import client\nprint(client.get())\n"})
    ran = sage("fix", folder, "--no-model", "--apply", "--json")
    assert (contents(folder)["requirements.txt"], ran.json["pins"]) == (b"client==1.2.0\n", [])


def test_a_librarys_floor_rises_only_as_far_as_its_code_needs(sage, index, endpoint):
    files = {
        "pyproject.toml": pyproject(["kit>=1.0,<1.1", "safe>=1.0,<2"]) + LIBRARY,
        "shop/__init__.py": "import kit, safe\n\ndef price():\n    return kit.total(2)\n",
        "tests/test_shop.py": "import shop\n\ndef test_price():\n    assert shop.price() == 2\n",
    }
    endpoint.script(feedback=[repair(edit("total", "add_up", "shop/__init__.py"))])
    assert sage("upgrade", write("shop", files), "--without", "rules", "--apply").code == 0
    assert b"['kit>=1.5,<2.1', 'safe>=1.0,<3']" in contents("shop")["pyproject.toml"]


def test_a_lock_holds_a_package_back_with_no_new_bound(sage):
    program = "import six\nfrom packaging.version import parse\nprint(type(parse('two')).__name__, 2)\n"
    folder = locked_project(["packaging", "six >= 1.0"], ["packaging==21.3", "six==1.15.0"], {"main.py": program})
    ran = sage("upgrade", folder, "--no-model", "--apply", "--json")
    assert (ran.code, ran.json["changed_files"]) == (0, ["uv.lock"]), ran.err
    assert (locked(folder)["packaging"], locked(folder)["six"] != "1.15.0") == ("21.3", True)
    assert uv(folder, "lock", "--check").returncode == 0


def test_a_branch_has_the_safe_updates_and_then_each_migration(sage, index):
    program = "import kit, safe, tax\nprint(kit.total(2), tax.RATE)\n"
    folder = committed("shop", {"main.py": program, "requirements.txt": "kit==1.5.0\nsafe==1.0.0\ntax==1.0.0\n"})
    assert sage("upgrade", folder, "--no-model", "--branch", "newer").code == 0
    assert git(folder, "log", "--format=%s", "main..newer").splitlines() == [
        "Upgrade to kit 2.0.0",
        "Upgrade to safe 2.0.0",
    ]
    assert git(folder, "show", "newer~:requirements.txt") == "kit==1.5.0\nsafe==2.0.0\ntax==1.0.0\n"
    assert git(folder, "show", "newer~:main.py") == program


def test_a_test_that_needs_an_old_release_puts_no_bound_on_a_librarys_users(sage, index):
    files = {
        "pyproject.toml": pyproject(["kit"]) + '[project.optional-dependencies]\ntest = ["pytest"]\n' + LIBRARY,
        "shop/__init__.py": "import kit\n",
        "tests/test_shop.py": "import kit, shop\n\ndef test_price():\n    assert kit.total(2) == 2\n",
    }
    assert sage("fix", write("shop", files), "--no-model", "--apply").code == 0
    assert b"dependencies = ['kit']" in contents("shop")["pyproject.toml"]
    assert b'"kit<2"' in contents("shop")["pyproject.toml"]


def test_the_tests_get_an_extra_that_they_do_not_load_without(sage, index):
    files = {
        "pyproject.toml": pyproject([]) + '[project.optional-dependencies]\ncli = ["kit"]\n' + LIBRARY,
        "shop/__init__.py": "",
        "shop/cli.py": "try:\n    import kit\nexcept ImportError:\n    raise SystemExit('Install shop[cli]')\n",
        "tests/test_shop.py": "from shop import cli\n\ndef test_cli():\n    assert cli.kit.add_up(2) == 2\n",
    }
    assert sage("check", write("shop", files)).code == 0


def test_the_pins_that_tox_installs_move_with_their_compiled_file(sage, index):
    compiled = (
        "# pip-compile --all-extras pyproject.toml\nclient==1.2.0\n    # via shop\nkit==1.5.0\n    # via client\n"
    )
    files = {
        "pyproject.toml": pyproject(["client"]),
        "requirements-dev.txt": compiled,
        "tox.ini": "[testenv]\ndeps = -r requirements-dev.txt\ncommands = pytest\n",
        "test_shop.py": "import client\n\ndef test_get():\n    assert client.get() == 7\n",
    }
    assert sage("upgrade", write("shop", files), "--no-model", "--apply").code == 0
    assert b"kit==2.0.0" in contents("shop")["requirements-dev.txt"]
