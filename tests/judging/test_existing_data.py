"""A service is tried by its README, and a change to it on a copy of its data."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from support import contents, write
from support.acceptance import PROGRAM_IS_WRONG, TEST_IS_WRONG, gaps, suite
from support.scripted import code, edit, plan, repair

pytestmark = pytest.mark.slow

SQLITE = "import sqlite3\ndb = sqlite3.connect('bookings.db', isolation_level=None)\n"
POSTGRES = "import psycopg\ndb = psycopg.connect(os.environ['DATABASE_URL'], autocommit=True)\n"
SERVICE = """import json, os
from http.server import BaseHTTPRequestHandler, HTTPServer
CONNECT
db.execute("CREATE TABLE IF NOT EXISTS bookings (guest TEXT)")

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        is_admin = self.headers["X-Password"] == os.environ["ADMIN_PASSWORD"]
        rows = db.execute("SELECT guest FROM bookings").fetchall() if is_admin else []
        self.send_response(200 if is_admin else 401)
        self.end_headers()
        self.wfile.write(json.dumps(rows).encode())

    def do_POST(self):
        db.execute("INSERT INTO bookings (guest) VALUES ('Marguerite')")
        self.do_GET()

HTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8000))), Handler).serve_forever()
"""
ADMIN = {"name": "ADMIN_PASSWORD", "example": "change-me", "secret": True}
DATABASE = {"name": "DATABASE_URL", "example": "postgresql://localhost/bookings"}
LISTING = 'curl -H "X-Password: $ADMIN_PASSWORD" http://127.0.0.1:8000/'
EXAMPLES = [f"{LISTING} -X POST", LISTING]
LOGIN_TEST = """import requests

def test_the_first_admin(start_server):
    url = start_server(env={"ADMIN_PASSWORD": "mine"})
    assert requests.post(url, headers={"X-Password": "mine"}).json()[0][0] == "Marguerite"
"""
NIGHTS_TEST = """import requests

def test_nights(server):
    assert requests.post(server, headers={"X-Password": "change-me"}).json() == [["Marguerite", 1]]
"""
NO_HELP = repair(edit("import json, os", "import os, json"))
MIGRATION = """try:
    db.execute("ALTER TABLE bookings ADD COLUMN nights INTEGER DEFAULT 1")
except Exception as error:
    print(error)
"""


def build(sage, endpoint, connect=SQLITE, slip=("", ""), examples=EXAMPLES, judge=PROGRAM_IS_WRONG):
    settings, requirements = ([ADMIN], []) if connect == SQLITE else ([ADMIN, DATABASE], ["psycopg[binary]"])
    endpoint.script(
        planner=plan(requirements=requirements) | {"kind": "service", "settings": settings, "examples": examples},
        coder=code(SERVICE.replace("CONNECT", connect).replace(*slip)),
        tester=suite(LOGIN_TEST),
        judge=judge,
        feedback=NO_HELP,
    )
    return sage("run", "A booking service, whose admin's password is a setting", "-o", "out", "--json")


def add_nights(sage, endpoint, migration):
    source = Path("out/main.py").read_text().replace("SELECT guest", "SELECT guest, nights")
    source = source.replace("(guest TEXT)", "(guest TEXT, nights INTEGER DEFAULT 1)")
    changed = source.replace("\nclass Handler", f"{migration}\nclass Handler")
    endpoint.script(planner=plan(), coder=code(changed), tester=suite(NIGHTS_TEST, path="tests/test_nights.py"))
    return sage("change", "out", "Keep the number of nights, 1 by default", "--json", "--max-iterations", "1")


def test_the_first_admin_logs_in_by_the_readme(sage, endpoint):
    ran = build(sage, endpoint)
    assert (ran.code, ran.json["assurance"]) == (0, "tested"), ran.err
    assert not any("GET" in check["name"] for check in ran.json["checks"])  # it saw only a refusal
    assert f'$ {LISTING}\n    [["Marguerite"]]' in Path("out/README.md").read_text()
    (copying,) = [line for line in Path("out/README.md").read_text().splitlines() if "cp .env.example" in line]
    subprocess.run(f"echo MINE=1 > .env; {copying}", shell=True, cwd="out", check=True)
    assert Path("out/.env").read_text() == "MINE=1\n"


def test_an_admin_who_does_not_come_from_the_setting_fails(sage, endpoint):
    assert build(sage, endpoint, slip=('os.environ["ADMIN_PASSWORD"]', '"change-me"')).code == 1


def test_an_example_that_is_refused_fails_or_is_withdrawn(sage, endpoint):
    mistaken = ["curl http://127.0.0.1:8000/", LISTING]
    assert "401" in build(sage, endpoint, examples=mistaken).json["unmet"][0]
    Path("out").rename("failed")
    assert build(sage, endpoint, examples=mistaken, judge=TEST_IS_WRONG).code == 0
    assert Path("out/README.md").read_text().count("$ curl") == 1


def test_a_new_column_must_reach_the_owners_database_which_stays_untouched(sage, endpoint):
    build(sage, endpoint)
    with closing(sqlite3.connect("out/bookings.db")) as database:
        database.executescript("CREATE TABLE bookings (guest TEXT); INSERT INTO bookings VALUES ('Anastasia')")
    before = contents("out")
    right = add_nights(sage, endpoint, MIGRATION)
    assert right.code == 0, right.err
    unmigrated = add_nights(sage, endpoint, "")
    assert (unmigrated.code, "bookings.nights" in str(unmigrated.json["unmet"])) == (1, True)
    emptied = add_nights(sage, endpoint, MIGRATION.replace("except", '    db.execute("DELETE FROM bookings")\nexcept'))
    assert (emptied.code, "bookings.guest" in str(emptied.json["unmet"])) == (1, True)
    archiving = '    db.executescript("CREATE TABLE past AS SELECT guest FROM bookings; DELETE FROM bookings")\nexcept'
    (unshown,) = add_nights(sage, endpoint, MIGRATION.replace("except", archiving)).json["unmet"]
    assert "now shows none" in unshown  # the values have moved, and are not lost
    assert contents("out") == before
    assert not any("Anastasia" in request.prompt for request in endpoint.seen)


def test_a_new_columns_default_does_not_make_up_for_a_lost_value(sage, endpoint):
    build(sage, endpoint)
    with closing(sqlite3.connect("out/bookings.db")) as database:
        database.executescript("CREATE TABLE bookings (guest TEXT, beds); INSERT INTO bookings VALUES ('Anastasia', 1)")
    clearing = MIGRATION.replace("except", '    db.execute("UPDATE bookings SET beds = 0")\nexcept')
    assert "bookings.beds" in str(add_nights(sage, endpoint, clearing).json["unmet"])


def test_a_service_on_postgresql_is_built_and_its_schema_changed(sage, endpoint):
    ran = build(sage, endpoint, POSTGRES)
    assert (ran.code, ran.json["assurance"]) == (0, "tested"), ran.err
    assert "psycopg-binary" in Path("out/requirements.txt").read_text()
    right = add_nights(sage, endpoint, MIGRATION)
    assert (right.code, "PostgreSQL" in gaps(right), len(right.json["gaps"])) == (0, True, 1), right.err
    assert add_nights(sage, endpoint, "").code == 1


def test_the_delivered_tests_start_without_what_the_owner_has_stored(sage, endpoint):
    counter = "import pathlib\nwith open('runs.txt', 'a') as runs:\n    runs.write(open('mark.txt').read())"
    test = "def test_first(run, workdir):\n    run()\n    assert (workdir / 'runs.txt').read_text() == 'x'\n"
    endpoint.script(planner=plan(), coder=code(counter), tester=suite(test))
    assert sage("run", "Mark each run", "--input", write("in", {"mark.txt": "x"}) / "mark.txt", "-o", "out").code == 0
    Path("out/runs.txt").write_text("xxx")
    assert sage("check", "out").code == 0


NOTES = """import argparse, json, pathlib
parser = argparse.ArgumentParser()
commands = parser.add_subparsers(dest="command", required=True)
commands.add_parser("list"), commands.add_parser("add").add_argument("text")
asked, store = parser.parse_args(), pathlib.Path("notes.json")
notes = json.loads(store.read_text()) if store.exists() else []
if asked.command == "add":
    store.write_text(json.dumps([*notes, {"text": asked.text}]))
for note in notes if asked.command == "list" else ():
    print(note["text"])
"""


@pytest.mark.parametrize(
    ("slip", "code_wanted"),
    [(("", ""), 0), (('.get("stars", 0)', '["stars"]'), 1), (("notes.json", "notes2.json"), 1)],
)
def test_a_tool_must_still_show_the_records_that_it_stored(sage, endpoint, slip, code_wanted):
    files = {"main.py": NOTES, "notes.json": '[{"text": "Buy milk"}]', ".gitignore": "notes.json\n"}
    starred = NOTES.replace("asked.text}", 'asked.text, "stars": 0}').replace(
        '"text"])', '"text"], note.get("stars", 0))'
    )
    test = "def test_stars(run):\n    run('add', 'a')\n    assert run('list').stdout == 'a 0\\n'\n"
    endpoint.script(planner=plan(), coder=code(starred.replace(*slip)), tester=suite(test), judge=PROGRAM_IS_WRONG)
    ran = sage("change", write("p", files), "Show each note's stars", "--json", "--max-iterations", "1")
    assert ran.code == code_wanted, ran.err
