import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta


def done(project, line):
    ran = project.run(*line.split())
    assert ran.returncode == 0, f"{line}: {ran.stderr}"
    return ran.stdout


def refused(project, line):
    ran = project.run(*line.split())
    assert ran.returncode != 0, f"it accepts {line}"
    assert (ran.stdout + ran.stderr).strip() and "Traceback" not in ran.stderr, f"no plain message for {line}"
    return ran.stdout


def invoice(project, client, month, command="invoice"):
    text = done(project, f"{command} {client} {month}").replace(",", "")
    heading = re.findall(r"(?m)^Invoice \d+(?![\d-])", text)
    corrections = sorted(re.findall(r"Correction (\d{4}-\d\d)\s+\+?(-?\d+\.\d\d)", text))
    days = re.findall(r"\d{4}-(\d\d-\d\d)\s+(\d+\.\d\d) ?h\s+(\d+\.\d\d)", text)
    return heading + [" ".join(line) for line in days + corrections] + re.findall(r"Total:\s*(-?\d+\.\d\d)", text)


def issue(project, client, month):
    return invoice(project, client, month, "issue")


def imported(project, rows):
    project.write("sessions.csv", "\r\n".join(["\ufeffclient,start,end,zone", *rows, ""]))
    done(project, "import sessions.csv")


def test_days_are_rounded_once_and_charged_at_their_own_rate(project):
    done(project, "log acme 2025-01-14T09:00 2025-01-14T09:05")
    done(project, "log acme 2025-01-14T09:05 2025-01-14T09:10")
    done(project, "log acme 2025-01-15T23:00 2025-01-16T00:00")
    done(project, "log acme 2025-01-13T10:00 2025-01-13T10:01")
    done(project, "log other 2025-01-13T11:00 2025-01-13T12:00")
    done(project, "rate acme 70 --from 2025-01-15")
    assert "Total" not in refused(project, "invoice acme 2025-01")
    done(project, "rate acme 80.10 --from 2024-06-01")
    done(project, "rate acme 95.50 --from 2025-01-15")
    assert invoice(project, "acme", "2025-01") == ["01-13 0.25 20.03", "01-14 0.25 20.03", "01-15 1.00 95.50", "135.56"]
    assert invoice(project, "acme", "2025-02") == ["0.00"]


def test_days_and_months_are_berlins(project):
    done(project, "rate acme 10 --from 2024-01-01")
    done(project, "log acme 2024-12-31T17:30 2024-12-31T19:00 --zone America/New_York")
    done(project, "log acme 2025-03-12T18:00 2025-03-12T20:00 --zone America/New_York")
    done(project, "log acme 2025-03-29T23:00 2025-03-31T01:00")
    assert invoice(project, "acme", "2024-12") == ["12-31 0.50 5.00", "5.00"]
    assert invoice(project, "acme", "2025-01") == ["01-01 1.00 10.00", "10.00"]
    hours = [line.split()[:2] for line in invoice(project, "acme", "2025-03")[:-1]]
    assert dict(hours) == {"03-12": "1.00", "03-13": "1.00", "03-29": "1.00", "03-30": "23.00", "03-31": "1.00"}


def test_the_nights_when_clocks_change(project):
    done(project, "rate acme 10 --from 2025-01-01")
    refused(project, "log acme 2025-03-30T02:30 2025-03-30T05:00")
    refused(project, "log acme 2025-10-26T01:00 2025-10-26T02:30")
    refused(project, "log acme 2025-11-02T01:30 2025-11-02T04:00 --zone America/New_York")
    done(project, "log acme 2025-03-09T02:30 2025-03-09T03:00")
    done(project, "log acme 2025-10-26T02:45+02:00 2025-10-26T02:15+01:00")
    done(project, "log acme 2025-10-26T02:30+01:00 2025-10-26T03:00")
    refused(project, "log acme 2025-10-26T02:00+01:00 2025-10-26T02:20+01:00")
    assert invoice(project, "acme", "2025-10") == ["10-26 1.00 10.00", "10.00"]


def test_what_makes_no_sense_is_refused(project):
    done(project, "rate acme 10 --from 2025-01-01")
    done(project, "log acme 2025-05-05T15:00 2025-05-05T16:00")
    refused(project, "log other 2025-05-05T09:59 2025-05-05T11:00 --zone America/New_York")
    refused(project, "log acme 2025-05-05T14:00 2025-05-05T17:00")
    refused(project, "log acme 2025-05-06T10:00 2025-05-06T09:00")
    refused(project, "log acme 2025-05-06T09:00 2025-05-06T10:00 --zone America")
    refused(project, "log acme 2025-02-30T09:00 2025-02-30T10:00")
    for rate in ["0", "12.345", "NaN", "lots"]:
        refused(project, f"rate acme {rate} --from 2025-05-01")
    refused(project, "invoice acme 2025-13")
    refused(project, "import absent.csv")
    assert invoice(project, "acme", "2025-05") == ["05-05 1.00 10.00", "10.00"]


def test_an_import_goes_in_whole_or_not_at_all(project):
    done(project, "rate müller 10 --from 2025-01-01")
    good = [
        "\ufeffclient,start,end,zone",
        "müller,2025-06-02T09:00,2025-06-02T10:00,",
        '"Smith, Jones",2025-06-02T10:00,2025-06-02T11:00,',
        "müller,2025-06-03T06:00,2025-06-03T08:00,Asia/Tokyo",
    ]
    for bad in ["other,2025-06-02T09:30,2025-06-02T09:45,", "other,2025-06-09T09:00,,", "other,2025-06-09T09:00"]:
        project.write("sessions.csv", "\r\n".join([*good, bad, ""]))
        refused(project, "import sessions.csv")
    assert invoice(project, "müller", "2025-06") == ["0.00"]
    project.write("sessions.csv", "\r\n".join([*good, ""]))
    done(project, "import sessions.csv")
    refused(project, "import sessions.csv")
    assert invoice(project, "müller", "2025-06") == ["06-02 2.00 20.00", "06-03 1.00 10.00", "30.00"]


def test_commands_at_the_same_moment(project):
    days = [day for day in range(1, 7) for _ in range(2)]

    def log(day):
        return project.run("log", "acme", f"2025-07-0{day}T09:00", f"2025-07-0{day}T09:10")

    with ThreadPoolExecutor(len(days)) as pool:
        results = list(pool.map(log, days))
    assert [day for day, ran in zip(days, results, strict=True) if ran.returncode == 0] == [1, 2, 3, 4, 5, 6]
    assert not any("Traceback" in ran.stderr for ran in results)
    done(project, "rate acme 100 --from 2025-01-01")
    assert invoice(project, "acme", "2025-07") == [*(f"07-0{day} 0.25 25.00" for day in range(1, 7)), "150.00"]


def test_overtime_in_a_week_that_spans_new_year(project):
    rows = [f"acme,2024-12-{day}T06:00,2024-12-{day}T20:50," for day in (29, 30, 31)]
    rows += ["other,2024-12-30T21:00,2024-12-30T23:00,", "acme,2025-01-02T08:00,2025-01-02T18:20,"]
    imported(project, [*rows, "acme,2025-01-05T23:00,2025-01-06T01:00,"])
    done(project, "rate acme 80.10 --from 2025-01-01")
    lines = ["01-02 10.50 851.06", "01-05 1.00 100.13", "01-06 1.00 80.10", "1031.29"]
    assert issue(project, "acme", "2025-01") == ["Invoice 1", *lines]
    done(project, "remove 2024-12-31T06:00 --zone America/New_York")
    assert invoice(project, "acme", "2025-02") == ["2025-01 -30.04", "-30.04"]
    refused(project, "issue acme 2024-12")
    done(project, "rate acme 10 --from 2024-01-01")
    december = ["12-29 15.00 150.00", "12-30 15.00 150.00", "2025-01 -30.04", "269.96"]
    assert issue(project, "acme", "2024-12") == ["Invoice 2", *december]
    assert invoice(project, "acme", "2025-01") == ["Invoice 1", *lines]
    assert invoice(project, "acme", "2025-02") == ["0.00"]


def test_each_difference_is_settled_once(project):
    done(project, "rate acme 10 --from 2025-01-01")
    done(project, "log acme 2025-01-31T23:00 2025-02-01T02:00")
    first = issue(project, "acme", "2025-01")
    assert first == ["Invoice 1", "01-31 1.00 10.00", "10.00"]
    done(project, "rate acme 9.50 --from 2025-01-01")
    done(project, "rate other 50 --from 2025-01-01")
    assert issue(project, "other", "2025-02") == ["Invoice 2", "0.00"]
    assert issue(project, "acme", "2025-01") == first
    february = ["02-01 2.00 19.00", "2025-01 -0.50", "18.50"]
    assert invoice(project, "acme", "2025-02") == february
    assert issue(project, "acme", "2025-02") == ["Invoice 3", *february]
    assert issue(project, "acme", "2025-03") == ["Invoice 4", "0.00"]
    refused(project, "remove 2025-02-01T05:00")
    done(project, "remove 2025-02-01T00:30")
    done(project, "log acme 2025-03-03T09:00 2025-03-03T10:00")
    corrections = ["2025-01 -9.50", "2025-02 -19.00", "2025-03 9.50"]
    assert issue(project, "acme", "2025-04") == ["Invoice 5", *corrections, "-19.00"]
    assert invoice(project, "acme", "2025-05") == ["0.00"]


def test_invoices_issued_at_the_same_moment(project):
    done(project, "rate acme 10 --from 2025-01-01")
    issue(project, "acme", "2025-01")
    done(project, "log acme 2025-01-06T09:00 2025-01-06T10:00")
    with ThreadPoolExecutor(6) as pool:
        issued = list(pool.map(lambda month: issue(project, "acme", f"2025-0{month}"), [2, 3, 4] * 2))
    assert issued[:3] == issued[3:]
    assert sorted(issued[:3]) == [["Invoice 2", "2025-01 10.00", "10.00"], ["Invoice 3", "0.00"], ["Invoice 4", "0.00"]]


def test_the_old_trackers_export(project):
    days = [date(2014, 1, 1) + timedelta(number) for number in range(4000)]
    starts = [f"{hour:02}:{tens}" for hour in range(8, 18) for tens in range(5)]
    imported(project, [f"acme,{day}T{start}0,{day}T{start}5," for day in days for start in starts])
    refused(project, "log other 2019-06-04T07:00 2019-06-04T19:00")
    done(project, "rate acme 10 --from 2014-01-01")
    assert invoice(project, "acme", "2020-02")[-2:] == ["02-29 4.25 42.50", "1232.50"]
