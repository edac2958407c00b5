"""A change to a generated project delivers its own output, README and goal, and loses nothing of the user's."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import contents, write
from support.acceptance import CAPPED, DAILY, GOAL, RIGHT, suite, warnings
from support.projects import build
from support.scripted import code, plan


def writing(files):
    lines = ["import os", "from pathlib import Path"]
    for name, text in files.items():
        lines += [f"os.makedirs({str(Path(name).parent)!r}, exist_ok=True)", f"Path({name!r}).write_text({text})"]
    return "\n".join(lines)


@pytest.fixture
def generate(sage, endpoint):
    def generated(program):
        endpoint.script(planner=plan() | {"interface": "python main.py adds up"}, coder=code(program))
        assert build(sage, "--without", "tests", goal="Add up").code == 0

    return generated


@pytest.fixture
def change(sage, endpoint):
    def changed(program, *flags, request="Double it", replaces=()):
        endpoint.script(planner=plan() | {"replaces": list(replaces)}, coder=code(program))
        return sage("change", "out", request, "--without", "tests", "--max-iterations", "1", "--json", *flags)

    return changed


def test_every_way_out_has_the_new_output_readme_and_goal(sage, generate, change):
    generate(writing({"total.txt": "str(1 + 2)", "id.txt": "os.urandom(8).hex()", "old/a.txt": "'gone'"}))
    first, before = contents("out"), shutil.copytree("out", "patched")
    new = writing({"total.txt": "str(2 * (1 + 2))", "id.txt": "os.urandom(8).hex()", "new/b.txt": "'é'"})
    ran = change(new, "--apply", request="Double it, and drop a.txt", replaces=["a.txt"])
    files = contents("out")
    assert (ran.code, files["total.txt"], files["new/b.txt"].decode()) == (0, b"6", "é")
    assert files["id.txt"] != first["id.txt"] and not Path("out/old").exists()
    assert ran.json["changed_files"] == sorted(path for path in first | files if first.get(path) != files.get(path))
    for text in (files["README.md"].decode(), json.loads(files[".sage.json"])["goal"]):
        assert "Add up" in text and "Double it" in text
    assert files["README.md"].count(b"A small program.") == 1
    sage("export", ran.id, "-o", "exported")
    sage("export", ran.id, "--format", "patch", "-o", "change.patch")
    subprocess.run(["patch", "-p1", "--binary", "--batch", "-i", "../change.patch"], cwd=before, check=True)
    assert contents("exported") == contents(before) == files
    assert change(new.replace("2 *", "4 *"), "-o", "again", request="Once more").code == 0
    again = contents("again")
    assert (set(again), again["total.txt"], b"Once more" in again["README.md"]) == (set(files), b"12", True)


@pytest.mark.slow
def test_the_users_data_ignored_files_and_readme_stay(generate, change):
    ledger = "open('ledger.txt', 'a').write('row\\n')\n"
    generate(ledger + writing({"total.txt": "str(1 + 2)"}))
    mine = {"ledger.txt": b"row\nmine\n", "README.md": b"Mine", "notes.log": b"mine", ".gitignore": b"*.log"}
    write("out", mine)
    ran = change(ledger + writing({"total.txt": "str(2 * (1 + 2))", "notes.log": "'new'"}), "--apply")
    files = contents("out")
    assert (ran.code, {name: files[name] for name in mine}, files["total.txt"]) == (0, mine, b"6")
    assert "until you run the project: ledger.txt, notes.log" in warnings(ran)
    assert b"Double it" in files["README.sage.md"]


@pytest.mark.slow
def test_output_of_the_first_release_is_known_by_making_it_again(generate, change):
    generate(writing({"total.txt": "str(1 + 2)"}))
    record = json.loads(Path("out/.sage.json").read_text())
    del record["digests"]
    write("out", {".sage.json": json.dumps(record)})
    assert change(writing({"total.txt": "str(2 * (1 + 2))"}), "--apply").code == 0
    assert Path("out/total.txt").read_text() == "6"


@pytest.mark.slow
def test_earlier_output_that_the_change_reads_stays(sage, generate, change):
    generate(writing({"total.txt": "str(1 + 2)"}))
    ran = change("print(open('total.txt').read())", "--apply", request="Read total.txt", replaces=["total.txt"])
    assert (ran.code, sage("check", "out").code) == (0, 0)
    assert "only where its earlier output is present" in warnings(ran)


@pytest.mark.slow
def test_an_output_file_and_an_output_folder_may_trade_places(generate, change):
    generate(writing({"aa": "'1'", "bb/cc": "'2'"}))
    clearing = "import os, shutil\nos.path.isfile('aa') and os.remove('aa')\nshutil.rmtree('bb', ignore_errors=True)\n"
    new = clearing + writing({"aa/dd": "'3'", "bb": "'4'"})
    assert change(new, "--apply", request="Write no aa or cc", replaces=["aa", "cc"]).code == 0
    assert (contents("out")["aa/dd"], contents("out")["bb"]) == (b"3", b"4")


def test_a_failed_change_does_not_keep_the_old_verdict(generate, change):
    generate(writing({"total.txt": "str(1 + 2)"}))
    ran = change(writing({"total.txt": "str(2 * (1 + 2))"}), "--expect-output", "Doubled", "-o", "best")
    files = contents("best")
    assert (ran.code, files["total.txt"], b"**Failed.**" in files["README.md"]) == (1, b"6", True)


@pytest.mark.slow
def test_the_readme_of_a_tested_project_still_says_how_to_run_it(sage, endpoint, change):
    endpoint.script(planner=plan(), tester=suite(DAILY, CAPPED), coder=code(RIGHT))
    assert build(sage, goal=GOAL).json["assurance"] == "tested"
    before = contents("out")
    assert change(f"{RIGHT}\n{writing({'total.txt': 'str(1 + 2)'})}", "--apply").code == 0
    after = contents("out")
    assert b"    python main.py\n" in after["README.md"] and b"## Test it" in after["README.md"]
    assert (set(after) - set(before), sage("check", "out").code) == ({"total.txt"}, 0)


@pytest.mark.slow
def test_an_input_that_a_change_adds_stays_with_the_project_and_is_shown_to_the_next(sage, endpoint, generate, change):
    generate("print(1 + 2)")
    write(".", {"card.csv": "shop,sum\nBakery,4\n"})
    reads = "print(1 + 2, open('card.csv').read())"
    assert change(reads, "--input", "card.csv", "--apply", request="Add the card").code == 0
    assert json.loads(contents("out")[".sage.json"])["inputs"] == ["card.csv"]
    assert sage("check", "out").code == 0
    change(f"{reads}\nprint('Bye')", request="Say goodbye")
    assert "2: Bakery,4" in endpoint.asked("planner")[-1].prompt


def test_a_project_of_the_users_own_gets_no_input_and_is_told_so(sage):
    write(".", {"p/main.py": "print(math.sqrt(int(open('n.txt').read())))\n", "n.txt": "49"})
    ran = sage("fix", "p", "--input", "n.txt", "--no-model", "--apply", "--json")
    assert (ran.code, list(contents("p"))) == (0, ["main.py"])
    assert "lacks, or has in another version: n.txt" in warnings(ran)
