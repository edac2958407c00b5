import argparse
import json
import sys
from pathlib import Path

STORE = Path("books.json")

parser = argparse.ArgumentParser()
commands = parser.add_subparsers(dest="command", required=True)
add, show, finish, remove = map(commands.add_parser, ["add", "list", "finish", "remove"])
add.add_argument("title")
add.add_argument("--author", default="")
show.add_argument("--finished", action="store_true")
finish.add_argument("number")
finish.add_argument("--stars", type=int, choices=range(1, 6), required=True)
remove.add_argument("number")
asked = parser.parse_args()

shelf = json.loads(STORE.read_text()) if STORE.exists() else {"last": 0, "books": {}}
books = shelf["books"]
if asked.command == "add":
    if any(book["title"].casefold() == asked.title.casefold() for book in books.values()):
        sys.exit("That title is on the list already.")
    shelf["last"] += 1
    books[shelf["last"]] = {"title": asked.title, "author": asked.author, "stars": 0}
elif asked.command == "list":
    for number, book in sorted(books.items(), key=lambda item: -item[1]["stars"]):
        if bool(book["stars"]) == asked.finished:
            print(number, book["title"], book["author"], f"{book['stars']}/5" if book["stars"] else "")
elif asked.number not in books:
    sys.exit(f"There is no book {asked.number}.")
elif asked.command == "finish":
    books[asked.number]["stars"] = asked.stars
else:
    del books[asked.number]
STORE.write_text(json.dumps(shelf))
