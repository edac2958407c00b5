"""Which of a user's files SAGE reads."""

import os
from pathlib import Path

import pytest
from support import contents, write
from support.projects import BROKEN, FIX
from support.scripted import edit, repair


def test_one_script_takes_only_what_it_uses(sage, endpoint):
    endpoint.script(feedback=repair(edit("coffee", "tea", "job.py")))
    script = '# /// script\n# dependencies = ["six"]\n# ///\nimport six, near\nopen("data/a.txt")\n' + BROKEN
    write("d", {"job.py": script, "near.py": "", "data/a.txt": "1", "diary.txt": "private", "other.py": ""})
    assert sage("fix", "d/job.py", "-o", "out").code == 0
    assert set(contents("out")) == {"job.py", "near.py", "data/a.txt"}


def test_secrets_and_ignored_files_reach_neither_the_model_nor_the_store(sage, endpoint, tmp_path):
    hidden = [
        ".env",
        ".env.local",
        "id_rsa",
        "certs/site.pem",
        ".git/config",
        "env/lib/x.py",
        "notes/a.py",
        "sub/b.log",
    ]
    key = "-----BEGIN PRIVATE KEY-----\nMIIcanary"
    files = {
        "main.py": BROKEN,
        ".gitignore": "notes/\r\n",
        "sub/.gitignore": "*.log",
        "env/pyvenv.cfg": "",
        "k.txt": key,
    }
    write("p", files | dict.fromkeys(hidden, "password = 'canary'"))
    Path("p/link.py").symlink_to(write(tmp_path, {"outside.py": "canary = 1"}) / "outside.py")
    endpoint.script(feedback=FIX)
    assert sage("fix", "p", "-o", "out").code == 0
    assert set(contents("out")) == {"main.py", ".gitignore", "sub/.gitignore"}
    assert "canary" not in str(endpoint.seen) + str(contents(os.environ["SAGE_HOME"]))


@pytest.mark.parametrize("source", ["p", "p/main.py"])
def test_a_package_named_like_a_secret_is_taken_without_the_secrets_in_it(sage, source):
    code = {
        "main.py": "import id_rsa_tools\nfrom credentials.kinds import badge\nprint(badge.NAME)",
        "id_rsa_tools.py": "",
        "credentials/__init__.py": "",
        "credentials/kinds/badge.py": "NAME = 'gold'",
    }
    hidden = ["credentials/prod.json", "credentials/kinds/password", "ops/credentials/db.txt", ".aws/login.py"]
    write("p", code | dict.fromkeys(hidden, "password = 'canary'"))
    Path("p/credentials/link.py").symlink_to("prod.json")
    assert sage("fix", source, "--no-model", "--expect-output", "gold", "-o", "out").code == 0
    assert set(contents("out")) == set(code)
    assert "canary" not in str(contents(os.environ["SAGE_HOME"]))
