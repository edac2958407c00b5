"""What counts as a secret. Every value here is made up."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sagecode.masking.mask import Mask, hidden
from sagecode.state.project import StoredFile, digest_of
from sagecode.workspace.secrets import mask_of_files

GITHUB = "ghp_" + "Zq81" * 9
RANDOM = "q8Zr2LmX0vTb7NcK4wYd9HsE1uJf6PaG"


class Folder:
    def __init__(self, files):
        self.files = {path: text if isinstance(text, bytes) else text.encode() for path, text in files.items()}

    def tree(self, digest):
        return {path: StoredFile(digest=path, size=len(body)) for path, body in self.files.items()}

    def get(self, digest):
        return self.files[digest]


def mask_of(files):
    return mask_of_files(digest_of(repr(files).encode()), Folder(files))


@pytest.mark.parametrize(
    ("path", "line", "value"),
    [
        ("a.py", "DB_PASSWORD = '@'", "sunshine"),
        ("a.py", 'password: str = "@"', "hunter22"),
        ("a.py", 'SECRET_KEY = b"@"', "!x9(k)#2 =+$a"),
        ("a.py", 'connect(user="bob", passwd="first-0ne", api_token="@")', "tok-11112222"),
        ("a.py", 'os.environ.get("SMTP_PASS", "@")', "winter2020"),
        ("a.py", 'os.getenv("API_TOKEN") or "@"', "abcd-1234-efgh"),
        ("a.py", 'parser.add_argument("--password", type=str, default="@")', "letmein1"),
        ("a.py", 'app.config["SECRET_KEY"] = "@"', "not so random"),
        ("a.py", 'smtp.login("bob", "@")', "pigeon-loft"),
        ("a.py", 'get(url, auth=("bob", "@"))', "pigeon-l0ft"),
        ("a.py", 'headers = {"Authorization": "Bearer @"}', "abc123def456ghi"),
        ("a.py", 'headers = {"X-Api-Key": "@"}', "abc123def"),
        ("a.py", 'URL = "postgresql://bob:@@db.example/shop"'.replace("@@", "@\0"), "p4ss!w@rd"),
        ("a.py", 'URL = "https://api.example/v1?city=Oslo&apikey=@&units=m"', "0a1b2c3d4e"),
        ("a.py", 'DSN = "host=db password=@ port=5"', "tr0mbone9"),
        ("a.py", 'client = Client("@")', GITHUB),
        ("a.py", "# the old one was @", "AKIA" + "Q" * 16),
        ("a.py", 'client = Client("@")', RANDOM),
        ("a.py", 'WEATHER_KEY = "@"', "0123456789abcdef0123456789abcdef"),
        ("a.py", 'API_AUTH = ("billing", "@")', "Marm0t-Tuple-71"),
        ("a.py", 'CREDS: tuple[str, str] = (\n    "billing",\n    "@",\n)', "sunshine"),
        ("a.py", 'HTTPBasicAuth("bob", "@")', "sunshine"),
        ("a.py", 'PASSWORDS = {"alice": "first-0ne", "bob": "@"}', "Emu-Dict-202"),
        ("a.py", 'print "broken"\nUSER_PASSWORDS = {\n  "al": env("A"),  # it\'s his\n  "bob": "@",\n}', "sunshine"),
        ("a.py", 'API_TOKENS = [\n    "@",\n]', "Tok-1111-two"),
        ("a.py", "# old password was @", "Stoat-Comment-88"),
        ("a.py", "# @ is the admin password", "hunter22"),
        ("a.py", 'run(["sshpass", "-p", "@", "scp"])', "Yak-Ssh-4471"),
        ("a.md", "The API key for staging is `@`.", "Xk29fjs0Qp"),
        ("a.sql", "CREATE USER bob IDENTIFIED BY '@';", "sunshine"),
        ("a.json", '{"passwords": {"bob": "@"}}', "sunshine"),
        ("a.yaml", "passwords:\n  alice: first-0ne\n  bob: @", "Emu-Dict-202"),
        ("a.ini", "[passwords]\nbob = @", "Emu-Dict-202"),
        ("a.yml", "command: redis-server --requirepass @", "Finch-Cmd-743"),
        ("run.sh", "mysqldump -u root -p@ shop > shop.sql", "Koala-Mysql-552"),
        ("run.sh", "curl -u deploy:@ -T shop.sql https://backup.example/", "Llama-Curl-906"),
        ("run.sh", "sshpass -p '@' scp shop.sql backup:", "Yak-Ssh-4471"),
        ("run.sh", "redis-cli -a @ ping", "Fin!ch-Cli"),
        ("run.sh", "tool --password @", "hunter22"),
        ("a.json", '{"port": 1, "dbPassword": "@"}', "open sesame"),
        ("a.yaml", "db:\n  password: @  # mine", "opensesame"),
        ("a.ini", "[smtp]\npassword = @", "open sesame"),
        ("a.toml", 'client_secret = "@"', "opensesame"),
        ("a.xml", "<password>@</password>", "opensesame"),
        ("run.sh", "export PGPASSWORD=@", "opensesame"),
        ("users.csv", "name;password\nbob;@", "opensesame"),
        ("token.txt", "@", "opensesame"),
        ("credentials.json", '{"id": "@"}', "opensesame"),
    ],
)
def test_a_secret_in_a_file_is_hidden_there_and_wherever_it_is_printed(path, line, value):
    text = line.replace("@", value).replace("\0", "@") + "\n"
    mask = mask_of({path: text})
    assert value not in mask.hide(text) + mask.hide(f"It printed {value}.")
    assert mask.restore(mask.hide(text)) == text


@pytest.mark.parametrize(
    "line",
    [
        'password = input("Password: ").strip("x")',
        'print("password:", given, "was wrong")',
        "connect(password=password, token=settings.token, secret=secret2, pwd=self.md5.text)",
        "def login(user: str, password: str = None): ...",
        'FIELDS = ["username", "password", "email"]',
        'rows = users.values("password", "email")',
        'PASSWORD_FILE = "private/password.txt"',
        'API_KEY = "OPENAI_API_KEY"',
        'password = f"{prefix}-tail"',
        'if token == "identifier": pass',
        'sorted(rows, key="sales_2019")',
        'url = "http://localhost:8000/users/@me"',
        'url = f"postgresql://{user}:{password}@{host}/db"',
        'LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"',
        'DIGEST = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"',
        'if form["password1"] != form["password2"]: fail(f"The password of {username!r} differs")',
        "# The password is hashed with PBKDF2-SHA256 since 2024-01-31, in v2.10.3: see docs/auth2/hashing.md",
        "def checkV2Hash(text): ...  # the password goes to checkV2Hash",
        'SCHEMA = {"password": {"type": "string"}, "secrets": ["db_password"]}',
        'CREDENTIALS = {"user": "billing", "host": "db1.example.com"}',
        'PASSWORDS = {"alice": os.environ["ALICE"], "bob": read("bob")}',
        'system("mkdir -p Backup2024 && docker run -p 8080:8080 -u 1000:1000 --name Report-Q1-24 && uv -p pypy3.11")',
        "# All tests pass on Invoice-77-B",
        'author = "Ada Lovelace"; passed = "every test"; keyboard = "qwerty-2019-layout-1"',
    ],
)
def test_ordinary_code_stays_as_it_is(line):
    assert mask_of({"a.py": line}).knowing(line).hide(line) == line


def test_passwords_in_a_request_are_hidden_and_its_other_values_are_not():
    request = 'The staging password is {} and I log in with curl -u billing:{}.\nSend "invoice-total-2026-run1".'
    assert hidden(request.format("Quail-Prose-808", "Raven-Prose-909")) == request.format("<secret-2>", "<secret-1>")


def test_a_password_that_is_also_a_word_of_the_project_is_hidden_only_as_a_password():
    source = 'ENGINE = "postgres"\nPASSWORD = "postgres"\n'
    mask, printed = mask_of({"a.py": source}), "{'engine': 'postgres', 'password': 'postgres'}"
    assert mask.hide(source) == 'ENGINE = "postgres"\nPASSWORD = "<secret-1>"\n'
    assert mask.knowing(printed).hide(printed) == "{'engine': 'postgres', 'password': '<secret-1>'}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_as_windows_saves_them_are_searched(encoding):
    mask = mask_of({"a.ini": "[db]\r\npassword = opensesame\r\n".encode(encoding)})
    assert mask.hide("it is opensesame") == "it is <secret-1>"


def test_what_is_left_of_a_secret_after_a_cut_is_hidden():
    text = f"assert '{RANDOM[:12]}...{RANDOM[-12:]}' == 1\n{RANDOM[:20]}…"
    shown = mask_of({"a.py": f"TOKEN = '{RANDOM}'"}).knowing(text).hide(text)
    assert RANDOM[:6] not in shown
    assert RANDOM[-6:] not in shown


def test_a_public_name_that_a_secret_starts_with_stays():
    mask = replace(mask_of({"a.py": "SALT = 'mypackage.Signer7'"}), is_public=lambda value: value in "src/mypackage")
    text = "<mypackage...> in src/mypackage, with mypackage.Signer7"
    assert mask.knowing(text).hide(text) == "<mypackage...> in src/mypackage, with <secret-1>"


def test_a_secret_is_hidden_as_a_program_prints_it():
    mask = mask_of({"a.py": r'PASSWORD = "gö\\lf/cl@b"'})
    for printed in ("gö\\lf/cl@b", json.dumps("gö\\lf/cl@b"), "g%C3%B6%5Clf%2Fcl%40b"):
        assert "lf" not in mask.hide(f"it is {printed}")


def test_a_private_key_in_the_output_is_hidden():
    body = "\n".join(["MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"] * 3)
    assert "MIIE" not in hidden(f"-----BEGIN PRIVATE KEY-----\n{body}\nAb==\n-----END PRIVATE KEY-----\n")


def test_a_placeholder_that_the_project_itself_holds_is_not_taken_for_a_secret():
    source = 'NOTE = "<secret-1>"\nPASSWORD = "hunter22"\n'
    mask = mask_of({"a.py": source})
    assert mask.restore(mask.hide(source)) == source


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["password", "token=", " = ", '"', "'", "a1b2c3d4", "\\", "\n", "<secret-1>", "..."])))
def test_hiding_loses_nothing(pieces):
    text = "".join(pieces)
    mask = Mask().knowing(text)
    assert mask.restore(mask.hide(text)) == text
    assert json.loads(mask.restore(json.dumps(mask.hide(text)), in_json=True)) == text


def test_a_removed_line_of_a_diff_is_no_option():
    assert hidden("-psycopg2-binary==2.9.9\n") == "-psycopg2-binary==2.9.9\n"
    assert "sycopg2" not in hidden("mysql -psycopg2-binary")
