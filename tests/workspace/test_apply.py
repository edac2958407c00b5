"""`--apply` writes a verified repair into the user's folder, and changes nothing else."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support import contents, write
from support.projects import BROKEN, FIX
from support.scripted import edit, repair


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


def test_apply_refuses_when_a_file_changed_meanwhile(sage, endpoint):
    folder = write("p", {"main.py": BROKEN}).resolve()
    endpoint.script(
        feedback=lambda _: (
            write(folder, {"main.py": "mine"}) and repair(*FIX["edits"], edit("", "x=1", "b.py", "create"))
        )
    )
    ran = sage("fix", "p", "--apply", "--json")
    assert (ran.code, ran.json["stop_reason"], contents("p")) == (1, "changed_meanwhile", {"main.py": b"mine"})


def test_apply_writes_nothing_unverified(sage, endpoint):
    endpoint.script(feedback=FIX)
    before = contents(write("p", {"main.py": BROKEN + "print(prices['cake'])\n"}))
    assert (sage("fix", "p", "--apply", "--max-iterations", "2").code, contents("p")) == (1, before)
