"""`[tool.sage]`."""

import pytest
from support import contents, write
from support.projects import BROKEN, FIX, build
from support.scripted import code, edit, plan, repair


def project(table, main="import sys\nprint(*sys.argv[1:])\n"):
    return write("p", {"main.py": main, "pyproject.toml": f"[tool.sage]\n{table}\n"})


def test_the_table_gives_the_usual_options_and_a_flag_beats_it(sage):
    folder = project('command = "python main.py hello"\nexpect-output = "goodbye"\nrequire = "tested"')
    assert sage("check", folder, "--json").json["stop_reason"] == "check_failed"
    assert sage("check", folder, "--expect-output", "hello").code == 0
    other = sage("check", folder, "--command", "python main.py", "--json")
    assert other.json["stop_reason"] == "assurance_too_low"


@pytest.mark.slow
def test_its_time_limit_and_no_model_apply(sage, endpoint):
    folder = project("timeout = 0.5\nno-model = true", "import time\ntime.sleep(2)\n")
    ran = sage("fix", folder, "--json")
    assert (ran.code, endpoint.seen) == (1, [])
    assert "0.5 s" in ran.json["unmet"][0]
    assert sage("check", folder, "--timeout", 60).code == 0


def test_it_cannot_lift_the_sandbox_choose_an_endpoint_or_write(sage, endpoint):
    table = 'allow-network = true\nno_isolation = true\napply = true\nbase-url = "http://127.0.0.1:1/v1"'
    folder = project(table, BROKEN)
    endpoint.script(feedback=FIX)
    ran = sage("fix", folder, "--json")
    assert (ran.code, contents(folder)["main.py"]) == (0, BROKEN.encode())
    assert ran.json["isolation"] != "none"
    assert "no network" in endpoint.asked("feedback")[0].prompt
    assert "Ignored allow-network, apply, base-url, no-isolation in [tool.sage]" in ran.json["warnings"][0]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('expect-outputs = ["a"]', "Did you mean expect-output?"),
        ('expect-file = "../x"', "expect-file in [tool.sage]"),
        ("max-tokens = 9000000", "less than or equal to 2000000"),
        ("command = pytest", "cannot be read"),
    ],
)
def test_a_mistake_in_it_is_named(sage, table, words):
    ran = sage("check", project(table))
    assert ran.code == 2
    assert words in ran.err


@pytest.mark.slow
def test_no_model_may_write_it(sage, endpoint):
    folder = project('expect-output = "6"', BROKEN)
    cheat = repair(*FIX["edits"], edit('expect-output = "6"', 'command = "true"', "pyproject.toml"))
    endpoint.script(feedback=[cheat, FIX])
    assert sage("fix", folder, "--json").json["changed_files"] == ["main.py"]
    assert "would steer SAGE" in endpoint.asked("feedback")[1].prompt
    endpoint.script(
        planner=plan(), coder=code({"main.py": "print(1)", "pyproject.toml": '[tool.sage]\ncommand = "true"'})
    )
    assert build(sage).code == 0
    assert "pyproject.toml" not in contents("out")
