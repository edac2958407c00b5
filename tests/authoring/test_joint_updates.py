"""A change updates old tests together, and lays out new ones as the project does."""

import subprocess
import sys

import pytest
from support import contents, write
from support.acceptance import TEST_IS_WRONG
from support.scripted import code, plan, repair

pytestmark = pytest.mark.slow

SOURCES = {
    "shop.py": "def total(prices):\n    return sum(prices)\n",
    "till.py": "import shop\n\ndef due(prices):\n    return shop.total(prices)\n",
    "main.py": "import shop\n\nprint(shop.total([1, 2]))\n",
}
TESTS = {
    f"test/{name}_test.py": "from shop import total\n\n"
    f"def test_total_{name}(prices):\n    assert total(prices) == 3\n\ndef test_none():\n    assert total([]) == 0\n"
    for name in "abc"
}
CONFTEST = {"test/conftest.py": "import pytest\n\n@pytest.fixture\ndef prices():\n    return [1, 2]\n"}
RENAME = f"EVERYWHERE {' '.join(TESTS)}: total => amount\n"
NEW = "import shop\n\ndef test_amount(prices):\n    assert shop.amount(prices) == 3\n"


def rename(sage, endpoint, tester, judge=TEST_IS_WRONG):
    renamed = [code({path: text.replace("total", "amount")}) for path, text in SOURCES.items()]
    endpoint.script(planner=plan(*SOURCES), coder="\n".join(renamed), tester=tester, judge=judge)
    endpoint.script(feedback=repair())
    project = write("p", SOURCES | TESTS | CONFTEST)
    flags = ["--command", "python -m pytest -q", "--apply", "--json", "--max-iterations", "3"]
    return sage("change", project, "Rename total to amount", *flags)


@pytest.mark.parametrize("is_late", [False, True])
def test_a_rename_is_updated_and_judged_at_once(sage, endpoint, is_late):
    new = code({"tests/test_amount.py": NEW})
    ran = rename(sage, endpoint, [new, RENAME] if is_late else f"{new}\n{RENAME}")
    assert ran.code == 0, ran.err
    assert len(endpoint.asked("judge")) == 1 + is_late
    assert sum(len(str(request.body)) for request in endpoint.seen) < 3 * 40_000
    delivered = contents("p")
    assert b"def test_total_b(prices):\n    assert amount(prices)" in delivered["test/b_test.py"]
    assert delivered["test/amount_test.py"].decode() == NEW
    assert [path for path in delivered if "conftest" in path] == list(CONFTEST)


def test_a_test_that_the_judge_excepts_stays(sage, endpoint):
    judge = TEST_IS_WRONG | {"exceptions": ["test_total_b"]}
    ran = rename(sage, endpoint, [RENAME, "No."], [judge, {"wrong": "program"}])
    assert ran.code == 1
    assert contents("p")["test/b_test.py"].decode() == TESTS["test/b_test.py"]


def test_only_the_fixtures_in_use_are_delivered(sage, endpoint):
    test = "PROJECT = 'shop.py'\n\ndef test_source(workdir, tmp_path):\n"
    test += "    assert 'amount' in (workdir / PROJECT).read_text()\n"
    edit = "test/conftest.py\n```\n<<<<<<< SEARCH\n    return [1, 2]\n=======\n    return [2, 1]\n>>>>>>> REPLACE\n```"
    ran = rename(sage, endpoint, f"{code({'test/source_test.py': test})}\n{RENAME}{edit}")
    assert ran.code == 0, ran.err
    delivered = contents("p")
    assert b"def workdir(" in delivered["test/source_test.py"]
    assert b"def run(" not in delivered["test/source_test.py"]
    assert b"[2, 1]" in delivered["test/conftest.py"]


def test_delivered_tests_pass_with_plain_pytest_where_there_were_none(sage, endpoint):
    test = "import shop\n\ndef test_it(run):\n    assert run().stdout == f'{shop.total([1, 2])}\\n' == '6\\n'\n"
    doubled = code({"shop.py": SOURCES["shop.py"].replace("sum(", "2 * sum(")})
    endpoint.script(planner=plan("shop.py"), tester=code({"tests/test_it.py": test}), coder=doubled)
    assert sage("change", write("p", SOURCES), "Double the total", "--apply").code == 0
    assert subprocess.run([sys.executable, "-I", "-m", "pytest", "-q"], cwd="p", check=False).returncode == 0
