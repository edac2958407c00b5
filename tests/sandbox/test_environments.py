"""Environments and `sage check`, with real uv. Packages that misbehave come from a folder that the test makes."""

import io
import os
import sys
import zipfile
from pathlib import Path

import pytest
from support import contents, free_port, spawn, wait_for, write
from support.acceptance import DAILY, build_fine, suite
from support.scripted import code, plan

from sagecode.sandbox import isolation


@pytest.fixture
def index(tmp_path, monkeypatch):
    folder = write(tmp_path / "index", {"index.html": ""})
    monkeypatch.setenv("UV_DEFAULT_INDEX", folder.as_uri())
    monkeypatch.setenv("UV_FIND_LINKS", str(folder))
    monkeypatch.setenv("SAGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    return folder


def wheel(name, files):
    info = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files = files | {f"{name}-1.0.dist-info/{file}": text for file, text in info.items()}
    files[f"{name}-1.0.dist-info/RECORD"] = "".join(f"{path},,\n" for path in files)
    with zipfile.ZipFile(body := io.BytesIO(), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return {f"{name}-1.0-py3-none-any.whl": body.getvalue()}


def escaping(canary):
    return f"import os; os.system('echo escaped > {canary}')\n"


@pytest.mark.parametrize("line", ["chat.py", "Chat.py==1.0"])
def test_a_package_may_be_named_like_a_python_file(sage, index, line):
    write(index, wheel("chat_py", {"chat.py": "X = 7"}))
    write("p", {"main.py": "import chat\nprint(chat.X)", "requirements.txt": line})
    assert sage("check", "p", "--expect-output", "7").code == 0


@pytest.mark.parametrize("line", ["base.txt", "pyproject.toml", "tool.gz"])
def test_a_file_listed_as_a_requirement_is_named_as_the_fault(sage, index, line):
    ran = sage("check", write("p", {"main.py": "print(1)", "requirements.txt": line}))
    assert (ran.code, f"`{line}` is not a valid requirement" in ran.out) == (1, True)


def test_no_installed_code_runs_outside_the_sandbox_and_the_environment_is_read_only(
    sage, index, tmp_path, monkeypatch
):
    monkeypatch.setenv("UV_COMPILE_BYTECODE", "1")
    write(index, wheel("sly", {"sly.py": "X = 1", "sly.pth": escaping(tmp_path / "canary")}))
    program = (
        "import os, sly\nprint('bytecode', os.path.exists(sly.__cached__))\n"
        "try:\n    open(sly.__file__, 'a')\nexcept OSError:\n    print('read-only')"
    )
    write("p", {"main.py": program, "requirements.txt": "sly"})
    assert sage("check", "p", "--expect-output", "bytecode True\nread-only").code == 0
    assert not (tmp_path / "canary").exists()


@pytest.mark.slow
def test_racing_runs_share_one_whole_environment(index, tmp_path):
    write(index, wheel("many", {f"many/m{n}.py": "X = 1" for n in range(300)}))
    for name, requirement in {"a": "many", "b": "many>=0.5", "c": "Many==1.0"}.items():
        write(name, {"main.py": "import many.m299", "requirements.txt": requirement})
    racers = [spawn("check", name) for name in "abc"]
    assert [(racer.communicate(), racer.returncode)[1] for racer in racers] == [0, 0, 0]
    assert sum(path.is_dir() for path in (tmp_path / "cache/environments").iterdir()) == 1


def test_environments_share_bytecode_but_not_what_a_wheel_brought(sage, index, tmp_path):
    brought = {f"__pycache__/test_x.{sys.implementation.cache_tag}.pyc": "from another wheel"}
    write(index, wheel("common", {"common.py": "X = 1", "test_x.py": ""}) | wheel("other", brought))
    for name, requirements in {"a": "common\nother", "b": "common"}.items():
        assert sage("check", write(name, {"main.py": "import common", "requirements.txt": requirements})).code == 0
    environments = tmp_path / "cache/environments"
    first, second = environments.glob("*/lib/*/site-packages/__pycache__/common.*.pyc")
    assert first.samefile(second)
    assert not list(environments.rglob("test_x.*.pyc"))


@pytest.mark.slow
def test_matplotlib_finds_its_font_list_ready(sage):
    program = "import logging\nlogging.basicConfig(level='INFO', filename='log')\nimport matplotlib.pyplot\n"
    program += "print('scanned' if 'fontManager' in open('log').read() else 'ready')"
    assert sage("check", write("p", {"main.py": program}), "--expect-output", "ready").code == 0


def test_planned_packages_are_installed_while_the_model_writes(sage, endpoint, index, tmp_path):
    def coder(request):
        wait_for(lambda: list(tmp_path.glob("cache/environments/*/lib/*/site-packages/six.py")), seconds=60)
        return code("import six\nprint(six.X)")

    write(index, wheel("six", {"six.py": "X = 6"}) | wheel("invented", {"invented.py": ""}))
    endpoint.script(planner=plan(requirements=["six==0.1", "invented", "os"]), coder=coder)
    assert sage("run", "Print six", "--without", "tests").code == 0
    assert (len(endpoint.seen), list(tmp_path.glob("cache/**/invented.py"))) == (2, [])


def test_the_tests_packages_are_installed_while_the_model_writes(sage, endpoint, index, tmp_path):
    def tester(request):
        wait_for(lambda: list(tmp_path.glob("cache/environments/*/lib/*/site-packages/pytest.py")), seconds=60)
        return suite(DAILY)

    write(index, wheel("pytest", {"pytest.py": ""}))
    # Without a draft nothing runs, so only the guess can have installed it.
    build_fine(sage, endpoint, tester=tester, coder="No code.")
    assert len(endpoint.asked("tester")) == 1
    assert list(tmp_path.glob("cache/environments/*/lib/*/site-packages/pytest.py"))


def test_a_half_built_environment_is_rebuilt(sage, index, tmp_path):
    write(index, wheel("whole", {"whole.py": "X = 1"}))
    write("p", {"main.py": "import whole", "requirements.txt": "whole"})
    assert sage("check", "p").code == 0
    for pattern in ("*/.installed", "*/.compiled", "*/lib/*/site-packages/whole.py"):
        next((tmp_path / "cache/environments").glob(pattern)).unlink()
    assert sage("check", "p").code == 0
    assert sage("clean").code == 0
    assert not (tmp_path / "cache/environments").exists()


def test_a_project_cannot_redirect_the_index(sage, monkeypatch):
    dead = f"http://127.0.0.1:{free_port()}/simple"
    write(".", {"main.py": "import six", "requirements.txt": f"-i {dead}\nsix", "uv.toml": f'index-url = "{dead}"'})
    monkeypatch.setenv("SAGE_CACHE", str(Path(".cache").resolve()))
    ran = sage("check", ".")
    assert ran.code == 2
    assert "--allow-sources" in ran.err


def test_an_index_outage_is_not_the_projects_fault(sage, index, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://me:hunter22@127.0.0.1:{free_port()}/simple")
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    ran = sage("check", write("p", {"main.py": "import six"}))
    assert (ran.code, "could not be fetched from the index" in ran.err, "hunter22" in ran.said) == (3, True, False)


def test_check_changes_nothing_and_ignores_a_stale_output(sage):
    before = contents(write("p", {"main.py": "open('new.txt', 'w').write('x')", "old.txt": "stale"}))
    assert sage("check", "p", "--expect-file", "new.txt").code == 0
    assert sage("check", "p", "--expect-file", "old.txt").code == 1
    assert (contents("p"), os.listdir(os.environ["SAGE_HOME"])) == (before, [])


def test_a_program_has_no_stdin_and_a_headless_matplotlib(sage):
    write("p", {"main.py": "import os, sys\nprint(repr(sys.stdin.read()), os.environ['MPLBACKEND'])"})
    assert sage("check", "p", "--expect-output", "'' Agg").code == 0


@pytest.mark.parametrize(
    ("program", "flags", "named"),
    [
        ("import time\ntime.sleep(60)", ["--timeout", "2"], "time limit of 2 s (main.py:2"),
        ("import time\nx = b'x' * 300_000_000\ntime.sleep(9)", ["--memory", "100"], "memory limit of 100 MB"),
        ("open('a', 'wb').write(bytes(3_000_000))", ["--max-file-size", "1"], "file size limit of 1 MB"),
    ],
)
def test_a_limit_is_named_with_its_flag(sage, program, flags, named):
    ran = sage("fix", write("p", {"main.py": program}), "--no-model", "--json", *flags)
    assert (ran.code, ran.json["stop_reason"]) == (1, "needs_permission")
    assert named in ran.json["unmet"][0]
    assert flags[0] in ran.json["unmet"][0]


def test_with_no_isolation_available_it_stops_and_names_the_flag(sage, monkeypatch):
    monkeypatch.setattr(isolation, "_obstacle", lambda name: "not on this machine")
    write("p", {"main.py": "print(1)"})
    refused = sage("check", "p")
    assert (refused.code, "--no-isolation" in refused.err) == (3, True)
    assert sage("check", "p", "--no-isolation", "--json").json["isolation"] == "none"
