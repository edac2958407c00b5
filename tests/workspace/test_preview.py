"""A preview states facts about the whole file, and drops nothing. The samples are model-written."""

import datetime
import io
import json
import re
import sqlite3
import tracemalloc
from contextlib import closing

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sagecode.workspace.preview import preview

CLEAN = "name,qty,price\nJosé,3,1.5\nAnn,12,20.25\nBob,7,1234.5\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FILLER = "".join(f"Person {n},{n % 9 + 1},{n}.25\n" for n in range(1, 501))


def workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def line_of(described, start):
    [line] = [line for line in described.splitlines() if line.startswith(start)]
    return line


def test_a_small_table_is_shown_whole():
    assert preview("sales.csv", CLEAN.encode()) == (
        'Table, separator ",", encoding="utf-8".\n'
        "Taking line 1 as the header: 3 rows below it, not counting blank ones.\n"
        "All lines:\n1: name,qty,price\n2: José,3,1.5\n3: Ann,12,20.25\n4: Bob,7,1234.5"
    )


FORMS = {
    "semicolons": (EUROPEAN, ";", 1, 3),
    "tabs": (CLEAN.replace(",", "\t"), "\\t", 1, 3),
    "pipes": (CLEAN.replace(",", "|"), "|", 1, 3),
    "sep line": ("sep=;\n" + EUROPEAN, ";", 2, 3),
    "title": ("Sales, 2024\n\n" + EUROPEAN, ";", 3, 3),
    "title with a comma": ("Sales, 2024\n" + CLEAN, ",", 2, 3),
    "padded title": ("Sales;;\n;;\n" + EUROPEAN, ";", 3, 3),
    "title over two lines": ('"Sales\n2024"\n' + CLEAN, ",", 3, 3),
    "total": (CLEAN + "Total,22,1256.25\n", ",", 1, 4),
    "words in the first row": ("pupil,art,music\nUna,ill,away\nVic,7,8\nWen,6,9\n", ",", 1, 3),
    "gaps in the last rows": ("book,year,sold\nEmma,1815,4\nNext,2030,\nLater,2031,\n", ",", 1, 3),
    "a blank line": ("who,team,age\nUna,A,\n\nVic,B,unknown\nWen,B,4\n", ",", 1, 3),
    "a line of spaces": (CLEAN + "  \n", ",", 1, 3),
    "apostrophes": ("n,title\n1,'Tis\n2,'Twas'\n3,Goin'\n", ",", 1, 3),
    "years as names": ("land,2020,2021\nPeru,5,6\n", ",", 1, 1),
    "an unnamed first column": (",v\nx,1\ny,2\n", ",", 1, 2),
    "decimal commas in every cell": ("1,5;2,5\n3,5;4,5\n", ";", 1, 1),
    "separators inside quotes": ('a,b\n"x;y,\nz",1\n"p;""q""",2\n', ",", 1, 2),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("form", FORMS)
def test_every_row_below_the_header_is_counted(form, newline):
    text, separator, header, rows = FORMS[form]
    described = preview("a.csv", text.replace("\n", newline).encode())
    assert described.startswith(f'Table, separator "{separator}"')
    assert f"Taking line {header} as the header: {rows} row" in described


def test_rows_that_differ_are_shown_with_their_line_numbers_wherever_they_are():
    odd = 'Subtotal,,90\n\nPerson 7,8,7.25\nLong,1,2.5,more\n"Two\nlines",1,1.5\nRefund,1,(3.50)\n'
    described = preview("a.csv", (CLEAN + FILLER + odd + FILLER.replace("Person", "Other") + "Total,9,9.75\n").encode())
    assert "1,009 rows below it" in described
    assert line_of(described, "505: ").startswith('505: Subtotal,,90  <- 1 row with "qty" blank')
    assert line_of(described, "506: ") == "506:   <- 1 row blank"
    assert line_of(described, "507: ") == "507: Person 7,8,7.25  <- 1 row the same as an earlier row"
    assert "more cells than the header" in line_of(described, "508: Long,1,2.5,more")
    assert "line break inside quotes" in line_of(described, '509: "Two\\nlines"')
    assert '"price" in this format' in line_of(described, "511: Refund,1,(3.50)")
    assert line_of(described, "1012: ") == "1012: Total,9,9.75"


@pytest.mark.parametrize(
    ("common", "late", "facts"),
    [
        ("2025-03-{:02}", "28/06/2025", ['280 like "2025-03-01" (parts 2025..2025, 3..3, 1..28)', '1 of "28/06/2025"']),
        ("{:02}/03/2025", "01/06/2025", ["(parts 1..28, 3..6, 2025..2025)"]),
        ("03/{:02}/2025 10:00", "", ["(parts 3..3, 1..28, 2025..2025)", "1 blank"]),
        ("{:02}.03.2026", "07.03.26", ['280 like "01.03.2026"', '1 of "07.03.26"']),
        ("{:02}/03/2026", "03/25/2026", ["neither of the first two is always a month"]),
        ("{}.5", "$1,064.45", ['280 like "1.5" and "28.5"', '1 of "$1,064.45"']),
        ("{}", "n/a", ['280 like "1" and "28"', '1 of "n/a"']),
        ("{}", "00501", ['1 of "00501"']),
        ("10.1.1.{}", "10.1.1.200", ['281 like "10.1.1.1" and "10.1.1.200"']),
        ("North", "north ", ['"North" (280), "north " (1)']),
    ],
)
def test_a_column_is_profiled_over_the_whole_file(common, late, facts):
    values = [common.format(n % 28 + 1) for n in range(280)]
    values.insert(200, late)
    described = preview("a.csv", ("k;v\n" + "".join(f"{n};{value}\n" for n, value in enumerate(values))).encode())
    for fact in facts:
        assert fact in line_of(described, '"v": ')


def test_a_first_line_that_looks_like_the_rest_is_said_to():
    assert "there may be no header" in preview("a.csv", FILLER.encode())
    assert "there may be no header" not in preview("a.csv", (CLEAN + FILLER).encode())


def test_a_decimal_comma_in_a_single_column_is_no_separator():
    described = preview("a.csv", ("Betrag\n" + "".join(f"{n},41\n" for n in range(30))).encode())
    assert described.startswith("Table, no separator")
    assert described.endswith('"Betrag": 30 like "0,41" and "29,41"; 30 different')


def test_a_wide_table_names_all_its_columns_and_profiles_the_mixed_ones():
    rows = [[f"col{c}" for c in range(90)], *([str(n * c) for c in range(90)] for n in range(40))]
    rows[20][80] = "n/a"
    described = preview("a.csv", "\n".join(map(",".join, rows)).encode())
    assert all(f'"col{c}"' in described for c in range(90))
    assert '1 of "n/a"' in line_of(described, '"col80": ')


def test_memory_does_not_grow_with_the_number_of_rows(monkeypatch):
    monkeypatch.setattr("sagecode.workspace.preview.tables._BATCH_CHARACTERS", 20_000)
    monkeypatch.setattr("sagecode.workspace.preview.tables._ROWS_COMPARED", 1000)
    peaks = []
    for count in (4000, 24_000):
        data = b"id,note\n" + b"".join(b"%d,note %d\n" % (n, n) for n in range(count)) + b"Total,\n"
        tracemalloc.start()
        described = preview("a.csv", data)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert f'"id": {count:,} like "0" and "{count - 1}"; 1 of "Total"' in described
    assert peaks[1] < peaks[0] * 1.2


@pytest.mark.parametrize(
    ("codec", "names"),
    [
        ("utf-8-sig", ["José"]),
        ("utf-16", ["José"]),
        ("utf-16-be", ["José"]),
        ("utf-32", ["José"]),
        ("cp1252", ["José"]),
        ("cp1252", ["Größe", "Ação", "l\u2019été", "5 €", "m²"]),
        ("cp1250", ["Wrocław", "Dąbrowa", "Łódź", "Świętochłowice", "Piotrków Śląski"]),
        ("cp1251", ["Иван Петров", "Москва", "Новосибирск", "Мария Соколова"]),
        ("koi8-r", ["Иван Петров", "Москва", "Новосибирск", "Мария Соколова"]),
        ("cp1253", ["Αθήνα", "Θεσσαλονίκη", "Γιώργος Παπαδόπουλος"]),
        ("cp932", ["東京都の会社", "さとうたろう", "コンピューター"]),
    ],
)
def test_the_encoding_is_judged_by_the_whole_file_and_a_code_page_is_called_a_guess(codec, names):
    text = "name,qty\n" + "plain,1\n" * 2000 + "".join(f"{name},2\n" for name in names)
    described = preview("a.csv", text.encode(codec))
    assert text.encode(codec).decode(described.split('encoding="')[1].partition('"')[0]) == text
    assert f"{names[-1]},2" in described
    assert ("a guess" in described) == (not codec.startswith("utf"))


def test_a_few_words_are_shown_in_the_other_code_pages():
    assert 'cp1250 reads "Michał"' in preview("a.csv", "who,n\nMichał,1\n".encode("cp1250"))


def test_a_stray_byte_in_utf8_is_given_with_its_line():
    described = preview("a.csv", "a,b\nJosé,1\nZoë,2\n".encode() + b"x\xff,3\n")
    assert 'encoding="utf-8" (but bytes that are not UTF-8 occur in 1 line, first line 4)' in described


def test_other_text_is_shown_by_its_two_ends():
    described = preview("a.txt", "".join(f"line {n}\n" for n in range(1, 101)).encode())
    assert described.startswith('Text, 100 lines, encoding="utf-8".\n1: line 1\n')
    assert described.endswith("8: line 8\n…\n98: line 98\n99: line 99\n100: line 100")


def test_a_workbook_is_read_to_its_last_row():
    sales = [["Sales"], [], ["item", "qty", "day"]]
    sales += [[f"thing {n}", n, datetime.date(2024, 2, n % 28 + 1)] for n in range(1500)]
    sales[700] = ["Subtotal", 9]
    sales[900][1] = "12"
    described = preview("a.xlsx", workbook({"Q1 ": [*sales, ["Total", 77]], "Spare": []}))
    assert '2 sheets: "Q1 ", "Spare"' in described
    assert "Taking row 3 as the header: 1,501 rows below it" in described
    assert '701: "Subtotal", 9,   <- ' in described
    assert '1504: "Total", 77, ' in described
    assert '1 of "12"' in line_of(described, '"qty": ')
    assert described.endswith('Sheet "Spare". It has no values.')


def test_formulas_without_saved_values_are_pointed_out():
    assert "Formulas have no saved values" in preview("a.xlsx", workbook({"S": [["a", "b"], [1, "=A2*2"]]}))


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_profiled_by_path_over_the_whole_file(codec):
    users = [{"id": n, "town": "Köln"} for n in range(5000)]
    users[4500] = {"id": "17", "town": None, "tags": [1.5]}
    described = preview("a.json", json.dumps({"users": users}, ensure_ascii=False).encode(codec))
    assert described.splitlines()[-6:] == [
        '"users": […] (1)',
        '"users.item": {…} (5,000)',
        '"users.item.id": 4,999 like 0 and 4999; 1 of "17"',
        '"users.item.town": "Köln" (4,999), null (1)',
        '"users.item.tags": […] (1)',
        '"users.item.tags.item": 1.5 (1)',
    ]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.txt"])
def test_json_lines_are_recognised_under_any_name(name):
    assert preview(name, b'{"a": 1}\n\n{"a": 2}\n').startswith("JSON Lines or the like: 2 documents in a row, 3 lines")


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_database_lists_tables_and_columns(tmp_path, journal):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript(f'PRAGMA journal_mode={journal}; CREATE TABLE "a b" (id INTEGER, n); ')
        database.executescript('INSERT INTO "a b" VALUES (1, 2)')
    assert preview("a.db", (tmp_path / "a.db").read_bytes()).endswith('table "a b" ("id" INTEGER, "n") with 1 row')


@pytest.mark.parametrize(
    ("name", "data", "start"),
    [
        ("a.csv", b"", "Empty file."),
        ("a.csv", b"\xef\xbb\xbf\r\n", "Empty file"),
        ("a.py", b"def f():\r\n    return 1\r\n", "Python source:\ndef f():\n    return 1"),
        ("a.csv", b"\x89PNG\r\n\x1a\n", "PNG image, 8 bytes."),
        ("a.csv", bytes(range(256)), "Binary data, 256 bytes."),
        ("a.xlsx", b"PK\x03\x04cut", "Corrupt Excel workbook"),
        ("a.xlsx", CLEAN.encode(), "Corrupt or misnamed: not an Excel workbook.\nText that may be a table"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "Encrypted"),
        ("a.db", b"SQLite format 3\0cut", "Corrupt SQLite database"),
        ("a.json", b'{\n"a" 1}', "Not strict JSON (parse error"),
    ],
)
def test_other_files_are_called_what_they_are(name, data, start):
    assert preview(name, data).startswith(start)


HUGE = {
    "wide.csv": lambda: (",".join(f"column {n}" for n in range(500)) + ("\n" + "1," * 499 + "1") * 5).encode(),
    "formats.csv": lambda: (
        "a,b\n" + "".join(f"{n}{chr(33 + n % 90)}{n}{chr(40 + n % 7)},1\n" for n in range(900))
    ).encode(),
    "cell.csv": lambda: b"a,b\n" + b"x" * 1_000_000 + b",1\n",
    "many.xlsx": lambda: workbook({f"Sheet {n}": [[f"column {c}" for c in range(60)], [1] * 60] for n in range(40)}),
    "keys.json": lambda: json.dumps({f"key {n}": [n] for n in range(5000)}).encode(),
    "deep.json": lambda: b"[" * 100_000,
    "long.py": lambda: b"x = 1\n" * 10_000,
}


@pytest.mark.parametrize("name", HUGE)
def test_a_preview_stays_short(name):
    assert len(preview(name, HUGE[name]())) <= 2400


PIECES = [*'\n\r\t,;|"\\ #[]{}:\0\x1b\x9b\u202e\u2028é²', "a", "1", "1,5", "Total", "sep=", "01/02/2024", "# coding: "]


@settings(deadline=None, database=None, derandomize=True, max_examples=400)
@given(
    st.sampled_from(["a.csv", "a.txt", "a.json", "a.jsonl", "a.xlsx", "a.py"]),
    st.binary() | st.lists(st.sampled_from(PIECES), max_size=40).map(lambda pieces: "".join(pieces).encode()),
)
def test_any_content_is_described_without_raw_control_characters(name, data):
    described = preview(name, data)
    assert described
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]", described)
