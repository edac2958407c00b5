"""The wiki is a log of saves. A text's links are brought up to date by replaying the renames that came after it."""

import json
import os
import re
import threading
from difflib import SequenceMatcher
from pathlib import Path
from urllib.parse import quote

from flask import Flask, make_response, redirect, render_template_string, request

FRONT = """<!doctype html><a href="/edit">New page</a>
{% for number, page in pages %}<p><a href="/page/{{ number }}">{{ page.title }}</a></p>{% endfor %}"""
PAGE = """<!doctype html><h1>{{ title }}</h1><a href="/edit/{{ number }}">Edit</a><div style="white-space: pre-wrap">
{%- for part in parts %}{% if loop.index is odd %}{{ part }}
{%- else %}<a href="{{ url_for('find', title=part) }}">{{ part }}</a>{% endif %}{% endfor %}</div>
{% if saved %}<script>localStorage.removeItem({{ saved | tojson }})</script>{% endif %}"""
# A browser drops the first line break in a textarea.
FORM = """<!doctype html><p>{{ refusal }}</p><pre>{{ theirs }}</pre><form method="post">
<input type="hidden" name="seen" value="{{ seen }}">
<label>Title <input name="title" value="{{ title }}" required></label>
<label for="text">Text</label><textarea id="text" name="text">
{{ text }}</textarea><button>Save</button></form>
<script>
const form = document.forms[0], draft = {{ draft | tojson }};
form.oninput = () => localStorage.setItem(draft, JSON.stringify([...new FormData(form)]));
{% if refusal %}form.oninput();
{% else %}for (const [name, value] of JSON.parse(localStorage.getItem(draft)) ?? []) form.elements[name].value = value;
{% endif %}</script>"""
LINK = re.compile(r"\[\[([^\[\]]+)\]\]")

STORE = Path("wiki.json")
log = json.loads(STORE.read_text()) if STORE.exists() else []
saving = threading.Lock()
app = Flask(__name__)


def renamed(text, old, new):
    return LINK.sub(lambda link: f"[[{new}]]" if link[1].casefold() == old.casefold() else link[0], text)


def up_to_date(text, seen):
    for entry in log[seen:]:
        if entry["was"] != entry["title"]:
            text = renamed(text, entry["was"], entry["title"])
    return text


def pages(seen=None):
    """As they were after so many saves, but with today's links."""
    latest = {entry["number"]: (place, entry) for place, entry in enumerate(log[:seen])}
    return {
        number: {"title": entry["title"], "text": up_to_date(entry["text"], place)}
        for number, (place, entry) in latest.items()
    }


def number_of(title):
    return next((number for number, page in pages().items() if page["title"].casefold() == title.casefold()), None)


def merged(base, *versions):
    """None if their changes touch."""
    lines, changes = base.split("\n"), set()
    for version in (text.split("\n") for text in versions):
        steps = SequenceMatcher(None, lines, version, autojunk=False).get_opcodes()
        changes |= {(start, end, *version[first:last]) for kind, start, end, first, last in steps if kind != "equal"}
    limit = len(lines) + 1
    for start, end, *new in sorted(changes, reverse=True):
        if end >= limit:
            return None
        lines[start:end], limit = new, start
    return "\n".join(lines)


def draft_name():
    return quote(request.path + "/" + request.args.get("title", "").casefold())


def editor(**fields):
    return render_template_string(FORM, draft=draft_name(), **fields)


@app.get("/")
def front():
    return render_template_string(FRONT, pages=sorted(pages().items(), key=lambda item: item[1]["title"].casefold()))


@app.get("/page/<int:number>")
def show(number):
    page, saved = pages()[number], request.cookies.get("saved")
    fields = {"number": number, "title": page["title"], "parts": LINK.split(page["text"]), "saved": saved}
    response = make_response(render_template_string(PAGE, **fields))
    response.delete_cookie("saved")
    return response


@app.get("/find")
def find():
    number = number_of(request.args["title"])
    return redirect(f"/page/{number}" if number else app.url_for("edit", title=request.args["title"]))


@app.get("/edit")
@app.get("/edit/<int:number>")
def edit(number=None):
    with saving:
        return editor(seen=len(log), **pages().get(number, {"title": request.args.get("title", "")}))


@app.post("/edit")
@app.post("/edit/<int:number>")
def save(number=None):
    form = request.form.to_dict()
    with saving:
        seen = int(form["seen"])
        mine = {"title": form["title"], "text": up_to_date(form["text"].replace("\r\n", "\n"), seen)}
        base, theirs = pages(seen).get(number, mine), pages().get(number, mine)
        title, text = (merged(base[part], mine[part], theirs[part]) for part in ("title", "text"))
        if title is None or text is None:
            return editor(**mine, seen=len(log), refusal="Someone else changed this page.", theirs=theirs["text"])
        if "[" in title or "]" in title:
            return editor(**form, refusal="A title cannot have brackets.")
        if number_of(title) not in (None, number):
            return editor(**form, refusal="That page already exists.")
        number = number or len(log) + 1
        log.append({"number": number, "was": theirs["title"], "title": title, "text": text})
        STORE.with_suffix(".new").write_text(json.dumps(log))
        STORE.with_suffix(".new").replace(STORE)
    response = redirect(f"/page/{number}")
    response.set_cookie("saved", draft_name())
    return response


app.run(port=int(os.environ["PORT"]))
