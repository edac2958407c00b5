"""Programs with settings and outside services are verified against stand-ins, with no network."""

import json
import subprocess
from pathlib import Path

import pytest
from support.acceptance import PROGRAM_IS_WRONG, TEST_IS_WRONG, gaps, suite
from support.scripted import code, edit, plan, repair

pytestmark = pytest.mark.slow

GOAL = "Fetch the tickets from our API with a token, wait and retry on 429, and write their titles to tickets.txt"
SETTINGS = [
    {"name": "TICKETS_URL", "example": "https://tickets.example.com", "secret": False},
    {"name": "TICKETS_TOKEN", "example": "it's a token", "secret": True},
]
SYNC = """import json, os, urllib.error, urllib.request

def fetch():
    headers = {"Authorization": "Bearer " + os.environ["TICKETS_TOKEN"]}
    return json.load(urllib.request.urlopen(urllib.request.Request(os.environ["TICKETS_URL"], headers=headers)))

try:
    tickets = fetch()
except urllib.error.HTTPError as error:
    if error.code != 429:
        raise
    tickets = fetch()
open("tickets.txt", "w").write("\\n".join(ticket["title"] for ticket in tickets))
"""
SYNC_TESTS = """def test_retries(run, workdir, httpserver):
    httpserver.expect_ordered_request("/").respond_with_data(status=429)
    asked = httpserver.expect_ordered_request("/", headers={"Authorization": "Bearer it's a token"})
    asked.respond_with_json([{"title": "Leak"}])
    run(env={"TICKETS_URL": httpserver.url_for("/")})
    assert (workdir / "tickets.txt").read_text() == "Leak"
"""
NO_HELP = repair(edit("import json", "import  json"))


def sync(sage, endpoint, draft, *flags, **answers):
    planned = plan(artifacts=["tickets.txt"]) | {"settings": SETTINGS}
    endpoint.script(**{"planner": planned, "coder": code(draft), "tester": suite(SYNC_TESTS)} | answers)
    return sage("run", GOAL, "-o", "out", "--json", *flags)


def test_a_sync_job_passes_against_a_stand_in_and_can_be_checked_again(sage, endpoint):
    ran = sync(sage, endpoint, SYNC)
    assert (ran.code, ran.json["assurance"], ran.json["iterations"]) == (0, "partial", 1), ran.err
    (gap,) = ran.json["gaps"]
    assert gap.endswith("set -a; . ./.env; set +a; python main.py")
    assert "exits 0" not in [check["name"] for check in ran.json["checks"]]
    loaded = subprocess.run(["sh", "-c", ". out/.env.example; echo $TICKETS_TOKEN"], capture_output=True, text=True)
    assert loaded.stdout == "it's a token\n"
    checked = sage("check", "out", "--json")
    assert (checked.code, checked.json["assurance"]) == (0, "partial"), checked.err
    Path("out/main.py").write_text(SYNC.replace("!= 429", "!= 503"))
    assert sage("check", "out").code == 1


def test_a_sync_job_that_ignores_the_rate_limit_fails(sage, endpoint):
    ran = sync(sage, endpoint, SYNC.replace("!= 429", "!= 503"), judge=PROGRAM_IS_WRONG, feedback=NO_HELP)
    assert (ran.code, ran.json["assurance"]) == (1, "none")


def test_a_program_that_nothing_ran_does_not_pass(sage, endpoint):
    ran = sync(
        sage,
        endpoint,
        SYNC.replace("Bearer", "Basic"),
        "--require",
        "ran",
        judge=TEST_IS_WRONG,
        feedback=NO_HELP,
    )
    assert ran.code == 1


@pytest.mark.parametrize(
    "draft",
    [
        "import os\nprint(os.environ['SHOP_KEY'])",
        "import os, sys\nfor name in ['SHOP_KEY']:\n    if name not in os.environ:\n        sys.exit(f'Set {name}.')",
    ],
)
def test_a_setting_that_is_lacking_is_named_and_no_repair_is_asked_for(sage, endpoint, draft):
    endpoint.script(planner=plan(), coder=code(draft))
    ran = sage("run", "Print the shop's key", "--json")
    assert (ran.code, ran.json["stop_reason"], endpoint.asked("feedback")) == (1, "needs_permission", [])
    assert "SHOP_KEY" in ran.json["unmet"][0]


def test_a_setting_cannot_steer_the_tests(sage, endpoint):
    steering = [{"name": "PYTEST_ADDOPTS", "example": "--co"}, {"name": "A; id", "example": "1"}]
    test = "def test_it(run):\n    assert run().stdout == '1\\n'\n"
    endpoint.script(planner=plan() | {"settings": steering}, coder=code("print(1)"), tester=suite(test))
    assert sage("run", "Print 1", "-o", "out", "--json").json["assurance"] == "tested"
    assert not Path("out/.env.example").exists()


def test_a_mailer_is_tried_against_a_real_mail_server(sage, endpoint):
    mailer = (
        "import os, smtplib\nwith smtplib.SMTP('127.0.0.1', int(os.environ['SMTP_PORT'])) as server:\n"
        "    server.sendmail('a@example.com', ['b@example.com'], 'Subject: Due')"
    )
    test = """from aiosmtpd.controller import Controller

def test_sends(run):
    sent = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            sent.extend(envelope.rcpt_tos)
            return "250 OK"

    server = Controller(Handler(), hostname="127.0.0.1", port=8025)
    server.start()
    run(env={"SMTP_PORT": 8025})
    server.stop()
    assert sent == ["b@example.com"]
"""
    planned = plan() | {"settings": [{"name": "SMTP_PORT", "example": 25}]}
    endpoint.script(planner=planned, coder=code(mailer), tester=suite(test))
    ran = sage("run", "Mail a reminder", "-o", "out", "--json")
    assert (ran.code, "real service" in gaps(ran)) == (0, True), ran.err


def test_a_change_adds_its_setting_to_the_examples_and_the_tests(sage, endpoint):
    sync(sage, endpoint, SYNC)
    test = SYNC_TESTS.replace("test_retries", "test_copy").replace("tickets.txt", "copy.txt")
    endpoint.script(
        planner=plan() | {"settings": [{"name": "COPY_NAME", "example": "copy.txt"}]},
        coder=code(SYNC + "open(os.environ['COPY_NAME'], 'w').write(open('tickets.txt').read())"),
        tester=suite(test, path="tests/test_copy.py"),
    )
    ran = sage("change", "out", "Also write a copy", "--apply", "--json")
    assert ran.code == 0, ran.err
    assert all("COPY_NAME" in Path("out", name).read_text() for name in (".env.example", "tests/conftest.py"))
    assert len(json.loads(Path("out/.sage.json").read_text())["manual"]["settings"]) == 3
