"""Secrets reach no model and no report, and a repair keeps them. Every value here is made up."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support import contents, write
from support.pages import html_of, opened
from support.scripted import code, edit, plan, repair, rewrite

import sagecode

pytestmark = pytest.mark.slow

PASSWORD, TOKEN, MADE = 'Canary\\"0001', "canary0002-mail", "canary0003-session"
PROJECT = {
    "config.ini": f"[smtp]\npassword = {TOKEN}\n",
    "main.py": f"""mail = open("config.ini").read().split()[-1]
made = {{"access_token": "canary0003" + "-session"}}
print(mail, made)
print(dict(password="{PASSWORD}", port="1")["port"] + 1, mail, made)
""",
}


def mending_the_line(request):
    line = re.search(r"^print\(dict.*", request.prompt, re.MULTILINE)[0]
    return repair(edit(line, line.replace('port="1"', "port=1")))


def leaks(text):
    return [value for value in ("Canary", TOKEN, MADE) if value in text]


def test_an_edit_across_a_placeholder_keeps_the_value_and_nothing_reported_holds_one(sage, endpoint):
    write("p", PROJECT)
    endpoint.script(feedback=[repair(edit("print(mail, made)", "print(mail, made)")), mending_the_line])
    ran = sage("fix", "p", "--apply", "--json", "--summary", "s.md", "--junit", "j.xml")
    assert ran.code == 0
    assert Path("p/main.py").read_text() == PROJECT["main.py"].replace('port="1"', "port=1")
    first, second = (re.findall(r'password="(<secret-\d+>)', seen.prompt) for seen in endpoint.asked("feedback"))
    assert len({*first, *second}) == 1
    steps = sagecode.history(ran.id)
    said = [ran.said, str(endpoint.seen), Path("s.md").read_text(), Path("j.xml").read_text(), str(steps)]
    said += [sage("show", ran.id, "--step", state.step).out for state in steps]
    said += [sage(*command).out for command in (["show", ran.id], ["runs", "--json"])]
    said.append(sage("export", ran.id, "--format", "jsonl").out)
    said += [html_of(opened("run", run=ran.id, view=view, step=6)) for view in ("live", "replay", "result")]
    assert [leaks(text) for text in said if leaks(text)] == []


def test_a_file_that_is_written_again_keeps_its_secrets(sage, endpoint):
    write("p", PROJECT)

    def whole_file(request):
        return rewrite(re.search(r"^mail = .*?(?=```)", request.prompt, re.S | re.M)[0].replace('"1"', "1"))

    endpoint.script(feedback=whole_file)
    assert sage("fix", "p", "-o", "out").code == 0
    assert contents("out")["main.py"].decode() == PROJECT["main.py"].replace('"1"', "1")


@pytest.mark.parametrize("written", ["your-password-here", "<secret>", "<secret-99>"])
def test_a_repair_that_loses_a_secret_is_refused(sage, endpoint, written):
    source = 'password = "hunter2222"\nprint(len(password) + "1")\n'
    write("p", {"main.py": source})
    endpoint.script(feedback=rewrite(f'password = "{written}"\nprint(len(password) + 1)\n'))
    assert sage("fix", "p", "--apply", "--max-iterations", 2).code == 1
    assert Path("p/main.py").read_text() == source


def test_an_exported_patch_applies_without_the_secret_near_its_change(sage, endpoint):
    source = 'password = "hunter2222"\nsize = len(password)\nprint(size + "1")\n'
    write("p", {"main.py": source})
    endpoint.script(feedback=repair(edit('"1"', "1")))
    exported = sage("export", sage("fix", "p", "--json").id, "--format", "patch").out
    subprocess.run(["git", "apply"], cwd="p", input=exported, text=True, check=True)
    assert ("hunter" in exported, Path("p/main.py").read_text()) == (False, source.replace('"1"', "1"))


def test_a_failed_check_reports_no_secret(sage):
    write("p", {"config.ini": PROJECT["config.ini"], "main.py": "int(open('config.ini').read().split()[-1])\n"})
    ran = sage("check", "p", "--json", "--summary", "s.md", "--junit", "j.xml")
    assert (ran.code, "<secret-1>" in ran.json["unmet"][0]) == (1, True)
    assert not leaks(ran.said + Path("s.md").read_text() + Path("j.xml").read_text())


def test_inputs_and_a_goal_are_shown_without_their_secrets_and_the_program_gets_them(sage, endpoint):
    rows = "".join(f"user{number},canary0004-{number}\n" for number in range(100))
    inputs = {"token.txt": TOKEN, "credentials.json": json.dumps({"id": MADE}), "users.csv": f"name,password\n{rows}"}
    write(".", inputs)

    def draft(request):
        placeholder = re.search(r"api_key=(\S+)", request.prompt)[1]
        return code(f'print(len(open("token.txt").read()), len("{placeholder}"))')

    endpoint.script(planner=plan(), coder=draft)
    given = [word for name in inputs for word in ("--input", name)]
    ran = sage("run", "Print both lengths, with api_key=canary0005-x", *given, "-o", "out", "--expect-output", "15 12")
    assert ran.code == 0
    assert "canary" not in str(endpoint.seen) + ran.said + sage("runs").out


def test_a_password_that_the_model_made_up_is_shown_to_it(sage, endpoint):
    endpoint.script(planner=plan(), coder=code('password = "Tr0ub4dor&3"\nprint(password + 1)'))
    endpoint.script(feedback=repair(edit("print(password + 1)", "print(len(password))")))
    assert sage("run", "Rate a password", "-o", "out").code == 0
    assert "Tr0ub4dor&3" in endpoint.asked("feedback")[0].prompt


def test_most_of_a_secret_that_an_error_quotes_is_hidden_too(sage):
    program = "import configparser\nc = configparser.ConfigParser()\nc.read('s.ini')\nc['smtp']['password']\n"
    ran = sage("check", write("p", {"s.ini": "[smtp]\npassword = Gr8%Canary-42\n", "main.py": program}), "--json")
    assert ("InterpolationSyntaxError" in ran.out, leaks(ran.out + ran.err)) == (True, [])


SETTINGS = 'DB_PASSWORD = "Canary-db-0004"\nSMTP_PASSWORD = "Canary!mail-0005"\nprint(1)\n'
DB, SMTP = (f'{name}_PASSWORD = "<secret-{number}>"\n' for number, name in enumerate(("DB", "SMTP"), 1))


@pytest.mark.parametrize(
    ("request_", "files", "is_refused"),
    [
        ("Print 2", {"main.py": DB + SMTP}, False),
        ("Print 2, and send no mail", {"main.py": DB}, False),
        ("Print 2, and empty SMTP_PASSWORD", {"main.py": DB + 'SMTP_PASSWORD = ""\n'}, False),
        ("Print 2", {"main.py": DB + 'SMTP_PASSWORD = ""\n'}, True),
        ("Print 2", {"main.py": DB.replace("-1>", "-3>") + SMTP}, True),
        ("Print 2", {"main.py": DB + SMTP + 'NEW = "<secret-9>"\n'}, True),
        ("Print 2", {"main.py": DB + SMTP, "README.md": "Log in with <secret-1>."}, True),
        ("Print 2, and keep the passwords", {"main.py": DB + 'SMTP_PASSWORD = ""\n'}, True),
        ("Print 2", {"main.py": DB + SMTP, "test_kept.py": f"{DB}def test_kept():\n    assert DB_PASSWORD\n"}, True),
    ],
    ids=[
        *("kept", "gone with its line", "asked for", "emptied", "another's", "made up", "in a document"),
        *("told to keep", "in the coder's test"),
    ],
)
def test_a_change_spoils_and_spreads_no_secret(sage, endpoint, request_, files, is_refused):
    write("p", {"main.py": SETTINGS, "README.md": "Fees."})
    endpoint.script(planner=plan(*files), coder=code(files | {"main.py": files["main.py"] + "print(2)\n"}))
    ran = sage("change", "p", request_, "--without", "tests", "--expect-output", "2", "--max-iterations", 1, "--apply")
    assert (ran.code, Path("p/main.py").read_text() == SETTINGS) == (int(is_refused), is_refused), ran.err


def test_a_generated_test_is_given_no_secret_to_carry(sage, endpoint):
    write("p", {"main.py": SETTINGS})
    test = "def test_two(run):\n    assert run().stdout == '2\\n'\n"
    tests = [code({"tests/test_two.py": text}) for text in (f"KEPT = '<secret-1>'\n{test}", test)]
    endpoint.script(planner=plan(), tester=tests, coder=code(f"{DB}{SMTP}print(2)\n"))
    assert sage("change", "p", "Print 2", "--apply").code == 0
    assert [path for path, body in contents("p").items() if b"Canary" in body] == ["main.py"]
