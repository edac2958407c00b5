"""`sage runs`, `rm` and `lessons`."""

import json
from datetime import datetime

from ..bench.membership import disagreements
from ..config import Config
from ..runs.wording import graded_status
from ..state.lesson import PLACEHOLDERS
from ..state.text import counted, one_line
from ..store.lessons import Lessons
from ..store.store import open_store
from .terminal import TONES, console, text


def list_runs(as_json: bool) -> None:
    with open_store(Config.load()) as store:
        listings = store.listings()
        graded = disagreements(store, (listing.result for listing in listings))
    if as_json:
        rows = [vars(listing) | listing.result.model_dump() for listing in listings]
        for row in rows:
            del row["result"]
            if row["run_id"] in graded:
                row["grader"] = vars(graded[row["run_id"]])
        print(json.dumps({"runs": rows}))
        return
    out = console()
    for listing in listings:
        result, date = listing.result, f"{datetime.fromtimestamp(listing.created):%Y-%m-%d %H:%M}"
        parent = f"  (fork of {listing.parent})" if listing.parent else ""
        status, tone = graded_status(result)
        about = f"  {listing.task:<6}  {listing.title[:70]}{parent}"
        if result.gaps:
            about += f"  ({counted(len(result.gaps), 'gap')})"
        if grader := graded.get(result.run_id):
            about += f"  (the benchmark's grader {'passed' if grader.passed else 'failed'} it)"
            tone = "setback" if grader.passed else "bad"
        out.print(text(f"{result.run_id}  {date}  ") + text(f"{status:<23}", TONES[tone]) + text(about))
    if not listings:
        print('There are no runs yet. Start one with: sage run "Print the first ten primes"')


def remove_runs(prefixes: list[str]) -> None:
    with open_store(Config.load()) as store:
        for run in {run.id: run for run in map(store.find, prefixes)}.values():
            store.remove(run)
            print(f"Removed run {run.id}.")


def lessons(forget: list[str], forget_all: bool, as_json: bool) -> None:
    with open_store(Config.load()) as store:
        book = Lessons(store.database)
        for prefix in [rated.id for rated in book.all()] if forget_all else forget:
            book.forget(prefix)
        known = book.all()
    if as_json:
        rows = [{**vars(rated), "lesson": rated.lesson.model_dump(mode="json")} for rated in known]
        print(json.dumps({"lessons": rows}))
        return
    for rated in known:
        versions = ", ".join(f"{name} {version}" for name, version in rated.lesson.versions.items())
        standing = f"worked {rated.worked}, failed {rated.failed}"
        if rated.standing <= 0:
            standing += ", no longer used"
        print(one_line(f"{rated.id}  {rated.lesson.signature}"))
        print(one_line(f"          {rated.lesson.change}"))
        print(one_line(f"          {'; '.join(filter(None, [versions, standing]))}"))
    if any(rated.lesson.rewrite for rated in known):
        print(PLACEHOLDERS)
    if not known:
        print("There are no lessons. Verified repairs of library and dependency faults add them.")
