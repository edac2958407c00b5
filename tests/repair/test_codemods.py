"""Python 2, and ruff's fixes, on the lines at fault."""

import re

from support import contents, write

from sagecode.source import python2
from sagecode.source.dialects import words_in_fixers

SHOP = {
    "main.py": 'from shop import report\n\nprint "Items:", report.count({"a": 1, "b": 2})\nprint len("abc") / 2\n',
    "shop/__init__.py": "",
    "shop/report.py": "import sums\nimport urllib2\n\n\ndef count(stock):\n"
    "    assert urllib2.quote('a b') == 'a%20b'\n    return sums.total(n for _, n in stock.iteritems())\n\n\n"
    "def names(stock):\n    return stock.keys()\n",
    "shop/sums.py": "def total(numbers):\n\tif numbers:\n                return sum(numbers)\n"
    "        raise ValueError, 'none'\n",
}


def test_a_python_2_project_is_converted_where_it_is_at_fault(sage):
    ran = sage("fix", write("p", SHOP), "--no-model", "--apply", "--expect-output", "Items: 3\n1\n")
    assert ran.code == 0
    report = contents("p")["shop/report.py"].decode()
    assert "from shop import sums\n" in report
    assert "urllib.parse.quote('a b')" in report
    assert "in stock.items())" in report
    assert "return stock.keys()\n" in report


def test_a_division_that_may_have_rounded_down_is_named(sage):
    write("p", {"main.py": "marks = [3, 4]\nprint 'Mean:', sum(marks) / len(marks), 'points'\n"})
    ran = sage("fix", "p", "--no-model", "--json")
    assert (ran.code, "main.py:2 (/)" in ran.json["unmet"][0]) == (1, True)


def test_a_division_rounds_down_where_a_float_is_refused(sage):
    write("p", {"main.py": "marks = [3, 4, 9]\nprint 'Median:', marks[marks[0] / 2]\n"})
    assert sage("fix", "p", "--no-model", "--apply").code == 0
    assert b"marks[marks[0] // 2]" in contents("p")["main.py"]


def test_one_old_line_in_python_3_changes_nothing_else(sage):
    main = "print(1 / 2, 'a')\nprint({}.keys())\nprint 'b'\n"
    assert sage("fix", write("p", {"main.py": main}), "--no-model", "--apply").code == 0
    assert contents("p")["main.py"].decode() == main.replace("print 'b'", "print('b')")


def test_ruff_mends_the_failing_line_and_restyles_no_other(sage):
    main = "print(len(open('main.py', 'rU').read()) > 0)\nopen('main.py', 'r')\nprint('%s' % 1)\n"
    assert sage("fix", write("p", {"main.py": main}), "--no-model", "--apply").code == 0
    assert contents("p")["main.py"].decode() == main.replace(", 'rU'", "")


def test_every_name_that_a_fixer_looks_for_is_known_without_loading_it():
    tool = python2._tool(python2.FIXERS)
    patterns = " ".join(fixer.PATTERN or "" for fixer in (*tool.pre_order, *tool.post_order))
    names = set(re.findall(r"""['"](\w+)['"]""", patterns))
    assert {"has_key", "urllib2", "xrange"} <= names <= words_in_fixers()
    assert "unit_prise" not in words_in_fixers()
