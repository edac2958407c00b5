"""`sage runs`, `rm` and `lessons`."""

import json
from datetime import datetime

from ..config import Config
from ..state.text import visible
from ..store.lessons import Lessons
from ..store.store import open_store


def list_runs(as_json: bool) -> None:
    with open_store(Config.load()) as store:
        listings = store.listings()
    if as_json:
        rows = [{**vars(row), **row.result.model_dump()} for row in listings]
        print(json.dumps({"runs": [{key: value for key, value in row.items() if key != "result"} for row in rows]}))
        return
    lines = [
        f"{row.result.run_id}  {datetime.fromtimestamp(row.created):%Y-%m-%d %H:%M}  {row.result.status:<11}  "
        f"{row.task:<6}  {visible(row.title[:70])}" + f"  (fork of {row.parent})" * bool(row.parent)
        for row in listings
    ]
    print("\n".join(lines) or 'There are no runs yet. Start one with: sage run "Print the first ten primes"')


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
        standing = f"worked {rated.worked}, failed {rated.failed}" + ", no longer used" * (rated.standing <= 0)
        print(visible(f"{rated.id}  {rated.lesson.signature}\n          {rated.lesson.change}"))
        print(visible(f"          {'; '.join(filter(None, [versions, standing]))}"))
    if not known:
        print("There are no lessons. Verified repairs of library and dependency faults add them.")
