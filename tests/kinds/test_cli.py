import pytest
from support import write
from support.acceptance import gaps, outcomes, suite
from support.projects import build
from support.scripted import code, edit, plan, repair

TOOL = """import argparse
parser = argparse.ArgumentParser()
commands = parser.add_subparsers(dest="command", required=True)
tax = commands.add_parser("tax", aliases=["t"]).add_subparsers(dest="action", required=True)
tax.add_parser("add").add_argument("price", type=int, help="gets 20%% added")
print(parser.parse_args().price * 120 // 100)
"""
TEST = "def test_adds(run):\n    assert run('tax', 'add', 50).stdout == '60\\n'\n"
CLICK = """import click
@click.group()
def tool(): pass
@tool.group()
def stock(): {}["shelf"]
@stock.command()
def count(): pass
tool()
"""
TYPER = """import typer
app, stock = typer.Typer(), typer.Typer()
app.add_typer(stock, name="stock")
@stock.callback()
def load(): {}["shelf"]
@stock.command()
def count(): pass
app()
"""
PARSER = "import argparse\nparser = argparse.ArgumentParser()\n"


@pytest.mark.slow
def test_a_right_tool_is_tested_and_its_delivery_passes(sage, endpoint):
    endpoint.script(planner=plan() | {"kind": "cli"}, coder=code(TOOL), tester=suite(TEST))
    ran = build(sage)
    assert ran.json["assurance"] == "tested", ran.err
    assert not endpoint.asked("feedback")
    assert list(outcomes(ran, "smoke"))[1:] == ["answers --help", "answers tax --help", "answers tax add --help"]
    assert sage("check", "out").code == 0


@pytest.mark.slow
def test_the_broken_help_of_a_nested_subcommand_is_repaired(sage, endpoint):
    slipped = TOOL.replace("20%% added", "%(rate)s added")
    mend = repair(edit("%(rate)s added", "20%% added"))
    endpoint.script(planner=plan() | {"kind": "cli"}, coder=code(slipped), feedback=mend)
    assert build(sage, "--without", "tests").code == 0
    assert "KeyError: 'rate'" in endpoint.asked("feedback")[0].prompt


@pytest.mark.slow
@pytest.mark.parametrize("source", [CLICK, TYPER], ids=["click", "typer"])
def test_a_crash_on_the_way_to_a_subcommand_names_its_line(sage, source):
    ran = sage("check", write("p", {"main.py": source}), "--json")
    assert outcomes(ran, "smoke")["answers stock count --help"] == "failed"
    assert "main.py:5" in ran.json["unmet"][0]


def test_a_subcommand_that_follows_a_value_is_no_failure(sage):
    source = PARSER + "parser.add_argument('n', type=int)\nparser.add_subparsers().add_parser('a')\nparser.parse_args()"
    ran = sage("check", write("p", {"main.py": source}), "--json")
    assert ran.code == 0
    assert '"python main.py ARGUMENTS"' in gaps(ran)


def test_a_subcommand_that_turns_help_off_is_no_failure(sage):
    source = PARSER + "parser.add_subparsers().add_parser('a', add_help=False)\nparser.parse_args()"
    assert sage("check", write("p", {"main.py": source})).code == 0


def test_the_users_own_arguments_must_be_accepted(sage):
    ran = sage("check", write("p", {"main.py": TOOL}), "--kind", "cli", "--command", "python main.py vat", "--json")
    assert outcomes(ran, "smoke") == {"runs python main.py vat": "failed"}


def test_optional_arguments_and_a_helpers_own_parser_leave_it_a_script(sage):
    main = PARSER + "import helper\nparser.add_argument('n', nargs='?')\nprint(parser.parse_args())"
    helper = PARSER + "def main(): parser.add_argument('n')\nif __name__ == '__main__': main()"
    ran = sage("check", write("p", {"main.py": main, "helper.py": helper}), "--json")
    assert outcomes(ran, "smoke") == {"exits 0": "passed"}


def documented(work, line="$ UNIT=l python main.py milk"):
    source = "import argparse, json, os\nparser = argparse.ArgumentParser()\nparser.add_argument('note')\n"
    readme = f"# Notes\n\n```sh\n{line}\n```\n"
    return write("p", {"main.py": f"{source}note = parser.parse_args().note\n{work}\n", "README.md": readme})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("work", "exit_code", "gaps"),
    [
        ("print(json.dumps(note))", 0, 0),
        ("print(json.dump(note))", 1, 0),
        ("print(open(note).read())", 0, 1),
        ("print(os.getenv('KEY').strip())", 0, 1),
        ("raise SystemExit('TypeError: no such note')", 0, 1),
        ("from json import dumpz", 1, 0),
    ],
)
def test_a_readmes_command_fails_a_check_only_for_a_fault_in_the_code(sage, work, exit_code, gaps):
    ran = sage("check", documented(work), "--json")
    assert (ran.code, sum("python main.py milk" in gap for gap in ran.json["gaps"])) == (exit_code, gaps), ran.err


@pytest.mark.slow
def test_a_crash_of_a_readmes_command_is_repaired(sage, endpoint):
    endpoint.script(feedback=repair(edit("json.dump(", "json.dumps(")))
    ran = sage("fix", documented("print(json.dump(note))"), "--json")
    assert (ran.code, ran.json["changed_files"]) == (0, ["main.py"]), ran.err
    assert "TypeError" in endpoint.asked("feedback")[0].prompt


@pytest.mark.slow
def test_a_placeholder_fails_nothing_and_hides_no_later_command(sage):
    folder = documented("print(getattr(json, note))", "python main.py NAME\npython main.py dumps")
    ran = sage("check", folder, "--json")
    assert (ran.code, ran.json["assurance"], "python main.py NAME" in gaps(ran)) == (0, "ran", True)
    assert outcomes(ran, "user") == {"runs `python main.py dumps`": "passed"}
