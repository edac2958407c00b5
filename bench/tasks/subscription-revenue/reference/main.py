import csv
import io
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import streamlit as st

FILE, BOOKS = Path("changes.csv"), ZoneInfo("America/New_York")


@st.cache_resource
def shared():
    return {}


def latest_export():
    with suppress(FileNotFoundError):
        rows, _, last = FILE.read_bytes().rstrip(b"\r\n").rpartition(b"\n")
        if last == b"END":
            shared()["rows"] = rows.decode("utf-8-sig")
    return shared().get("rows", "")


def month_of(moment):
    local = moment.astimezone(BOOKS)
    return local.year * 12 + local.month - 1


def renewal(start, after):
    local = start.astimezone(BOOKS)
    day = min(local.day, 28) if local.month == 2 else local.day
    years = range(local.year + 1, after.year + 2)
    return next(moment for year in years if (moment := local.replace(year=year, day=day)) >= after)


def in_effect(rows):
    """A customer's country, and their changes in order as the month's number and the monthly price."""
    changes, year_began, country = [], None, rows[max(rows)]["country"]
    for moment, row in sorted(rows.items()):
        if price := Fraction(row["price"]):
            year_began = moment if row["billing"] == "yearly" else None
            changes = [change for change in changes if change[0] <= moment]
            changes.append((moment, price / 12 if year_began else price))
        elif changes and changes[-1][1]:
            changes.append((renewal(year_began, moment) if year_began else moment, 0))
    return country, [(month_of(moment), price) for moment, price in changes]


def prices_until(history, month):
    return [0, *(price for when, price in history if when <= month)]


def rounded(value, places):
    return f"{int(value * 10**places + Fraction(1, 2)) / 10**places:,.{places}f}"


def drop_down(label, options, default):
    """The pick is kept apart from the widget, and is noted before a new export can change the options."""
    state, pick = st.session_state, f"picked {label}"
    state[label] = state[pick] if state.get(pick) in options else default
    return st.selectbox(label, options, key=label, on_change=lambda: state.update({pick: state[label]}))


by_customer = defaultdict(dict)
for row in csv.DictReader(io.StringIO(latest_export(), newline="")):
    by_customer[row["customer"]][datetime.fromisoformat(row["at"]).astimezone(UTC)] = row
if not by_customer:
    st.info("There is no complete export with any rows yet.")
    st.stop()

customers = [in_effect(rows) for rows in by_customer.values()]
seen = [month_of(moment) for rows in by_customer.values() for moment in rows]
months = {f"{number // 12}-{number % 12 + 1:02}": number for number in range(min(seen), max(seen) + 1)}
month = months[drop_down("Month", list(months), max(months))]
active = {code for code, history in customers if any(prices_until(history, month - back)[-1] for back in (0, 1))}
country = drop_down("Country", ["All", *sorted(active)], "All")

totals = dict.fromkeys(["MRR", "New", "Returned", "Expansion", "Contraction", "Churn"], 0)
paying = cohort_then = cohort_now = 0
for code, history in customers:
    if country not in ("All", code):
        continue
    now, before, a_year_ago = (prices_until(history, month - back)[-1] for back in (0, 1, 12))
    totals["MRR"] += now
    paying += bool(now)
    if not before:
        totals["Returned" if any(prices_until(history, month - 1)) else "New"] += now
    elif not now:
        totals["Churn"] += before
    else:
        totals["Expansion" if now > before else "Contraction"] += abs(now - before)
    if a_year_ago:
        cohort_then, cohort_now = cohort_then + a_year_ago, cohort_now + now

for label, total in totals.items():
    st.metric(label, rounded(total, 2))
st.metric("Customers", paying)
st.metric("Retention", f"{rounded(100 * cohort_now / cohort_then, 1)}%" if cohort_then else "n/a")
