"""A project that runs in its driver's process cannot pass by ending it."""

import pytest
from support import write

PACKAGE = '[project]\nname = "leaver"\nversion = "1"\n'
LEAVES = "import os\nos._exit(0)\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "files", "check"),
    [
        ("library", {"pyproject.toml": PACKAGE, "leaver/__init__.py": LEAVES}, "imports"),
        ("game", {"requirements.txt": "pygame-ce", "main.py": LEAVES}, "draws something"),
        ("dashboard", {"requirements.txt": "streamlit", "main.py": LEAVES}, "opens"),
        ("interactive", {"main.py": LEAVES}, "starts and asks"),
    ],
)
def test_ending_the_process_before_the_smoke_check_fails_it(sage, kind, files, check):
    ran = sage("check", write("p", files), "--kind", kind, "--json")
    assert (ran.code, [one["name"] for one in ran.json["checks"] if one["outcome"] == "failed"][-1]) == (1, check)
