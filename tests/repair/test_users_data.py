"""A model changes source, templates, dependency files and docs, and any other file only if the user names it."""

from pathlib import Path

import pytest
from support import contents, write
from support.projects import BROKEN, FIX
from support.scripted import code, edit, plan, repair


def is_changed(sage, endpoint, path, *flags, main="", others=None, action="create"):
    """By a repair that also mends the program."""
    before = contents(
        write("p", {"main.py": f"def load():\n    {main or 'pass'}\n{BROKEN}", path: "# a\n", **(others or {})})
    )
    endpoint.script(feedback=repair(*FIX["edits"], edit("a" * (action == "modify"), "# b\n", path, action)))
    ran = sage("fix", "p", "--apply", "--max-iterations", "2", *flags)
    changed = contents("p").get(path) != before[path]
    assert ran.code == (0 if changed else 1)
    return changed


@pytest.mark.parametrize("action", ["modify", "create", "delete"])
def test_data_is_neither_edited_nor_replaced_nor_deleted(sage, endpoint, action):
    assert not is_changed(sage, endpoint, "orders.json", action=action)


@pytest.mark.parametrize(
    ("path", "main", "is_data"),
    [
        ("notes.txt", "", True),
        ("ledger.xyz", "", True),
        ("notes.md", "", True),
        ("prices.html", "", True),
        ("templates/customers.json", "", True),
        ("customer_requirements.txt", "open('customer_requirements.txt')", True),
        ("CHANGELOG.md", "open('CHANGELOG.md')", True),
        ("docs/a.md", "glob('**/*.md')", True),
        ("docs/a.md", "listdir('docs')", True),
        ("docs/a.md", "", False),
        ("README.md", "glob('*.csv')", False),
        ("requirements.txt", "", False),
        ("templates/page.html", "open('templates/page.html')", False),
        ("static/app.js", "", False),
    ],
)
def test_what_is_not_known_to_be_code_or_docs_is_data(sage, endpoint, path, main, is_data):
    assert is_changed(sage, endpoint, path, main=main) != is_data


@pytest.mark.parametrize(
    ("path", "other", "hint", "is_named"),
    [
        ("sales.csv", "a.csv", "Mend sales.csv.", True),
        ("data/sales.csv", "old_sales.csv", "Mend `sales.csv`", True),
        ("data/sales.csv", "sales.csv", "Mend ./data/sales.csv", True),
        ("data/sales.csv", "sales.csv", "Mend sales.csv", False),
        ("data/sales.csv", "old/sales.csv", "Mend sales.csv", False),
        ("sales.csv", "a.csv", "See old_sales.csv, old.sales.csv, sales.csv.bak, old/sales.csv, ../sales.csv", False),
        ("sales.csv", "old sales.csv", "See old sales.csv", False),
        ("orders", "a.csv", "Sum the orders", False),
        ("orders", "a.csv", "Mend 'orders'", True),
    ],
)
def test_only_its_exact_name_unlocks_a_file(sage, endpoint, path, other, hint, is_named):
    assert is_changed(sage, endpoint, path, "--hint", hint, others={other: ""}) == is_named


def test_data_does_not_become_a_dependency_file_by_being_included(sage, endpoint):
    before = contents(write("p", {"main.py": BROKEN, "requirements.txt": "", "words.txt": "six\n"}))
    endpoint.script(
        feedback=repair(*FIX["edits"], edit("", "-r words.txt\n", "requirements.txt", "create"), remove=["six"])
    )
    assert (sage("fix", "p", "--apply", "--max-iterations", "2").code, contents("p")) == (1, before)


@pytest.mark.parametrize("option", ["-r", "-c"])
def test_a_file_that_the_users_requirements_include_is_a_dependency_file(sage, endpoint, option):
    assert is_changed(sage, endpoint, "pins.txt", others={"requirements.txt": f"{option} pins.txt\n"})


def test_a_link_is_no_way_to_data(sage, endpoint):
    write("p", {"orders.json": ""})
    Path("p/README.md").symlink_to("orders.json")
    assert not is_changed(sage, endpoint, "README.md")


def test_a_model_edits_what_it_wrote_itself(sage, endpoint):
    write("p", {"main.py": BROKEN})
    first = repair(edit("prices['coffee']", "prices[open('key.txt').read()]"), edit("", "milk", "key.txt", "create"))
    endpoint.script(feedback=[first, repair(edit("milk", "tea", "key.txt"))])
    assert (sage("fix", "p", "--apply", "--without", "ratchet").code, contents("p")["key.txt"]) == (0, b"tea")


def test_the_plan_of_a_change_is_asked_for_again_if_it_lists_data(sage, endpoint):
    write("p", {"main.py": "print(open('n.txt').read())\n", "n.txt": "1"})
    written = code({"main.py": "print(int(open('n.txt').read()) * 2)", "n.txt": "2"})
    endpoint.script(planner=[plan("main.py", "n.txt"), plan("main.py")], coder=written)
    assert sage("change", "p", "Double it", "--apply", "--without", "tests").code == 0
    assert contents("p")["n.txt"] == b"1"
