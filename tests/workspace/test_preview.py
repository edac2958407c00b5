"""Previews are judged by reading the file with the options they state. The samples are model-written."""

import datetime
import io
import json
import re
import sqlite3
from contextlib import closing

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sagecode.workspace.preview import preview

CLEAN = "name,qty,price\nJosé,3,1.5\nAnn,12,20.25\nBob,7,1234.5\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
RECORDS = {"name": ["José", "Ann", "Bob"], "qty": [3, 12, 7], "price": [1.5, 20.25, 1234.5]}


def read_as_told(name, data):
    function, options = re.search(r'pandas.(read_\w+)\(".*?", (.*)\)', preview(name, data)).groups()
    return getattr(pd, function)(io.BytesIO(data), **eval(f"dict({options})")).dropna(how="all").to_dict("list")


def workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_a_clean_table_gets_options_columns_and_three_rows_and_no_more():
    assert preview("sales.csv", (CLEAN + "Eve,1,2\n").encode()) == (
        'Table, 4 rows. Read it with pandas.read_csv("sales.csv", encoding="utf-8", sep=",")\n'
        '3 columns: ["name", "qty", "price"]\n'
        '["José", "3", "1.5"]\n["Ann", "12", "20.25"]\n["Bob", "7", "1234.5"]'
    )


FORMS = {
    "semicolons": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   "),
    "sep line": "sep=;\n" + EUROPEAN,
    "title": "Sales, 2024\n\n" + EUROPEAN,
    "title with a comma": "Sales, 2024\n" + CLEAN,
    "padded title": "Sales;;\n;;\n" + EUROPEAN,
    "title over two lines": '"Sales\n2024"\n' + CLEAN,
    "account details": "Account,123,EUR\nOwner,Ann,\n\n" + CLEAN,
    "notes in several cells": "Stock,,checked\nas of,May,\n" + CLEAN,
    "notes below": CLEAN + "Ask,,\n,the shop,first\n,,thanks\n",
    "comments": "# by tool, v2, today\n# more\n" + CLEAN,
    "title over two lines, and a total": '"Sales\n2024"\n' + CLEAN + "Total,22,1256.25\n",
    "stale coding comment": "# encoding: latin-1\n" + CLEAN,
    "units": "Sales\n" + CLEAN.replace("price\n", "price\n,pcs,EUR\n"),
    "one unit": CLEAN.replace("price\n", "price\n,-,$\n"),
    "total": CLEAN + "Total,22,1256.25\n",
    "bare total": CLEAN + ",,1256.25\n",
    "footer": EUROPEAN + "\nSumme;22;1256,25\nQuelle: Kasse;;\n\n",
    "blank rows": CLEAN.replace("Ann", ",,\n\nAnn"),
    "trailing separators": CLEAN.replace("5\n", "5,\n"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u00a0234"),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("form", FORMS)
def test_the_stated_options_read_the_same_records_from_every_form(form, newline):
    data = FORMS[form].replace("\n", newline).encode()
    assert read_as_told("a.csv", data) == RECORDS
    assert preview("a.csv", data).startswith("Table, 3 rows.")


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
def test_the_encoding_is_judged_by_the_whole_file(codec, names):
    data = ("name,qty\n" + "plain,1\n" * 20_000 + "".join(f"{name},2\n" for name in names)).encode(codec)
    assert f'encoding="{codec}"' in preview("a.csv", data)
    assert read_as_told("a.csv", data)["name"][-len(names) :] == names


def test_the_stated_encoding_reads_a_file_with_one_bad_byte_to_its_end():
    assert read_as_told("a.csv", "a,b\nJosé,1\nZoë,2\n".encode() + b"x\xff,3\n")["b"] == [1, 2, 3]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a,b\n"x;y,\nz",1\n"p;""q""",2\n', {"a": ["x;y,\nz", 'p;"q"'], "b": [1, 2]}),
        ('a, b\n1, "x, y"\n', {"a": [1], "b": ["x, y"]}),
        ("a , b\n1,2\n", {"a ": [1], " b": [2]}),
        ("city\nNew York\nRome\n", {"city": ["New York", "Rome"]}),
        ("name\nSmith, Ann\nDoe, Jo\n", {"name": ["Smith, Ann", "Doe, Jo"]}),
        ("price\n1,5\n2,25\n", {"price": [1.5, 2.25]}),
        ("1\n2\n", {0: [1, 2]}),
        ("Ann,1\nBob,2\n", {0: ["Ann", "Bob"], 1: [1, 2]}),
        ("1,5;2,5\n3,5;4,5\n", {0: [1.5, 3.5], 1: [2.5, 4.5]}),
        ("a,b\n", {"a": [], "b": []}),
        ("#,name\n1,Ann\n", {"#": [1], "name": ["Ann"]}),
        ("# x,y\n1,2\n3,4\n", {"# x": [1, 3], "y": [2, 4]}),
        (",v\nx,1\ny,2\n", {"Unnamed: 0": ["x", "y"], "v": [1, 2]}),
        ("land,2020,2021\nPeru,5,6\n", {"land": ["Peru"], "2020": [5], "2021": [6]}),
        ("Staff,\nname,city\nAnn,Rome\n", {"name": ["Ann"], "city": ["Rome"]}),
        ("firm,n\nShell,1\nTotal Energies,2\n", {"firm": ["Shell", "Total Energies"], "n": [1, 2]}),
        ("zip,n\n01234,1\n", {"zip": ["01234"], "n": [1]}),
        ("day;sum\n01.02.2024;1.234,5\n", {"day": ["01.02.2024"], "sum": [1234.5]}),
        (",a,n\nw,x,N\nx,y,1\ny,z,2\n", {"Unnamed: 0": [*"wxy"], "a": [*"xyz"], "n": [*"N12"]}),
        ("a,b,n\nv,w,1\nw,x,2\nx,y,3\ny,z,N\n", {"a": [*"vwxy"], "b": [*"wxyz"], "n": [*"123N"]}),
        ("n\n1\n-\n2\n", {"n": [1, 2]}),
    ],
)
def test_unusual_tables_are_read_right(text, expected):
    assert read_as_told("a.csv", text.encode()) == expected


def test_a_last_record_with_gaps_is_not_taken_for_a_note():
    assert read_as_told("a.csv", f"{CLEAN}Eve,,\n".encode())["name"] == ["José", "Ann", "Bob", "Eve"]


@pytest.mark.parametrize(
    ("values", "note"),
    [
        (["1.234", "2.500"], '"1.234" is ambiguous'),
        (["1,234", "2,500"], '"1,234" is ambiguous'),
        (["01/02/2024", "03/04/2024"], "01/02/2024 are ambiguous"),
        (["01/02/2024", "23/04/2024"], "dayfirst=True"),
        (["01/02/2024", "04/23/2024"], "dayfirst=False"),
        (["1", "2", "3", "$4"], 'Not plain numbers in "v" ("$4")'),
        (["1", "2", "3", ""], 'Missing values in "v"'),
        (["1.5", "2,5"], "formats are mixed"),
    ],
)
def test_what_no_option_settles_is_noted_and_not_guessed(values, note):
    described = preview("a.csv", ("k;v\n" + "".join(f"x;{value}\n" for value in values)).encode())
    assert note in described
    assert described.splitlines()[0].endswith('sep=";")')


def test_a_large_table_is_described_from_both_ends():
    described = preview("a.csv", b"a;b\n" + b'"x\ny";1,5\n' * 400_000 + b"Total;600000\n")
    assert int(re.search(r"about (\d+) rows", described)[1]) == pytest.approx(400_000, rel=0.001)
    assert "skipfooter=1" in described
    assert 'decimal=","' in described


def test_a_txt_file_is_a_table_only_if_it_looks_like_one():
    assert read_as_told("a.txt", EUROPEAN.encode()) == RECORDS
    assert read_as_told("a.dat", b"1 2.5\n3  4.5\n") == {0: [1, 3], 1: [2.5, 4.5]}
    for text in ("Dear Ann, hello.\nWell, goodbye.\n", "2024-01-01 10:00:00,123 INFO up now\n" * 2):
        assert preview("a.txt", text.encode()) == f'Text, 2 lines, encoding="utf-8". It starts:\n{text.strip()}'


def test_a_workbook_names_its_sheets_and_skips_titles_and_totals():
    rows = [[], ["Sales"], [], list(RECORDS), *zip(*RECORDS.values(), strict=True), [], ["Total", 22, 1256.25]]
    data = workbook({"Q1 ": rows, "Days": [["day", "n"], [datetime.date(2024, 2, 1), 1.234]], "Spare": []})
    assert read_as_told("a.xlsx", data) == RECORDS
    described = preview("a.xlsx", data)
    assert '3 sheets: "Q1 ", "Days", "Spare"' in described
    assert described.endswith('[2024-02-01, 1.234]\nSheet "Spare" is empty.')


def test_formulas_without_saved_values_are_pointed_out():
    assert "Formulas have no saved values" in preview("a.xlsx", workbook({"S": [["a", "b"], [1, "=A2*2"]]}))


def test_json_is_given_by_shape():
    data = json.dumps({"users": [{"id": 1, "tags": ["a"]}, {"id": None, "tags": [], "x": 1.5}]}).encode("utf-8-sig")
    assert preview("a.json", data).splitlines()[0] == (
        'JSON, encoding="utf-8-sig": {"users": list of 2 {"id": int|None, "tags": list of str, "x" (optional): float}}'
    )


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_json_lines_are_recognised_under_either_name(name):
    assert preview(name, b'{"a": 1}\n\n{"a": 2}\n') == (
        'JSON Lines (json.loads each line), 2 records, encoding="utf-8": {"a": int}\n'
        'Sample: {"a": 1}\nSkip blank lines.'
    )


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
        ("a.xlsx", CLEAN.encode(), "Corrupt or misnamed: not an Excel workbook.\nTable, 3 rows."),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "Encrypted"),
        ("a.db", b"SQLite format 3\0cut", "Corrupt SQLite database"),
        ("a.json", b'{\n"a" 1}', "Not valid JSON (Expecting ':' delimiter, line 2)"),
    ],
)
def test_other_files_are_called_what_they_are(name, data, start):
    assert preview(name, data).startswith(start)


HUGE = {
    "wide.csv": lambda: (",".join(f"column {n}" for n in range(500)) + ("\n" + "1," * 499 + "1") * 5).encode(),
    "cell.csv": lambda: b"a,b\n" + b"x" * 1_000_000 + b",1\n",
    "many.xlsx": lambda: workbook({f"Sheet {n}": [[f"column {c}" for c in range(60)], [1] * 60] for n in range(40)}),
    "keys.json": lambda: json.dumps({f"key {n}": [n] for n in range(5000)}).encode(),
    "deep.json": lambda: b"[" * 100_000,
    "long.py": lambda: b"x = 1\n" * 10_000,
}


@pytest.mark.parametrize("name", HUGE)
def test_a_preview_stays_short(name):
    assert len(preview(name, HUGE[name]())) <= 1200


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
