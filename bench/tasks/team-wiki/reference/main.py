import json
import os
import re
import threading
from pathlib import Path

from flask import Flask, redirect, render_template_string, request

FRONT = """<!doctype html><a href="/edit">New page</a>
{% for number, page in pages %}<p><a href="/page/{{ number }}">{{ page.title }}</a></p>{% endfor %}"""
PAGE = """<!doctype html><h1>{{ title }}</h1><a href="/edit/{{ number }}">Edit</a><div style="white-space: pre-wrap">
{%- for part in parts %}{% if loop.index is odd %}{{ part }}
{%- else %}<a href="{{ url_for('find', title=part) }}">{{ part }}</a>{% endif %}{% endfor %}</div>"""
# A browser drops the first line break in a textarea.
FORM = """<!doctype html><p>{{ refusal }}</p><pre>{{ theirs }}</pre><form method="post">
<input type="hidden" name="version" value="{{ version }}">
<label>Title <input name="title" value="{{ title }}" required></label>
<label for="text">Text</label><textarea id="text" name="text">
{{ text }}</textarea><button>Save</button></form>"""
LINK = re.compile(r"\[\[([^\[\]]+)\]\]")

STORE = Path("wiki.json")
pages = json.loads(STORE.read_text()) if STORE.exists() else {}
saving = threading.Lock()
app = Flask(__name__)


def number_of(title):
    return next((number for number, page in pages.items() if page["title"].casefold() == title.casefold()), None)


def rewrite_links(old, new):
    for page in pages.values():
        text = LINK.sub(lambda link: f"[[{new}]]" if link[1].casefold() == old.casefold() else link[0], page["text"])
        if text != page["text"]:
            page.update(text=text, version=page["version"] + 1)


@app.get("/")
def front():
    return render_template_string(FRONT, pages=sorted(pages.items(), key=lambda item: item[1]["title"].casefold()))


@app.get("/page/<number>")
def show(number):
    page = pages[number]
    return render_template_string(PAGE, number=number, title=page["title"], parts=LINK.split(page["text"]))


@app.get("/find")
def find():
    number = number_of(request.args["title"])
    return redirect(f"/page/{number}" if number else app.url_for("edit", title=request.args["title"]))


@app.get("/edit")
@app.get("/edit/<number>")
def edit(number=None):
    return render_template_string(FORM, **pages.get(number, {"title": request.args.get("title", ""), "version": 0}))


@app.post("/edit")
@app.post("/edit/<number>")
def save(number=None):
    form = request.form.to_dict()
    title = form["title"]
    with saving:
        old = pages.get(number, {"title": title, "version": 0})
        if "[" in title or "]" in title:
            return render_template_string(FORM, **form, refusal="A title cannot have brackets.")
        if number_of(title) not in (None, number):
            return render_template_string(FORM, **form, refusal="That page already exists.")
        if int(form["version"]) != old["version"]:
            form["version"] = old["version"]
            return render_template_string(FORM, **form, refusal="Someone else changed this page.", theirs=old["text"])
        number = number or str(len(pages) + 1)
        pages[number] = {"title": title, "text": form["text"], "version": old["version"] + 1}
        if title != old["title"]:
            rewrite_links(old["title"], title)
        STORE.write_text(json.dumps(pages))
    return redirect(f"/page/{number}")


app.run(port=int(os.environ["PORT"]))
