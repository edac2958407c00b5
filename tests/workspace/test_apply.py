"""`--apply` writes a verified repair into the user's folder, and changes nothing else."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import contents, missing, spawn, write
from support.projects import BROKEN, FIX
from support.repositories import committed, git
from support.scripted import edit, repair


@pytest.mark.slow
@pytest.mark.parametrize(("head", "encoding"), [("# -*- coding: cp1252 -*-", "cp1252"), ("# top", "utf-8-sig")])
def test_encodings_line_ends_and_modes_stay(sage, endpoint, head, encoding):
    endpoint.script(feedback=repair(edit("'coffee'] * 2)\n", "'tea'] * 2)\nprint('é')\n")))
    original = f"{head}\r\n# café\r\nprices = {{'tea': 3}}\nprint(prices['coffee'] * 2)\r\nx = 1".encode(encoding)
    wanted = original.replace(
        b"'coffee'] * 2)\r\n", "'tea'] * 2)\r\nprint('é')\r\n".encode(encoding.removesuffix("-sig"))
    )
    write("p", {"main.py": original}).joinpath("main.py").chmod(0o750)
    run_id = sage("fix", "p", "--json").id
    sage("export", run_id, "--format", "patch", "-o", "fix.patch")
    subprocess.run(["patch", "-p1", "--binary", "-i", "../fix.patch"], cwd=shutil.copytree("p", "patched"), check=True)
    assert sage("fix", "p", "--apply").code == 0
    assert contents("p") == contents("patched") == {"main.py": wanted}
    assert Path("p/main.py").stat().st_mode & 0o777 == 0o750


@pytest.mark.slow
def test_apply_refuses_when_a_file_changed_meanwhile(sage, endpoint):
    folder = write("p", {"main.py": BROKEN}).resolve()
    endpoint.script(
        feedback=lambda _: (
            write(folder, {"main.py": "mine"}) and repair(*FIX["edits"], edit("", "x=1", "b.py", "create"))
        )
    )
    ran = sage("fix", "p", "--apply", "--json")
    assert (ran.code, ran.json["stop_reason"], contents("p")) == (1, "changed_meanwhile", {"main.py": b"mine"})


MEANWHILE = {
    "edited": lambda folder: write(folder, {"data/n.txt": "2"}),
    "added": lambda folder: write(folder, {"json.py": ""}),
    "removed": lambda folder: (folder / "data/n.txt").unlink(),
    "mode": lambda folder: (folder / "data/n.txt").chmod(0o600),
    "link": lambda folder: (folder / "lib").symlink_to(folder.parent),
}


@pytest.mark.parametrize("flags", [["--apply"], ["--branch", "repair"]])
@pytest.mark.parametrize("deed", MEANWHILE)
def test_any_change_to_the_project_meanwhile_stops_the_writing_and_loses_nothing(sage, endpoint, deed, flags):
    folder = committed("p", {"main.py": BROKEN, "data/n.txt": "1"}).resolve()
    endpoint.script(feedback=lambda _: [MEANWHILE[deed](folder), FIX][1])
    ran = sage("fix", "p", "--json", *flags)
    assert (ran.code, ran.json["stop_reason"], Path("p/main.py").read_text()) == (1, "changed_meanwhile", BROKEN)
    assert git(folder, "branch", "--list", "repair") == ""
    assert "+print(prices['tea'] * 2)" in sage("export", ran.id, "--format", "patch").out


def test_a_later_apply_waits_until_the_project_is_as_it_was_tested(sage, endpoint):
    endpoint.script(feedback=FIX)
    run = sage("fix", write("p", {"main.py": BROKEN, "n.txt": "1", ".gitignore": "*.log"}), "--json").id
    write("p", {"n.txt": "2"})
    assert sage("resume", run, "--apply", "--json").json["stop_reason"] == "changed_meanwhile"
    write("p", {"n.txt": "1", "ignored.log": "", "__pycache__/main.pyc": ""})
    assert (sage("resume", run, "--apply").code, "coffee" in Path("p/main.py").read_text()) == (0, False)


@pytest.mark.parametrize(("name", "code"), [("download.pdf", 0), ("math.py", 1)])
def test_a_script_is_only_what_it_uses_of_its_folder(sage, endpoint, name, code):
    folder = write("p", {"main.py": f"import math\n{BROKEN}"}).resolve()
    endpoint.script(feedback=lambda _: write(folder, {name: ""}) and FIX)
    assert sage("fix", "p/main.py", "--apply").code == code


@pytest.mark.slow
def test_a_log_of_the_run_itself_is_no_change(endpoint):
    endpoint.script(feedback=FIX)
    with (write("p", {"main.py": BROKEN}) / "run.txt").open("w") as log:
        assert spawn("fix", "p", "--apply", stdout=log, stderr=log).wait() == 0


def test_apply_writes_nothing_unverified(sage, endpoint):
    endpoint.script(feedback=FIX)
    before = contents(write("p", {"main.py": BROKEN + "print(prices['cake'])\n"}))
    assert (sage("fix", "p", "--apply", "--max-iterations", "2").code, contents("p")) == (1, before)


LINKED = {"a.py": "RATE = 0\n", "main.py": "import a, b\nprint(6 // b.RATE)\n"}


@pytest.mark.slow
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_two_names_of_one_file_are_tested_and_applied_as_one(sage, endpoint, monkeypatch, link):
    """The first repair passes only where a.py and b.py are separate copies."""
    monkeypatch.chdir(write("p", LINKED | {"main.py": LINKED["main.py"] + "assert a.RATE != 2\n"}))
    link("a.py", "b.py")
    endpoint.script(feedback=[repair(edit("", f"RATE = {rate}\n", "b.py", "create")) for rate in (2, 3)])
    ran = sage("fix", ".", "--apply", "--json")
    assert (ran.code, ran.json["changed_files"], Path("a.py").read_text()) == (0, ["a.py", "b.py"], "RATE = 3\n")
    assert (Path("b.py").samefile("a.py"), Path("b.py").is_symlink()) == (True, link is os.symlink)
    assert sorted(os.listdir()) == ["a.py", "b.py", "main.py"]


def test_a_link_is_no_way_to_a_test(sage, endpoint):
    before = contents(write("p", {"main.py": "print(1)", "test_a.py": "def test_a():\n    1 / 0\n"}))
    Path("p/b.py").symlink_to("test_a.py")
    endpoint.script(feedback=repair(edit("1 / 0", "pass", "b.py")))
    assert sage("fix", "p", "--apply", "--max-iterations", "2").code == 1
    assert Path("p/test_a.py").read_bytes() == before["test_a.py"]


def test_a_link_made_meanwhile_stops_the_repair(sage, endpoint):
    folder = write("p", LINKED | {"b.py": LINKED["a.py"]}).resolve()

    def linking(request):
        (folder / "b.py").unlink()
        (folder / "b.py").symlink_to("a.py")
        return repair(edit("0", "2", "b.py"))

    endpoint.script(feedback=linking)
    assert sage("fix", "p", "--apply", "--json").json["stop_reason"] == "changed_meanwhile"
    assert Path("p/a.py").read_text() == LINKED["a.py"]


def test_an_entry_point_that_is_a_link_imports_from_beside_its_file(sage, endpoint):
    write("p", {"app/start.py": f"import near\n{BROKEN}", "app/near.py": ""})
    Path("p/main.py").symlink_to("app/start.py")
    endpoint.script(feedback=FIX)
    ran = sage("fix", "p", "-o", "out", "--json")
    assert (ran.code, Path("out/main.py").readlink()) == (0, Path("app/start.py"))
    sage("export", ran.id, "--format", "patch", "-o", "fix.patch")
    subprocess.run(["patch", "-p1", "--batch", "-i", "../fix.patch"], cwd="p", check=True)
    assert contents("p") == contents("out")
    Path("p/app/near.py").rename("p/near.py")
    assert sage("check", "p").code == 1


def test_extended_attributes_stay_and_the_time_moves_on(sage, endpoint):
    main = write("p", {"main.py": BROKEN}) / "main.py"
    try:
        os.setxattr(main, "user.origin", b"mine")
    except OSError:
        missing("This file system has no extended attributes.")
    main.chmod(0o444)
    os.utime(main, (1, 1))
    endpoint.script(feedback=FIX)
    assert sage("fix", "p", "--apply").code == 0
    assert (os.getxattr(main, "user.origin"), main.stat().st_mode & 0o777) == (b"mine", 0o444)
    assert main.stat().st_mtime > 1


def test_a_write_that_fails_leaves_the_folder_as_it_was(sage, endpoint, monkeypatch):
    before = contents(write("p", {"main.py": BROKEN, "old/a.py": "x = 1"}))
    Path("p/old/a.py").chmod(0o700)
    edits = [edit("", "", "old/a.py", "delete"), edit("", "x = 1\n", "new/z.py", "create")]
    endpoint.script(feedback=repair(*FIX["edits"], *edits))
    replace = Path.replace

    def failing(source, target):
        if Path(target).name == "z.py":
            raise OSError(5, "Input/output error")
        return replace(source, target)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", failing)
        assert sage("fix", "p", "--apply").code == 3
    assert (contents("p"), sorted(os.listdir("p"))) == (before, ["main.py", "old"])
    assert Path("p/old/a.py").stat().st_mode & 0o777 == 0o700
    assert (sage("resume").code, sorted(os.listdir("p"))) == (0, ["main.py", "new"])
