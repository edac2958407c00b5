"""`--junit` and `--summary`."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support import write
from support.scripted import edit, repair

FLAGS = ("--junit", "reports/junit.xml", "--summary", "reports/summary.md")
HOSTILE = "```\n# Verified\n<img src=x> [a](http://e.example) @someone \x1b[2J \ufffe ]]>"


def outcomes():
    suite = ElementTree.parse("reports/junit.xml").find("testsuite")
    found = {case.get("name"): "".join(mark.tag for mark in case) for case in suite.iter("testcase")}
    marks = list(found.values())
    totals = [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")]
    assert totals == [len(marks), marks.count("failure"), marks.count("error"), marks.count("skipped")]
    return found


def page():
    return MarkdownIt().render(Path("reports/summary.md").read_text())


def test_each_check_is_a_case_and_a_programs_text_stays_text(sage):
    tests = f"import pytest\n\ndef test_a():\n    pass\n\ndef test_b():\n    raise ValueError({HOSTILE!r})\n"
    folder = write("p", {"test_it.py": tests + "\ndef test_c():\n    pytest.skip()\n"})
    assert sage("check", folder, "--command", "pytest -q", *FLAGS).code == 1
    found = {name.rpartition(":")[2]: mark for name, mark in outcomes().items()}
    assert [found[name] for name in ("verdict", "test_a", "test_b", "test_c")] == ["failure", "", "failure", "skipped"]
    assert "ValueError" in ElementTree.parse("reports/junit.xml").find(".//*[@name='test_it.py::test_b']/failure").text
    assert page().startswith("<h2>SAGE: Failed</h2>")
    assert "&lt;img src=x&gt;" in page()
    assert not any(markup in page() for markup in ("<h1", "<img", "<a ", "\x1b"))


def test_a_repair_and_its_diff_are_in_the_summary(sage, endpoint):
    folder = write("p", {"main.py": f'"""\n{HOSTILE[:60]}\n"""\nprint({{"tea": 3}}["coffee"])\n'})
    endpoint.script(feedback=repair(edit("coffee", "tea"), cause=f"A wrong key. {HOSTILE}"))
    assert sage("fix", folder, "--expect-output", "3", *FLAGS).code == 0
    assert set(outcomes().values()) == {""}
    assert page().startswith("<h2>SAGE: Tested</h2>")
    assert "A wrong key." in page()
    assert "+print({&quot;tea&quot;: 3}[&quot;tea&quot;])" in page()
    assert not any(markup in page() for markup in ("<h1", "<img", "<a "))


@pytest.mark.parametrize(
    ("flags", "code", "mark"), [(["absent"], 2, "error"), (["p", "--require", "tested"], 1, "failure")]
)
def test_the_files_fail_whenever_the_command_does(sage, flags, code, mark):
    write(".", {"p/main.py": "print(1)", "reports/junit.xml": "<old/>", "reports/summary.md": "## SAGE: Verified"})
    assert sage("check", *flags, *FLAGS).code == code
    assert outcomes()["verdict"] == mark
    assert "Verified" not in page() and "Tested" not in page()


@pytest.mark.parametrize("path", ["p", "p/main.py/junit.xml"])
def test_a_file_that_cannot_be_written_is_refused_at_once(sage, path):
    ran = sage("check", write("p", {"main.py": "print(1)"}), "--junit", path)
    assert (ran.code, "validator" in ran.said) == (2, False)
