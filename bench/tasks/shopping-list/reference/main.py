import json
import os
from pathlib import Path

from flask import Flask, redirect, render_template_string, request

PAGE = """<!doctype html><title>Shopping</title>
<form method="post"><label>Item <input name="add"></label> <button>Add</button></form>
{% for key, item in items.items() %}
<form method="post"><input type="hidden" name="key" value="{{ key }}">
<label><input type="checkbox" name="bought" onchange="this.form.submit()" {{ "checked" if item.bought }}>
{{ item.name }}</label></form>
{% endfor %}
<p>{{ items.values() | rejectattr("bought") | list | length }} to buy</p>
<form method="post"><button name="clear">Clear bought</button></form>"""

STORE = Path("list.json")
app = Flask(__name__)


def stored():
    return json.loads(STORE.read_text()) if STORE.exists() else {}


@app.get("/")
def show():
    return render_template_string(PAGE, items=stored())


@app.post("/")
def change():
    items, form = stored(), request.form
    if name := form.get("add", "").strip():
        items.setdefault(name.casefold(), {"name": name})["bought"] = False
    elif form.get("key") in items:
        items[form["key"]]["bought"] = "bought" in form
    elif "clear" in form:
        items = {key: item for key, item in items.items() if not item["bought"]}
    STORE.write_text(json.dumps(items))
    return redirect("/")


app.run(port=int(os.environ["PORT"]))
