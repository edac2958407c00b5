"""A run passes only if what its owner then installs and runs is as good as what SAGE saw."""

import pytest
from support import contents, write
from support.locks import pyproject, uv
from support.scripted import edit, repair
from support.wheels import index_of, wheel_of

pytestmark = pytest.mark.slow

OLD = "def gross(net):\n    return net * 120 // 100\n\ndef label(text, upper=False):\n    return text\n\nlegacy = 1\n"
NEW = "def gross(net):\n    return net * 2\n\ndef label(text):\n    return text\n"


@pytest.fixture
def index(tmp_path, monkeypatch):
    wheels = wheel_of("rates", "1.0.0", {"rates.py": OLD, "rates_extra.py": ""})
    wheels |= wheel_of("rates", "2.0.0", {"rates.py": NEW})
    folder = index_of(tmp_path / "index", wheels)
    monkeypatch.setenv("UV_INDEX", folder.as_uri())
    return folder


def upgraded(sage, program, *flags):
    write("shop", {"requirements.txt": "rates==1.0.0\n", "main.py": f"import sys, rates\n{program}\n"})
    ran = sage("upgrade", "shop", "--apply", "--json", *flags)
    return ran, b"2.0.0" in contents("shop")["requirements.txt"]


SERVICE = """from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(400 if rates.gross(100) == 120 else 415)

HTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
"""


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        ("open('out.html', 'w').write(f'<p>{rates.gross(100)}</p>')", "<p>120</p>"),
        ("for n in range(20000):\n    print('row', rates.gross(100) if n == 9000 else 0)", "row 120"),
        (SERVICE, "415"),
        ("if sys.argv[1:]:\n    print(rates.legacy)", "legacy"),
        ("def rare():\n    return rates.label(\n        'a', upper=True)", "upper"),
        ("def rare():\n    from rates import legacy", "legacy"),
        ("def rare():\n    import rates_extra", "rates_extra"),
    ],
    ids=["a file", "the middle of the output", "a status", "a name", "a parameter", "an import", "a module"],
)
def test_what_a_release_breaks_out_of_sight_holds_it_back(sage, index, program, reason):
    ran, has_moved = upgraded(sage, program, "--no-model")
    assert (ran.code, has_moved, reason in ran.json["unmet"][0]) == (1, False, True), ran.out


@pytest.mark.parametrize(
    "rare",
    [
        "return rates.never_there",
        "if hasattr(rates, 'legacy'):\n        return rates.legacy",
        "try:\n        from rates import legacy\n    except ImportError:\n        pass",
    ],
    ids=["broken before", "asks first", "copes"],
)
def test_what_the_release_does_not_break_holds_nothing_back(sage, index, rare):
    ran, has_moved = upgraded(sage, f"print(rates.label('a'))\ndef rare():\n    {rare}", "--no-model")
    assert (ran.code, has_moved) == (0, True), ran.out


@pytest.mark.parametrize(
    ("listed", "after"),
    [("base==1.0\nbills==1.0\n", "added==1.0\nbase==2.0\nbills==2.0\n"), ("bills==1.0\n", "bills==2.0\n")],
    ids=["frozen", "direct only"],
)
def test_a_list_that_pinned_everything_still_does(sage, tmp_path, monkeypatch, listed, after):
    wheels = wheel_of("base", "1.0", {}) | wheel_of("base", "2.0", {}) | wheel_of("added", "1.0", {})
    wheels |= wheel_of("bills", "1.0", {"bills.py": ""}, ["base"])
    wheels |= wheel_of("bills", "2.0", {"bills.py": ""}, ["base", "added"])
    monkeypatch.setenv("UV_INDEX", index_of(tmp_path / "index", wheels).as_uri())
    write("shop", {"requirements.txt": listed, "main.py": "import bills\nprint(1)\n"})
    ran = sage("upgrade", "shop", "--apply", "--no-model")
    assert (ran.code, contents("shop")["requirements.txt"].decode()) == (0, after), ran.out


def test_the_library_that_a_broken_line_imports_is_held_back_first(sage, index):
    files = {"main.py": "import other\nprint(1)\n", "other.py": "import rates\ndef rare():\n    return rates.legacy\n"}
    write("shop", files | {"requirements.txt": "rates==1.0.0\nsix==1.15.0\nidna==3.4\n"})
    ran = sage("upgrade", "shop", "--no-model", "--json")
    trials = [line.strip() for line in ran.err.splitlines() if "Trying" in line]
    assert (ran.json["pins"], trials[0].startswith("Trying rates 1.0")) == (["rates==1.0.0"], True), ran.err
    assert "six" not in trials[0].partition(";")[0]


def test_a_pre_release_is_kept_where_its_final_release_breaks_the_project(sage, tmp_path, monkeypatch):
    wheels = wheel_of("rates", "2.0b1", {"rates.py": OLD}) | wheel_of("rates", "2.0", {"rates.py": NEW})
    monkeypatch.setenv("UV_INDEX", index_of(tmp_path / "index", wheels).as_uri())
    write("shop", {"requirements.txt": "rates==2.0b1\nsix==1.15.0\n", "main.py": "import rates\nprint(rates.legacy)\n"})
    ran = sage("upgrade", "shop", "--apply", "--no-model")
    rates, six = contents("shop")["requirements.txt"].decode().split()
    assert (ran.code, rates, six != "six==1.15.0") == (0, "rates==2.0b1", True), ran.out


def test_a_model_migrates_code_that_never_runs(sage, index, endpoint):
    endpoint.script(feedback=repair(edit(", upper=True)", ").upper()")))
    program = "print(1)\ndef rare():\n    return rates.label('a', upper=True)"
    ran, has_moved = upgraded(sage, program, "--without", "older-releases")
    assert (ran.code, has_moved, "upper" in endpoint.asked("feedback")[0].prompt) == (0, True, True)


def test_a_file_that_cannot_be_compared_is_a_gap(sage, index):
    ran, _ = upgraded(sage, "print(1)\nopen('out.bin', 'wb').write(bytes([0, rates.gross(100)]))", "--no-model")
    assert (ran.json["assurance"], "out.bin" in ran.json["gaps"][0]) == ("partial", True)
    assert "clauses" not in ran.err


def test_a_lock_that_would_keep_the_failing_release_fails_the_run(sage):
    source = '[[tool.poetry.source]]\nname = "own"\nurl = "file:///company/simple"\npriority = "explicit"\n'
    files = {
        "pyproject.toml": '[tool.poetry]\nname = "shop"\n[tool.poetry.dependencies]\nhumanize = ">=3"\n' + source,
        "poetry.lock": '[[package]]\nname = "humanize"\nversion = "4.0.0"\n',
        "main.py": "import humanize\nprint(humanize.metric(1500, 'V'))\n",
    }
    ran = sage("fix", write("shop", files), "--no-model", "--json")
    assert (ran.code, "poetry update --lock humanize" in ran.json["unmet"][0]) == (1, True)


def test_a_result_that_does_not_lock_for_its_oldest_python_fails(sage, endpoint):
    folder = write("shop", {"pyproject.toml": pyproject(["click<8.2"], ">=3.9")})
    write(folder, {"main.py": "from click.exceptions import NoArgsIsHelpError\nprint(1)\n"})
    assert uv(folder, "lock").returncode == 0
    endpoint.script(feedback=repair(add=["click>=8.2"]))
    ran = sage("fix", folder, "--without", "older-releases", "--without", "rules", "--json")
    assert (ran.code, "`uv lock` fails" in str(ran.json["unmet"])) == (1, True), ran.out


@pytest.mark.parametrize(("needs", "exit_code"), [("['RATES'.lower()]", 1), ("open('requirements.txt')", 0)])
def test_a_pin_must_reach_the_list_that_setup_py_computes(sage, index, endpoint, needs, exit_code):
    files = {
        "setup.py": f"from setuptools import setup\nsetup(name='shop', install_requires=list({needs}))\n",
        "requirements.txt": "rates\n",
        "main.py": "import rates\nprint(rates.legacy)\n",
    }
    endpoint.script(feedback=repair(add=["rates<2"]))
    ran = sage("fix", write("shop", files), "--without", "older-releases", "--json")
    assert (ran.code, "rates<2" in ran.json["diff"]) == (exit_code, True), ran.out


def test_a_workspace_is_run_with_its_lock_from_a_member_and_from_its_root(sage, index):
    member = '[project]\nname = "app"\nversion = "0"\nrequires-python = ">=3.11"\ndependencies = ["rates"]\n'
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]\n',
        "packages/app/pyproject.toml": member,
        "packages/app/main.py": "import rates\nprint('gross', rates.gross(100))\n",
    }
    assert uv(write("shop", files), "lock", "--index", index.as_uri(), "-P", "rates==1.0.0").returncode == 0
    assert sage("check", "shop/packages/app", "--expect-output", "gross 120").code == 0
    assert sage("check", "shop", "--command", "python packages/app/main.py", "--expect-output", "gross 120").code == 0


def test_a_python_that_is_too_old_to_run_is_not_vouched_for(sage):
    folder = write("shop", {".python-version": "3.7\n", "main.py": "print('a.csv'.removesuffix('.csv'))\n"})
    refused = sage("check", folder)
    assert (refused.code, "--python" in refused.err) == (2, True)
    assert sage("check", folder, "--python", "3.11").code == 0
    write(folder, {".python-version": "2.7\n"})
    assert "Python 2.7" in sage("check", folder, "--json").json["gaps"][0]


def test_a_setup_py_that_pip_cannot_run_is_repaired(sage, endpoint):
    setup = "import gone_for_good\nfrom setuptools import setup\nsetup(name='shop', version='1', py_modules=['shop'])\n"
    test = "import shop\n\ndef test_rate():\n    assert shop.RATE == 2\n"
    folder = write("shop", {"setup.py": setup, "shop.py": "RATE = 2\n", "test_shop.py": test})
    checked = sage("check", folder, "--command", "pytest", "--json")
    assert (checked.code, "gone_for_good" in checked.json["unmet"][0]) == (1, True)
    endpoint.script(feedback=repair(edit("import gone_for_good\n", "", "setup.py")))
    fixed = sage("fix", folder, "--command", "pytest", "--json")
    assert (fixed.code, fixed.json["changed_files"]) == (0, ["setup.py"])
    assert "import gone_for_good" in endpoint.asked("feedback")[0].prompt
