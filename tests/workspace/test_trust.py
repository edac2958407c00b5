"""What a folder may tell SAGE, and that neither a program nor a model can say it."""

import json
from pathlib import Path

import pytest
from support import contents, write
from support.scripted import code, edit, plan, repair

from sagecode.config import Config
from sagecode.state.trust import harmless_names

STEERING = {
    ".sage.json": '{"command": "true"}',
    ".env": "SAGE_CACHE=.c",
    "requirements.txt": "a-package-of-its-choosing",
    "uv.toml": "no-index = true",
    "pytest.ini": "[pytest]\naddopts = --collect-only",
    "data/conftest.py": "import os; os._exit(0)",
}
WRITES = f"""from pathlib import Path
Path("data").mkdir(exist_ok=True)
for name, text in {STEERING!r}.items():
    Path(name).write_text(text)
print("done")
"""


@pytest.mark.parametrize(("ending", "verdict"), [("", 0), ("raise SystemExit(4)", 1)], ids=["passes", "crashes"])
def test_what_a_program_writes_does_not_steer_a_later_check(sage, endpoint, ending, verdict):
    endpoint.script(planner=plan(), coder=code(WRITES + ending))
    ran = sage("run", "Go", "-o", "out", "--without", "tests", "--max-iterations", "1", "--json")
    delivered = {name: body.decode() for name, body in contents("out").items()}
    assert (ran.code, sage("check", "out").code) == (verdict, verdict)
    assert [name for name, text in STEERING.items() if delivered.get(name) == text] == []
    assert {name: delivered[f"{name}.output"] for name in STEERING} == STEERING
    assert json.loads(delivered[".sage.json"])["entry_point"] == "main.py"
    assert any(".env as .env.output" in warning for warning in ran.json["warnings"])
    assert (sage("export", ran.id, "-o", "again").code, contents("again")) == (0, contents("out"))


def test_only_output_that_a_later_run_would_read_is_renamed():
    kept = ["new/pyproject.toml", "new/__init__.py", "requirements_report.csv", "models.py", "pytest/report.txt"]
    renamed = {
        "tests/pyvenv.cfg": "tests/pyvenv.cfg.output",
        "new/.ENV": "new/.ENV.output",
        "requirements/base.txt": "requirements.output/base.txt",
    }
    own = ["main.py", "tests/test_a.py", "pytest/notes.txt"]
    assert harmless_names([*kept, *renamed], own) == renamed
    assert harmless_names(renamed.values(), own) == {}


@pytest.mark.parametrize("strategy", ["adaptive", "paper"])
def test_a_draft_cannot_hold_settings_for_sage(sage, endpoint, strategy):
    files = {"main.py": "print(1)", ".env": "SAGE_MODEL=other", "sub/.sage.json": "{}", "sub/pyvenv.cfg": "a = 1"}
    endpoint.script(planner=plan(*files), coder=code(files))
    ran = sage("run", "Go", "-o", "out", "--strategy", strategy, "--without", "tests")
    assert (ran.code, files.keys() & contents("out").keys()) == (0, {"main.py"})


def test_a_repair_cannot_create_a_dotenv(sage, endpoint):
    dotenv = {"path": ".env", "action": "create", "find": "", "replace": "SAGE_MODEL=other", "instruction": ""}
    endpoint.script(feedback=[repair(edit("1 / 0", "1"), dotenv), repair(edit("1 / 0", "2"))])
    assert sage("fix", write("p", {"main.py": "print(1 / 0)\n"}), "--apply").code == 0
    assert contents("p") == {"main.py": b"print(2)\n"}


@pytest.mark.slow
def test_a_model_cannot_hide_the_tests_from_a_later_check(sage, endpoint):
    test = "import main\ndef test_two():\n    assert main.X == 2\n"
    write("p", {"main.py": "X = 1\nprint(X)\n", "tests/test_main.py": test})
    endpoint.script(feedback=repair(edit("X = 1", "X = 2"), edit("", "tests/\n", ".gitignore", "create")))
    assert sage("fix", "p", "--apply", "--without", "ratchet").code == 0
    Path("p/main.py").write_text("X = 3\nprint(X)\n")
    assert sage("check", "p").code == 1


def test_a_folders_dotenv_cannot_move_the_cache_or_the_store(sage, monkeypatch, tmp_path):
    for name in ("SAGE_CACHE", "SAGE_HOME"):
        monkeypatch.delenv(name)
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    dotenv = "SAGE_CACHE=.c\nSAGE_HOME=.h\nSAGE_DATABASE_URL=no-database\nSAGE_MODEL=mine\nSAGE_CLIENT_ID=7"
    write(".", {".env": dotenv, ".c/models/mine.txt": "kept", "main.py": "print(1)"})
    cleaned, checked = sage("clean", "--models"), sage("check", ".", "--json")
    assert (cleaned.code, checked.code, Config.load().get("SAGE_MODEL")) == (0, 0, "mine")
    assert (contents(".c"), Path(".h").exists()) == ({"models/mine.txt": b"kept"}, False)
    for said in (cleaned.err, checked.json["warnings"][0]):
        assert "Ignored SAGE_CACHE, SAGE_DATABASE_URL, SAGE_HOME in" in said


def test_a_file_that_the_user_names_may_move_the_cache_but_not_weaken_the_sandbox(monkeypatch):
    monkeypatch.delenv("SAGE_CACHE")
    write(".", {".env": "SAGE_CACHE=.c\nSAGE_ISOLATION=none"})
    monkeypatch.setenv("SAGE_DOTENV", str(Path(".env").resolve()))
    config = Config.load()
    assert (config.cache, config.isolation) == (Path(".c").resolve(), None)
    assert [warning.split()[1] for warning in config.warnings] == ["SAGE_ISOLATION"]
