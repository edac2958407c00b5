"""Input past a limit of size or nesting is refused with exit 2, and by its name."""

import gzip
from pathlib import Path

import pytest
from support import write

MAIN = {"main.py": "print(1)\n"}


def nested(depth):
    return "[" * depth + "]" * depth


def grow(path, megabytes):
    with Path(path).open("ab") as file:
        file.truncate(megabytes * 2**20 + 1)


def refuses(ran, name):
    return ran.code == 2 and name in ran.err


@pytest.mark.parametrize(
    ("name", "megabytes"),
    [
        *((name, 4) for name in ("pyproject.toml", "Pipfile", "environment.yml", "setup.py", ".gitignore")),
        *((name, 4) for name in (".sage.json", ".python-version", "requirements.txt", "pins.in")),
        *((name, 32) for name in ("uv.lock", "Pipfile.lock", "helper.py")),
        ("report.ipynb", 100),
    ],
)
def test_a_projects_file_that_is_too_large(sage, name, megabytes):
    write("p", MAIN | {"requirements.txt": "-r pins.in\n", "pins.in": ""})
    grow(f"p/{name}", megabytes)
    ran = sage("check", "p")
    assert refuses(ran, name) and f"{megabytes} MB" in ran.err


DEEP = {
    "arrays": ("pyproject.toml", f"a = {nested(5000)}"),
    "just past the limit": ("pyproject.toml", f"a = {nested(100)}"),
    "dotted key": ("pyproject.toml", "a." * 200_000 + "a = 1"),
    "inline key": ("Pipfile", "a = {" + "a." * 200_000 + "a = 1}"),
    "lock": ("poetry.lock", f"a = {nested(5000)}"),
    "json lock": ("Pipfile.lock", nested(5000)),
    "flow": ("environment.yml", f"dependencies: {nested(50_000)}"),
    "block": ("environment.yml", "- " * 5000 + "a"),
    "notebook": ("report.ipynb", nested(5000)),
    "setup": ("setup.py", f"x = {nested(5000)}"),
    "brackets": ("main.py", f"x = {nested(5000)}"),
    "inline metadata": ("main.py", f"# /// script\n# a = {nested(5000)}\n# ///\nprint(1)\n"),
    "sum": ("main.py", "x = 1" + "+1" * 100_000),
}


@pytest.mark.parametrize(("name", "text"), DEEP.values(), ids=DEEP)
def test_a_projects_file_that_is_too_deep(sage, name, text):
    assert refuses(sage("check", write("p", MAIN | {name: text})), name)


def test_folders_or_includes_that_are_too_deep(sage):
    assert sage("check", write("p", MAIN | {"a/" * 101 + "data.txt": ""})).code == 2
    chain = {f"{number}.txt": f"-r {number + 1}.txt\n" for number in range(50)}
    assert sage("check", write("q", MAIN | chain | {"requirements.txt": "-r 0.txt\n"})).code == 2


def test_data_and_what_is_within_the_limits_are_taken(sage):
    write("p", MAIN | {"pyproject.toml": f"a = {nested(99)}", "data.json": nested(5000)})
    grow("p/data.txt", 33)
    assert sage("check", "p").code == 0


@pytest.mark.parametrize(
    "command", ["batch big.txt", "batch big.csv", "bench report big.json", "bench verify --tasks big.jsonl"]
)
def test_a_named_file_that_is_too_large(sage, command):
    name = command.split()[-1]
    grow(name, 32)
    ran = sage(*command.split())
    assert refuses(ran, name) and "32 MB" in ran.err


def test_an_archive_of_tasks_is_unpacked_only_as_far_as_the_limit(sage):
    write(".", {"tasks.jsonl.gz": gzip.compress(b" " * 33 * 2**20, 1)})
    assert refuses(sage("bench", "verify", "--tasks", "tasks.jsonl.gz"), "32 MB")


def test_settings_that_are_too_large(sage):
    grow(".env", 4)
    assert refuses(sage("runs"), ".env")


@pytest.mark.slow
def test_a_batch_of_too_many_goals(sage):
    assert refuses(sage("batch", write(".", {"g.txt": "Print one\n" * 100_001}) / "g.txt"), "100,000")
