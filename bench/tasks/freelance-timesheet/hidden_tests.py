import re
from concurrent.futures import ThreadPoolExecutor


def done(project, line):
    ran = project.run(*line.split())
    assert ran.returncode == 0, f"{line}: {ran.stderr}"
    return ran.stdout


def refused(project, line):
    ran = project.run(*line.split())
    assert ran.returncode != 0, f"it accepts {line}"
    assert (ran.stdout + ran.stderr).strip() and "Traceback" not in ran.stderr, f"no plain message for {line}"
    return ran.stdout


def invoice(project, client, month):
    text = done(project, f"invoice {client} {month}").replace(",", "")
    days = re.findall(r"\d{4}-(\d\d-\d\d)\s+(\d+\.\d\d) ?h\s+(\d+\.\d\d)", text)
    return [" ".join(day) for day in days] + re.findall(r"Total:\s*(\d+\.\d\d)", text)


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
