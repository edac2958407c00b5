import csv
from collections import defaultdict
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import streamlit as st

FILE = Path("changes.csv")


def histories():
    """Each customer's changes in order, as the month's number, the monthly price and the country."""
    changes = defaultdict(dict)
    for row in csv.DictReader(FILE.read_text("utf-8-sig").splitlines()):
        moment = datetime.fromisoformat(row["at"]).astimezone(UTC)
        local = moment.astimezone(ZoneInfo("America/New_York"))
        price = Fraction(row["price"]) / (12 if row["billing"] == "yearly" else 1)
        changes[row["customer"]][moment] = local.year * 12 + local.month - 1, price, row["country"]
    return [[own[moment] for moment in sorted(own)] for own in changes.values()]


def prices_until(history, month):
    return [0, *(price for when, price, _ in history if when <= month)]


def rounded(value, places):
    return f"{int(value * 10**places + Fraction(1, 2)) / 10**places:,.{places}f}"


if not FILE.exists():
    st.info("changes.csv is not there yet.")
    st.stop()

customers = histories()
seen = [when for history in customers for when, _, _ in history]
months = range(max(seen), min(seen) - 1, -1)
month = st.selectbox("Month", months, format_func=lambda number: f"{number // 12}-{number % 12 + 1:02}")
country = st.selectbox("Country", ["All", *sorted({history[-1][2] for history in customers})])

totals = dict.fromkeys(["MRR", "New", "Returned", "Expansion", "Contraction", "Churn"], 0)
paying = cohort_then = cohort_now = 0
for history in customers:
    if country not in ("All", history[-1][2]):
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
