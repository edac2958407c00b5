import pytest

PRELUDE = """
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo
from openhours import OpeningHours

at = datetime.fromisoformat
OFFICE = {day: ["13:30-17:00", "09:00-12:30"] for day in ["mon", "tue", "wed", "thu", "fri"]}
"""
DESKS = """
london = OpeningHours("Europe/London", OFFICE)
tokyo = OpeningHours("Asia/Tokyo", {day: ["09:00-18:00"] for day in OFFICE})
york = OpeningHours("America/New_York", {day: ["12:00-18:00"] for day in OFFICE})
"""
# London is open for 35 hours in every week, whichever way its clocks are set.
TICKETS = """
import random

def is_right(desk, seed):
    draw = random.Random(seed).randrange
    monday = datetime(2000, 1, 3, 10, tzinfo=ZoneInfo("Europe/London"))
    raised = monday + timedelta(weeks=draw(500), days=draw(5), microseconds=draw(7 * 10**9))
    weeks = draw(1500)
    answered, open_time = raised + timedelta(weeks=weeks), timedelta(hours=35 * weeks)
    if seed % 3 == 0:
        return desk.between(raised, answered) == open_time
    return desk.add(raised, open_time) == answered if seed % 3 == 1 else desk.add(answered, -open_time) == raised
"""


class Desk:
    def __init__(self, python, arguments="", team=""):
        self.python = python
        python(f"desk = {team}" if team else f"desk = OpeningHours({arguments})")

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


def test_deadlines_at_the_edges_of_every_week(python):
    python("desk, week = OpeningHours('UTC', {'sun': ['18:00-24:00']}), timedelta(weeks=1)")
    python("start, shift = at('2021-01-04T00:00Z'), timedelta(hours=6)")
    python("weeks = sorted(range(1, 600), key=lambda n: n * 37 % 601)")
    assert python("[n for n in weeks if desk.add(start, n * shift) != start + n * week]") == []
    assert python("[n for n in weeks if desk.add(start, -n * shift) != start - (n - 1) * week - shift]") == []


def test_teams(python):
    python(DESKS)
    friday = "2025-06-06T00:00Z", "2025-06-07T00:00Z"
    hours = {"london | tokyo": 15, "london & tokyo": 1, "london - tokyo": 6, "tokyo - london": 8}
    hours |= {"(york | tokyo) | london": 21, "(tokyo | york) - (london & tokyo)": 14, "london | london": 7}
    assert {team: Desk(python, team=team).minutes(*friday) / 60 for team in hours} == hours
    desk = Desk(python, team="(tokyo | york) & london")
    assert desk.next_open("2025-06-06T09:00Z") == "2025-06-09T17:00:00+09:00"
    assert desk.add("2025-06-09T08:00Z", hours=-1) == "2025-06-06T17:00:00+09:00"
    desk = Desk(python, team="london - tokyo")
    assert [desk.is_open(f"2025-06-06T{time}Z") for time in ["08:59:59.999999", "09:00"]] == [False, True]


def test_teams_that_hardly_ever_meet(python):
    python(DESKS)
    desk = Desk(python, team="london & york")  # only while New York has summer time and London has not
    assert desk.next_open("2025-04-01T00:00Z") == "2025-10-27T16:00:00+00:00"
    assert desk.minutes("2025-01-01T00:00Z", "2026-01-01T00:00Z") == 20 * 60
    assert desk.add("2025-10-27T16:30Z", hours=-1) == "2025-03-28T16:30:00+00:00"
    python("start, end = at('2008-01-01T00:00Z'), at('2025-10-31T17:00Z')")
    assert python("desk.add(start, desk.between(start, end)) == end")
    desk = Desk(python, team="tokyo & york")
    assert desk.minutes("2000-01-01T00:00Z", "2030-01-01T00:00Z") == 0
    assert desk.add("2025-06-06T00:00Z", hours=0) == "2025-06-06T09:00:00+09:00"
    for call in ["desk.next_open(end)", "desk.add(end, timedelta(hours=-1))", "(london - london).next_open(end)"]:
        assert "ValueError" in python.raised(call), call


def test_ten_years_with_no_open_time(python):
    python("shut = lambda years: [date(2010, 1, 1) + timedelta(n) for n in range(365 * years)]")
    desk = Desk(python, "'UTC', OFFICE, closed=shut(9)")
    assert desk.add("2009-12-31T16:00Z", hours=2) == "2018-12-31T10:00:00+00:00"
    desk = Desk(python, "'UTC', OFFICE, closed=shut(11)")
    assert desk.minutes("2009-12-31T16:00Z", "2020-12-29T10:00Z") == 120
    assert desk.add("2009-12-31T16:00Z", hours=1) == "2009-12-31T17:00:00+00:00"
    assert desk.next_open("2015-01-01T00:00Z") == "2020-12-29T09:00:00+00:00"
    for moment, hours in [("2009-12-31T16:00Z", 2), ("2020-12-29T10:00Z", -2)]:
        assert "ValueError" in python.raised(f"desk.add(at('{moment}'), timedelta(hours={hours}))"), moment


def test_a_late_closure_reaches_teams_and_their_copies(python):
    python(DESKS + "import pickle\nteam = (london | tokyo) - york")
    desk, friday = Desk(python, team="team"), ("2025-06-06T00:00Z", "2025-06-07T00:00Z")
    assert desk.minutes(*friday) == 15 * 60
    python("tokyo.close(date(2025, 6, 6))")
    assert desk.minutes(*friday) == 7 * 60
    python("other_london, other_team = pickle.loads(pickle.dumps((london, team)))")
    desk = Desk(python, team="other_team")
    assert desk.minutes(*friday) == 7 * 60
    python("other_london.close(date(2025, 6, 6))")
    assert desk.next_open(friday[0]) == "2025-06-09T01:00:00+01:00"
    assert Desk(python, team="team").minutes(*friday) == 7 * 60
    desk = Desk(python, "'America/Los_Angeles', {'tue': ['22:00-06:00']}")
    assert desk.minutes("2025-01-01T10:00Z", "2025-01-02T00:00Z") == 4 * 60
    python("desk.close(date(2024, 12, 31))")
    assert desk.minutes("2025-01-01T10:00Z", "2025-01-02T00:00Z") == 0


def test_a_report_on_many_tickets(python):
    python(DESKS + TICKETS + "team = london | (tokyo & york)")
    assert python("sum(is_right(team if seed % 2 else london, seed) for seed in range(50_000))") == 50_000


def test_threads_share_a_team(python):
    python(TICKETS + "import sys\nfrom concurrent.futures import ThreadPoolExecutor\nsys.setswitchinterval(0.0005)")
    python(DESKS + "desks = [london, london | (tokyo & york)]")
    assert python("sum(ThreadPoolExecutor(8).map(lambda seed: is_right(desks[seed % 2], seed), range(200)))") == 200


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
