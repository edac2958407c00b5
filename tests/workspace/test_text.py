"""Reading and editing files in the encodings that people save them in. The samples are model-written."""

import codecs
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sagecode.cli.from_flags import read_goal
from sagecode.state.project import Project
from sagecode.state.text import decode, encode_like, is_binary
from sagecode.workspace.delivery import tree_of
from sagecode.workspace.files import ProjectFiles, check_encodable

SHORT = ["£20", "5 €", "20 °C", "© 2024 Acme™", "½ cup", "✓ → 😀", "┌──┐", "Привет", "東京", "Łódź", "a", ""]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", SHORT)
def test_short_unicode_text_is_never_taken_for_a_code_page(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text",
    [
        "Crème brûlée",
        "¿Cuántos días tiene el año?",
        "Søren Ærø",
        "Stampa la città più grande",
        "List the user\u2019s files",
        "Calcule a média das avaliações",
        "item,price\nCoffee,£2.50\nSandwich,£4.20\n",
    ],
)
def test_western_text_is_read_as_cp1252(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Policz słowa w pliku"),
        ("cp1250", "Spočítej průměr známek"),
        ("cp1251", "Привет"),
        ("cp1254", "Dosyadaki sat\u0131rlar\u0131 say"),
        ("cp932", "C:\\data\\~売上.csv の合計を表示する"),
        ("cp949", "합계를 출력"),
    ],
)
def test_short_text_in_a_code_page_is_read_right_and_edited_in_it(encoding, text):
    original = f"{text}\r\n1\r\n".encode(encoding)
    assert decode(original) == f"{text}\n1\n"
    assert encode_like(original, f"{text}\n2\n") == original.replace(b"\n1", b"\n2")


@pytest.mark.parametrize("text", ["GIF89a é", "%PDF- é", "a+AOk-b", "\x1b$B$3$s\x1b(B", '<meta charset="koi8-r">é'])
def test_utf8_that_looks_like_something_else_is_still_utf8(text):
    assert decode(text.encode()) == text


@settings(deadline=None, database=None, derandomize=True)
@given(st.binary(), st.sampled_from(["a.py", "a.txt"]))
def test_any_bytes_become_text_with_lf(data, path):
    assert "\r" not in decode(data, path)


@pytest.mark.parametrize(("encoding", "is_a_guess"), [("cp1251", True), ("utf-8", False), ("utf-16", False)])
def test_a_goal_in_a_code_page_is_read_with_a_warning(tmp_path, capsys, encoding, is_a_guess):
    (tmp_path / "goal.txt").write_text("Выведи сумму чисел", encoding)
    assert read_goal(None, str(tmp_path / "goal.txt")) == "Выведи сумму чисел"
    assert (encoding in capsys.readouterr().err) == is_a_guess


def test_source_is_read_in_the_encoding_that_it_declares():
    source = "# coding: cp1250\nprint('součet')\n"
    assert decode(source.encode("cp1250"), "main.py") == source


def test_utf16_is_text_and_an_archive_is_not():
    assert not is_binary("Привет\n".encode("utf-16"))
    assert is_binary(b"PK\x03\x04\x14\x00\x00\x00\x08\x00")


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "cp1251"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_an_edit_keeps_the_mark_the_encoding_and_each_line_end(mark, encoding):
    text = "Выведи сумму чисел\r\n" + "Посчитай слова в файле\n" + "old\r\nend"
    original = mark + text.encode(encoding)
    edited = encode_like(original, decode(original).replace("old", "new"))
    assert edited == mark + text.replace("old", "new").encode(encoding)


def test_an_edit_that_would_change_untouched_bytes_is_refused():
    original = b"# coding: cp932\nsign = '\x87\x90'\n"  # cp932 has two codes for this sign, and writes the other

    class OneFile:
        def get(self, digest):
            return original

        def tree(self, digest):
            return tree_of({"main.py": original})

    files = ProjectFiles(Project(), OneFile())
    with pytest.raises(ValueError, match="an edit would lose"):
        check_encodable("main.py", files.text("main.py") + "print(sign)\n", files)


@pytest.mark.parametrize("argument", ["--help", "runs"])
def test_quick_commands_do_not_import_the_charset_library(argument, tmp_path):
    (tmp_path / ".env").write_text("SAGE_MODEL=small\n")
    command = [sys.executable, "-X", "importtime", "-c", "from sagecode.cli.app import main; main()", argument]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "chardet" not in ran.stderr
