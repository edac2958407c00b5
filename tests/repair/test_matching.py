"""A `find` that is not quite what the file has."""

import pytest

from sagecode.repair.matching import NoSinglePlace, replaced

TEXT = "def f(x):\n    if x:\n        return g(x,\n                 1)\n    maximum = 10\n    return 0\n"


@pytest.mark.parametrize(
    ("find", "replace", "old", "new"),
    [
        ("if x:\n  return g(x,", "if x > 1:\n  return h(x,", "x:\n        return g", "x > 1:\n        return h"),
        ("g(x, 1)", "g(x, 2)", "g(x,\n                 1)", "g(x, 2)"),
        ("maximum=10  \n", "if x is None:\n    x = 1\n", "maximum = 10", "if x is None:\n        x = 1"),
        ("maximum = 10", "low = 1\nmaximum = 20", "maximum = 10", "low = 1\n    maximum = 20"),
        ("\tmaximum = 10\n", "", "    maximum = 10\n", ""),
    ],
)
def test_spaces_may_differ_and_the_files_indentation_is_kept(find, replace, old, new):
    assert replaced("m.py", TEXT, find, replace) == TEXT.replace(old, new)


@pytest.mark.parametrize(
    ("path", "text", "find"),
    [
        ("m.py", "max = 10\n", "x = 1"),
        ("m.py", "max = 1\n", "x = 1"),
        ("m.py", "x = 1.5\n", "x = 1"),
        ("m.py", "x = 1.5\n", "x=1"),
        ("m.py", "x = 0.5 * y\n", "5 * y"),
        ("m.py", "x = 1e-5 * y\n", "5 * y"),
        ("m.py", "x = y // 2\n", "/ 2"),
        ("m.py", "x = a <= b\n", "a <"),
        ("m.py", "größe = 1\n", "e = 1"),
        ("requirements.txt", "requests-oauthlib\n", "requests"),
    ],
)
def test_a_part_of_a_token_is_never_replaced(path, text, find):
    with pytest.raises(NoSinglePlace):
        replaced(path, text, find, "x = 2")


def test_the_whole_tokens_are_found_beside_a_part():
    assert replaced("m.py", "max = 10\nx = 1\ny = x-1\n", "x = 1", "x = 2") == "max = 10\nx = 2\ny = x-1\n"
    assert replaced("m.py", 'print("\\nTotl")\n', "Totl", "Total") == 'print("\\nTotal")\n'


def test_a_file_with_tabs_keeps_them():
    edited = replaced("m.py", "def f():\n\treturn 1\n", "    return 1", "    if g():\n        return 2")
    assert edited == "def f():\n\tif g():\n\t\treturn 2\n"


@pytest.mark.parametrize(
    ("find", "shown"),
    [
        ("mum=1", "is not in m.py"),
        ("maximum = 11", "    maximum = 10"),
        ("return", "occurs 2 times"),
        ("ifx:", "    if x:"),
        (" ", "nothing like"),
    ],
)
def test_any_other_difference_is_refused_with_what_is_there(find, shown):
    with pytest.raises(NoSinglePlace, match=shown):
        replaced("m.py", TEXT, find, "y")
