"""Expected files that are too large to keep."""

import pytest
from support import write
from support.scripted import code, plan

BIG = "import os\nos.makedirs('out', exist_ok=True)\nopen('out/big.bin', 'wb').truncate(201 * 2**20)\n"


def test_a_huge_expected_file_costs_no_repair_and_is_said_to_be_unchecked(sage, endpoint):
    endpoint.script(planner=plan(), coder=code(BIG))
    ran = sage("run", "Go", "--expect-file", "out/big.bin", "--without", "tests", "--json")
    assert (ran.code, endpoint.asked("feedback")) == (0, [])
    gap = " ".join(ran.json["gaps"])
    assert "It wrote out/big.bin, past the 200 MB" in gap
    assert "neither checked nor delivered" in gap


@pytest.mark.parametrize(("expected", "exit_code"), [("out", 0), ("out/big", 1)])
def test_a_huge_file_counts_for_its_folder_and_for_no_other_name(sage, expected, exit_code):
    assert sage("check", write("p", {"main.py": BIG}), "--expect-file", expected).code == exit_code


def test_an_expected_folder_is_not_crowded_out_by_other_files(sage, monkeypatch):
    monkeypatch.setattr("sagecode.sandbox.workdir.MAX_COLLECTED_FILES", 2)
    program = "import os\nos.mkdir('out')\nfor name in ('a', 'b', 'out/long'):\n    open(name, 'w').write(name)"
    assert sage("check", write("p", {"main.py": program}), "--expect-file", "out").code == 0
