import argparse
import csv
import re
import sqlite3
import sys
from collections import Counter
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

HOME = ZoneInfo("Europe/Berlin")


def instant(text, zone):
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise ValueError(f"the clocks changed at {text}")
    return int(moment.timestamp())


def overlapping(database, start, end):
    """Sessions are disjoint, so only the last one to start before the end has to be looked at."""
    last = database.execute("SELECT start, finish FROM sessions WHERE start < ? ORDER BY start DESC LIMIT 1", (end,))
    return [(begun,) for begun, finish in last if finish > start]


def remove(database, moment, zone):
    moment = instant(moment, ZoneInfo(zone) if zone else HOME)
    if not (found := overlapping(database, moment, moment + 1)):
        raise ValueError("no session was running then")
    database.execute("DELETE FROM sessions WHERE start = ?", *found)


def log(database, client, start, end, zone):
    zone = ZoneInfo(zone) if zone else HOME
    start, end = instant(start, zone), instant(end, zone)
    if end <= start:
        raise ValueError("a session must end after it starts")
    if overlapping(database, start, end):
        raise ValueError("that overlaps another session")
    database.execute("INSERT INTO sessions VALUES (?, ?, ?)", (client, start, end))


def import_file(database, path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file, restval=""):
            log(database, row["client"], row["start"], row["end"], row["zone"])


def rate(database, client, amount, since):
    if not re.fullmatch(r"[0-9]+(\.[0-9]{1,2})?", amount) or not Decimal(amount):
        raise ValueError(f"{amount} is not a rate")
    row = client, date.fromisoformat(since).isoformat(), int(Decimal(amount) * 100)
    database.execute("INSERT OR REPLACE INTO rates VALUES (?, ?, ?)", row)


def hours_by_day(database, client):
    """In quarters of an hour: all of the day's, and those that are overtime."""
    seconds, weeks, days = Counter(), Counter(), {}
    for start, end in database.execute("SELECT start, finish FROM sessions WHERE client = ?", (client,)):
        while start < end:
            day = datetime.fromtimestamp(start, HOME).date()
            stop = min(end, int(datetime.combine(day + timedelta(days=1), time(), HOME).timestamp()))
            seconds[day] += stop - start
            start = stop
    for day in sorted(seconds):
        quarters, week = -(-seconds[day] // 900), day.isocalendar()[:2]
        weeks[week] += quarters
        days[day.isoformat()] = quarters, min(quarters, max(0, weeks[week] - 160))
    return days


def charges(database, client, days, month):
    for day, (quarters, overtime) in days.items():
        if day.startswith(month):
            query = "SELECT cents FROM rates WHERE client = ? AND since <= ? ORDER BY since DESC"
            found = database.execute(query, (client, day)).fetchone()
            if found is None:
                raise ValueError(f"{client} has no rate on {day}")
            yield f"{day}  {quarters / 4:.2f} h", ((4 * quarters + overtime) * found[0] + 8) // 16


def invoice(database, client, month, is_final=False):
    month = date.fromisoformat(f"{month}-01").isoformat()[:7]
    for (text,) in database.execute("SELECT text FROM invoices WHERE client = ? AND month = ?", (client, month)):
        print(text)
        return
    days = hours_by_day(database, client)
    lines = list(charges(database, client, days, month))
    due = {month: sum(cents for _, cents in lines)}
    for other, billed in database.execute("SELECT month, cents FROM billed WHERE client = ? ORDER BY 1", (client,)):
        due[other] = sum(cents for _, cents in charges(database, client, days, other))
        if due[other] != billed:
            lines.append((f"Correction {other}", due[other] - billed))
    text = "".join(f"{label}  {cents / 100:.2f}\n" for label, cents in lines)
    text += f"Total: {sum(cents for _, cents in lines) / 100:.2f}"
    if is_final:
        text = f"Invoice {database.execute('SELECT count(*) + 1 FROM invoices').fetchone()[0]}\n{text}"
        database.execute("INSERT INTO invoices VALUES (?, ?, ?)", (client, month, text))
        database.executemany("INSERT OR REPLACE INTO billed VALUES (?, ?, ?)", [(client, *row) for row in due.items()])
    print(text)


def main():
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(required=True)

    def command(name, action, *arguments):
        added = commands.add_parser(name)
        added.set_defaults(action=action)
        for argument in arguments:
            added.add_argument(argument)
        return added

    command("rate", rate, "client", "amount").add_argument("--from", dest="since", required=True)
    command("log", log, "client", "start", "end", "--zone")
    command("import", import_file, "path")
    command("remove", remove, "moment", "--zone")
    command("invoice", invoice, "client", "month")
    command("issue", partial(invoice, is_final=True), "client", "month")
    asked = vars(parser.parse_args())
    database = sqlite3.connect("timesheet.db", timeout=60, isolation_level=None)
    database.execute("BEGIN IMMEDIATE")
    database.execute("CREATE TABLE IF NOT EXISTS sessions (client, start INTEGER PRIMARY KEY, finish)")
    database.execute("CREATE TABLE IF NOT EXISTS invoices (client, month, text)")
    database.execute("CREATE TABLE IF NOT EXISTS billed (client, month, cents, PRIMARY KEY (client, month))")
    database.execute("CREATE TABLE IF NOT EXISTS rates (client, since, cents, PRIMARY KEY (client, since))")
    try:
        asked.pop("action")(database, **asked)
    except (ValueError, OSError, ZoneInfoNotFoundError) as error:
        sys.exit(f"Refused: {error}")
    database.execute("COMMIT")


main()
