import pytest

from sagecode.llm.code_blocks import parse_files

IN_A_STRING = 'HELP = """\n```\nrun it\n```\n```python\nx\n```\n"""\nprint(HELP)\n'
README = "# Use\n\n```bash\npython main.py\n```\n\nGives:\n\n```\n42\n```\n"


@pytest.mark.parametrize(
    "heading",
    [
        "app/main.py",
        "### app/main.py",
        "**app/main.py**",
        "`app/main.py`:",
        "1. **File: `app/main.py`**",
        "Sure! Here is app/main.py for you:",
        "<think>\nother.py\n```\nno\n```\n</think>\napp/main.py",
    ],
)
def test_a_path_is_found_however_it_is_decorated(heading):
    reply = f"{heading}\r\n\r\n```python\r\nx = 1\r\n```\r\nRun app/main.py:\n```bash\npython app/main.py\n```"
    assert parse_files(reply, ["app/main.py", "other.py"]) == {"app/main.py": "x = 1\n"}


@pytest.mark.parametrize("fence", ["```", "````", "~~~"])
@pytest.mark.parametrize("order", [["main.py", "README.md", "b.py"], ["b.py", "main.py", "README.md"]])
def test_a_file_that_contains_fences_comes_through_whole(fence, order):
    files = {"main.py": IN_A_STRING, "README.md": README, "b.py": "y = 2\n"}
    reply = "\n".join(f"{path}\n{fence}\n{files[path]}{fence}\n" for path in order)
    assert parse_files(reply, order) == files


@pytest.mark.parametrize("cut_off", [True, False])
@pytest.mark.parametrize("tail", ["b.py\n```python\ny = 2", 'b.py\n```python\ny = """\n```\n'])
def test_a_file_that_does_not_end_is_left_out(tail, cut_off):
    assert parse_files(f"a.py\n```\nx = 1\n```\n{tail}", ["a.py", "b.py"], cut_off) == {"a.py": "x = 1\n"}


@pytest.mark.parametrize(
    "reply", ["```python\nprint(1)\n```\nIt prints:\n```output\n1, a long answer\n```", "print(1)"]
)
def test_the_one_file_asked_for_needs_no_path(reply):
    assert parse_files(reply, ["main.py"]) == {"main.py": "print(1)\n"}
    assert parse_files(reply, ["main.py", "b.py"]) == {}


def test_prose_is_not_a_file():
    assert parse_files("Sorry (again), I cannot.", ["main.py"]) == {}
