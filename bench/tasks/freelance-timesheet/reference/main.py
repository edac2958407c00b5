import argparse
import csv
import re
import sqlite3
import sys
from collections import Counter
from datetime import date, datetime, time, timedelta
from decimal import Decimal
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


def log(database, client, start, end, zone):
    zone = ZoneInfo(zone) if zone else HOME
    start, end = instant(start, zone), instant(end, zone)
    if end <= start:
        raise ValueError("a session must end after it starts")
    if database.execute("SELECT 1 FROM sessions WHERE start < ? AND finish > ?", (end, start)).fetchone():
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


def invoice(database, client, month):
    first, seconds = date.fromisoformat(f"{month}-01"), Counter()
    for start, end in database.execute("SELECT start, finish FROM sessions WHERE client = ?", (client,)):
        while start < end:
            day = datetime.fromtimestamp(start, HOME).date()
            stop = min(end, int(datetime.combine(day + timedelta(days=1), time(), HOME).timestamp()))
            if day.replace(day=1) == first:
                seconds[day.isoformat()] += stop - start
            start = stop
    lines, total = [], 0
    for day in sorted(seconds):
        query = "SELECT cents FROM rates WHERE client = ? AND since <= ? ORDER BY since DESC"
        found = database.execute(query, (client, day)).fetchone()
        if found is None:
            raise ValueError(f"{client} has no rate on {day}")
        quarters = -(-seconds[day] // 900)
        cents = (quarters * found[0] + 2) // 4
        lines.append(f"{day}  {quarters / 4:.2f} h  {cents / 100:.2f}")
        total += cents
    print(*lines, f"Total: {total / 100:.2f}", sep="\n")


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
    command("invoice", invoice, "client", "month")
    asked = vars(parser.parse_args())
    database = sqlite3.connect("timesheet.db", timeout=60, isolation_level=None)
    database.execute("BEGIN IMMEDIATE")
    database.execute("CREATE TABLE IF NOT EXISTS sessions (client, start, finish)")
    database.execute("CREATE TABLE IF NOT EXISTS rates (client, since, cents, PRIMARY KEY (client, since))")
    try:
        asked.pop("action")(database, **asked)
    except (ValueError, OSError, ZoneInfoNotFoundError) as error:
        sys.exit(f"Refused: {error}")
    database.execute("COMMIT")


main()
