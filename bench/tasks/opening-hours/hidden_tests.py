import pytest

PRELUDE = """
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo
from openhours import OpeningHours

at = datetime.fromisoformat
OFFICE = {day: ["13:30-17:00", "09:00-12:30"] for day in ["mon", "tue", "wed", "thu", "fri"]}
"""


class Desk:
    def __init__(self, python, arguments):
        self.python = python
        python(f"desk = OpeningHours({arguments})")

    def is_open(self, moment):
        return self.python(f"desk.is_open(at({moment!r}))")

    def next_open(self, moment):
        return self.python(f"desk.next_open(at({moment!r})).isoformat()")

    def minutes(self, start, end):
        return self.python(f"desk.between(at({start!r}), at({end!r})).total_seconds()") / 60

    def add(self, moment, **amount):
        return self.python(f"desk.add(at({moment!r}), timedelta(**{amount})).isoformat()")


@pytest.fixture
def python(project):
    prompt = project.python()
    prompt(PRELUDE)
    return prompt


def test_an_office_week(python):
    desk = Desk(python, "'Europe/London', OFFICE, closed=[date(2025, 6, 9)]")
    assert desk.is_open("2025-06-06T08:00Z") is True
    assert desk.is_open("2025-06-06T12:30+01:00") is False
    assert desk.next_open("2025-06-06T09:15Z") == "2025-06-06T10:15:00+01:00"
    assert desk.next_open("2025-06-06T17:00+01:00") == "2025-06-10T09:00:00+01:00"
    assert desk.minutes("2025-06-06T12:00+01:00", "2025-06-10T18:00+09:00") == 300
    assert desk.minutes("2025-06-10T18:00+09:00", "2025-06-06T12:00+01:00") == -300
    assert desk.add("2025-06-06T07:00+01:00", hours=7) == "2025-06-06T17:00:00+01:00"
    assert desk.add("2025-06-06T07:00+01:00", hours=7, microseconds=1) == "2025-06-10T09:00:00.000001+01:00"
    assert desk.add("2025-06-10T10:00+01:00", hours=-1) == "2025-06-10T09:00:00+01:00"
    assert desk.add("2025-06-10T09:00+01:00", hours=-4) == "2025-06-06T12:00:00+01:00"
    assert desk.add("2025-06-07T12:00Z", hours=0) == "2025-06-07T13:00:00+01:00"


def test_night_shifts_overlaps_and_closed_dates(python):
    shifts = {"sun": ["22:00-06:00"], "mon": ["05:00-08:00", "06:00-07:00", "20:00-24:00"]}
    desk = Desk(python, f"'Asia/Kolkata', {shifts}, closed=[date(2025, 6, 9), date(2025, 6, 15)]")
    assert desk.minutes("2025-06-01T00:00+05:30", "2025-06-04T00:00+05:30") == 14 * 60
    assert desk.minutes("2025-06-09T01:00+05:30", "2025-06-11T00:00+05:30") == 5 * 60
    assert desk.next_open("2025-06-15T12:00+05:30") == "2025-06-16T05:00:00+05:30"
    assert desk.add("2025-06-02T07:00+05:30", hours=-9) == "2025-06-01T22:00:00+05:30"
    assert desk.add("2025-06-02T21:00+05:30", hours=3) == "2025-06-03T00:00:00+05:30"


def test_a_shift_across_a_change_of_the_clocks(python):
    desk = Desk(python, "'Europe/London', {'sat': ['22:00-06:00']}")
    assert desk.minutes("2025-03-29T12:00Z", "2025-03-30T12:00Z") == 7 * 60
    assert desk.minutes("2025-10-25T12:00Z", "2025-10-26T12:00Z") == 9 * 60
    assert desk.add("2025-10-25T22:00+01:00", hours=4.5) == "2025-10-26T01:30:00+00:00"
    python("first = datetime(2025, 10, 26, 1, 40, tzinfo=ZoneInfo('Europe/London'))")
    assert python("desk.between(first, first.replace(minute=10, fold=1)).total_seconds()") == 30 * 60
    assert python("desk.add(first, timedelta(hours=1)).isoformat()") == "2025-10-26T01:40:00+00:00"


def test_a_shift_whose_start_the_clock_skips(python):
    desk = Desk(python, "'America/New_York', {'sun': ['02:30-04:00']}")
    assert desk.next_open("2025-03-09T00:00-05:00") == "2025-03-09T03:00:00-04:00"
    assert desk.minutes("2025-03-09T00:00Z", "2025-03-10T00:00Z") == 60
    desk = Desk(python, "'America/New_York', {'sun': ['01:00-02:15', '02:20-02:40']}")
    assert desk.minutes("2025-03-09T00:00Z", "2025-03-10T00:00Z") == 60


def test_a_shift_that_the_clock_shows_twice(python):
    desk = Desk(python, "'America/New_York', {'sun': ['00:00-01:30']}")
    moments = ["01:15-04:00", "01:45-04:00", "01:15-05:00", "01:45-05:00"]
    assert [desk.is_open(f"2025-11-02T{moment}") for moment in moments] == [True, False, True, False]
    assert desk.next_open("2025-11-02T01:45-04:00") == "2025-11-02T01:00:00-05:00"
    assert desk.minutes("2025-11-01T12:00Z", "2025-11-03T00:00Z") == 120
    assert desk.add("2025-11-02T12:00Z", minutes=-45) == "2025-11-02T01:15:00-04:00"


def test_clocks_that_change_at_midnight_or_by_half_an_hour(python):
    desk = Desk(python, "'America/Santiago', {'sat': ['23:30-24:00'], 'sun': ['00:00-02:00']}")
    assert desk.minutes("2024-04-06T12:00Z", "2024-04-07T12:00Z") == 180
    assert desk.minutes("2024-09-07T12:00Z", "2024-09-08T12:00Z") == 90
    desk = Desk(python, "'Australia/Lord_Howe', {'sun': ['01:00-01:45']}")
    assert desk.minutes("2025-04-05T00:00Z", "2025-04-06T12:00Z") == 60


def test_a_long_closure(python):
    desk = Desk(python, "'Europe/London', OFFICE, closed=[date(2025, 1, 1) + timedelta(n) for n in range(400)]")
    assert desk.next_open("2025-01-01T00:00Z") == "2026-02-05T09:00:00+00:00"


def test_what_is_refused(python):
    weeks = [{}, {"mon": []}, {"someday": ["09:00-17:00"]}]
    weeks += [{"mon": [shift]} for shift in ["09:00-09:00", "09:60-11:00", "09:00-24:30", "25:00-03:00", "09:00"]]
    for arguments in ["'Europe/Atlantis', OFFICE", "'Europe', OFFICE", *(f"'UTC', {week}" for week in weeks)]:
        assert "ValueError" in python.raised(f"OpeningHours({arguments})"), arguments
    python("desk, naive = OpeningHours('UTC', OFFICE), datetime(2025, 6, 6, 10)")
    for call in [
        "is_open(naive)",
        "next_open(naive)",
        "add(naive, timedelta())",
        "between(at('2025-06-06T09Z'), naive)",
    ]:
        assert "ValueError" in python.raised(f"desk.{call}"), call
