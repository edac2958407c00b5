"""A project gets the settings of its `.env`, and nothing gets its secrets."""

import os
from pathlib import Path

import pytest
from support import contents, write

from sagecode.masking.stand_ins import stand_ins_for
from sagecode.workspace.dotenvs import stand_ins_in

DOTENV = "REGION=north\nSHOP_TOKEN=canary-Zq81xT0v\n"
READS = 'settings = dict(line.split("=") for line in open(".env").read().split())\n'


def test_plain_settings_are_kept():
    settings = {
        "DEBUG": "True",
        "ALLOWED_HOSTS": "localhost,127.0.0.1",
        "DATABASE_URL": "sqlite:///data/db.sqlite3",
        "CACHE_URL": "redis://localhost:6379/0?timeout=5",
        "DB_ENGINE": "django.db.backends.postgresql",
        "ALGORITHM": "HS256",
        "ACCESS_TOKEN_EXPIRE_MINUTES": "30",
        "MAX_UPLOAD_BYTES": "10485760",
        "FLASK_APP": "shop:create_app",
        "TIME_ZONE": "Europe/Berlin",
        "LANGUAGE_CODE": "de-ch",
        "TITLE": "Café Zürich",
        "LOGS": "${HOME}/logs",
        "SMTP_PASSWORD": "",
    }
    assert stand_ins_for(settings) == settings


@pytest.mark.parametrize(
    ("name", "shape", "secret"),
    [
        ("DB_PASS_PROD", "{}", "sunshine"),
        ("PIN", "{}", "4821"),
        ("THING", "{}", "Zq81xT0vLm"),
        ("THING", "{}", "qzkxjwvbnmplrt"),
        ("THING", "{}", "550e8400-e29b-41d4-a716-446655440000"),
        ("THING", "{}", "legal winner thank year wave sausage worth useful"),
        ("DATABASE_URL", "postgres://app:{}@db:5432/shop", "sun/sh@ine"),
        ("DATABASE_URL", "app:{}@db/shop", "sunshine"),
        ("DSN", "https://{}@errors.example/4", "sunshine"),
        ("ALERTS", "https://hooks.example/services/{}", "T0AB12CD3/x8Kq2LmZ"),
        ("FEED", "https://feeds.example/all?token={}&page=1", "sunshine"),
        ("CONNECTION", "Server=db;Pwd={};", "sunshine"),
        ("EXTRA", '{{"password": "{}"}}', "sunshine"),
        ("ADMIN", "bob:{}", "sunshine"),
        ("COPY", "old-{}", "moonlight"),
    ],
)
def test_a_secret_gives_way_to_a_value_of_its_length(name, shape, secret):
    stand_in = stand_ins_for({"PASSWORD": "moonlight", name: shape.format(secret)})[name]
    assert (secret[:4] in stand_in, len(stand_in)) == (False, len(shape.format(secret)))


def test_no_line_of_an_unquoted_key_and_no_file_outside_is_taken():
    write("p", {"a.env": "KEY=-----BEGIN\nMIIEvQIBADANBgkq\nhkiG9w0BAQEFAASC==\nMODE=fast\n"})
    write(".", {"elsewhere": "MODE=slow"})
    Path("p/.env").symlink_to("../elsewhere")
    files = stand_ins_in(Path("p").resolve(), [".env", "a.env"], []).files
    assert {path: list(file) for path, file in files.items()} == {"a.env": ["KEY", "MODE"]}


@pytest.mark.slow
def test_the_stand_in_lies_only_in_the_sandbox(sage):
    program = READS + 'open(".env", "a").write("A=1")\nprint settings["REGION"], len(settings["SHOP_TOKEN"])\n'
    write("p", {".env": DOTENV, "main.py": program})
    assert sage("fix", "p", "--no-model", "--expect-output", "north 15", "-o", "out").code == 0
    assert not [name for name in contents("out") if ".env" in name]
    assert "Zq81xT0v" not in str(contents(os.environ["SAGE_HOME"]))


@pytest.mark.parametrize("flag", ["--allow-network", "--no-isolation"])
def test_a_run_that_could_reach_its_addresses_gets_none(sage, flag):
    write("p", {".env": DOTENV, "main.py": "import os\nprint('has it:', os.path.exists('.' + 'env'))"})
    assert sage("check", "p", flag, "--expect-output", "has it: False").code == 0


def test_variables_are_set_only_for_a_project_that_leaves_that_to_its_shell(sage):
    program = "import os\nprint(os.environ['REGION'])\n"
    write("p", {".env": DOTENV, "main.py": program})
    write("late", {".env": DOTENV, "main.py": program + READS})
    assert (sage("check", "p", "--expect-output", "north").code, sage("check", "late").code) == (0, 1)


def test_a_refused_stand_in_is_named_and_costs_no_repair(sage, endpoint):
    check = 'if not settings["SHOP_TOKEN"].startswith("can"):\n    raise ValueError("SHOP_TOKEN is not valid")\n'
    write("p", {".env": DOTENV, "main.py": READS + check})
    ran = sage("fix", "p", "--json")
    assert (ran.json["stop_reason"], endpoint.seen) == ("needs_permission", [])
    assert "is not valid" in ran.json["unmet"][0] and "--env SHOP_TOKEN" in ran.json["unmet"][0]


@pytest.mark.slow
def test_a_project_that_does_without_a_key_passes_with_a_gap(sage):
    program = "import os\nif os.path.exists('.env'):\n    raise ValueError('SHOP_TOKEN is not valid')\nprint(1)"
    write("p", {".env": DOTENV, "main.py": program})
    ran = sage("check", "p", "--json")
    assert (ran.code, [".env" in gap for gap in ran.json["gaps"]]) == (0, [True])
