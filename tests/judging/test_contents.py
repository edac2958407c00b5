"""Whether a file holds what two earlier runs wrote."""

import gzip
import io
import sqlite3
import zipfile
from contextlib import closing
from datetime import date

import pytest
from openpyxl import Workbook
from PIL import Image

from sagecode.judging.contents import NotComparable, difference_in
from sagecode.judging.references import departure_from_reference, stable_behaviour
from sagecode.state.attempt import Attempt, Repair
from sagecode.state.diagnosis import Reference
from sagecode.state.execution import Execution
from sagecode.state.history import History
from sagecode.state.project import Environment, Project
from sagecode.state.replies import FeedbackResult


def database(total, made):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE invoices(total, made)")
        connection.execute("INSERT INTO invoices VALUES (?, ?)", (total, made))
        connection.commit()
        return connection.serialize()


def workbook(total, made):
    book = Workbook()
    book.active.append([total, made])
    book.save(body := io.BytesIO())
    return body.getvalue()


def document(total, made):
    with zipfile.ZipFile(body := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f"<d style='{made}'><t>Total {total}</t></d>")
    return body.getvalue()


def chart(total, made):
    picture = Image.new("RGB", (320, 320), "white")
    picture.paste("navy", (40, 0, 120, total))
    picture.save(body := io.BytesIO(), "PNG", compress_level=made)
    return body.getvalue()


WRITERS = {
    "out.db": database,
    "out.xlsx": workbook,
    "out.docx": document,
    "out.png": chart,
    "out.html": lambda total, made: f"<p id='{made}f-9e{made}'>{total}</p>".encode(),
    "out.csv": lambda total, made: f"made,{made}\ntotal,{total}\n".encode(),
    "out.txt.gz": lambda total, made: gzip.compress(f"{total}".encode(), mtime=made),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_changed_value_shows_beside_one_that_always_varies(name):
    first, second = WRITERS[name](120, 1), WRITERS[name](120, 2)
    assert difference_in(name, first, second, WRITERS[name](120, 3), {}) == ""
    assert difference_in(name, first, second, WRITERS[name](200, 3), {})


@pytest.mark.parametrize("now", [b"a\n", b"a\nb\nc\n", b"a\nb c\n"])
def test_what_is_missing_or_added_is_a_difference(now):
    assert difference_in("out.txt", b"a\nb\n", b"a\nb\n", now, {})


def test_the_clock_and_a_releases_number_may_differ():
    then, now = (
        f"{date.today()} {time} by {release}".encode() for time, release in [("10:59", "1.0.0"), ("11:00", "2.0.0")]
    )
    assert difference_in("out.txt", then, then, now, {"2.0.0": "1.0.0"}) == ""
    assert difference_in("out.txt", then, then, now, {})


def dice(*throws):
    return "".join(f"throw {number}\n" for number in throws).encode()


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("out.png", [chart(120, 1), chart(120, 1), chart(121, 1)]),
        ("out.bin", [b"\0\1", b"\0\1", b"\0\2"]),
        ("out.xlsx", [workbook(1, 1), workbook(1, 1), b"damaged"]),
        ("out.txt", [b"a\n", b"a\nb\n", b"c\n"]),
        ("out.csv", [b"k1,menu,7\nk2,logo,3\n", b"k3,menu,7\nk4,logo,3\n", b"k5,logo,3\nk6,menu,7\n"]),
        ("out.csv", [b"k1,menu,7\nk2,logo,3\n", b"k3,logo,3\nk4,menu,7\n", b"k5,menu,8\nk6,logo,3\n"]),
        ("out.txt", [dice(1, 2, 3, 4, 5, 6), dice(1, 3, 4, 5, 6, 2), dice(2, 2, 2, 2, 2, 2)]),
    ],
)
def test_what_cannot_be_told_is_neither_the_same_nor_a_difference(name, runs):
    with pytest.raises(NotComparable):
        difference_in(name, *runs, {})


@pytest.mark.parametrize(
    "ids",
    [
        ("08eb7c8d", "19fa3b2c", "f9b451be"),
        (
            "08eb7c8d-3eaa-4c2b-8d9b-684fd0ebd401",
            "19fa3b2c-4bbb-5d3c-9e0c-795fe1fce512",
            "f9b451be-a557-b447-c6a3-e665f62594ff",
        ),
    ],
)
@pytest.mark.parametrize(("total", "is_the_same"), [(7, True), (8, False)])
def test_a_random_id_is_masked_whatever_its_form(ids, total, is_the_same):
    def run(number, line, **fields):
        execution = Execution(exit_code=0, stdout=line)
        return Attempt(
            number=number, project=Project(), environment=Environment(), stage="finished", execution=execution, **fields
        )

    first, second = (run(1, f"order {one}-costs-7") for one in ids[:2])
    reference = Reference(attempt=1, libraries=[], before_upgrade=True, **stable_behaviour(first, second, None))
    upgraded = run(
        2, f"order {ids[2]}-costs-{total}", repair=Repair(origin="rule", base=1, result=FeedbackResult(root_cause=""))
    )
    history = History(attempts=[first], references=[reference])
    assert departure_from_reference(upgraded, history, None).passed == is_the_same
