import json
import os
import re
import secrets
from pathlib import Path

from flask import Flask, abort, redirect, request

STORE = Path("links.json")
links = json.loads(STORE.read_text()) if STORE.exists() else {}
app = Flask(__name__)


def matches(pattern, value):
    return isinstance(value, str) and re.fullmatch(pattern, value)


@app.after_request
def save(response):
    STORE.with_suffix(".new").write_text(json.dumps(links))
    STORE.with_suffix(".new").replace(STORE)
    return response


@app.post("/links")
def shorten():
    body = request.get_json(silent=True)
    if not isinstance(body, dict) or not matches(r"https?://[^/\s]\S*", body.get("url")):
        return {"error": "url must be an http or https address"}, 400
    code = body.get("code", secrets.token_hex(5))
    if not matches(r"[A-Za-z0-9-]{3,30}", code):
        return {"error": "code must be 3 to 30 letters, digits and dashes"}, 400
    if code in links:
        return {"error": "that code is taken"}, 409
    links[code] = {"code": code, "url": body["url"], "clicks": 0}
    return links[code], 201


@app.get("/links")
def every_link():
    return sorted(links.values(), key=lambda link: -link["clicks"])


@app.get("/links/<code>")
def one_link(code):
    return links.get(code) or abort(404)


@app.delete("/links/<code>")
def remove(code):
    del links[one_link(code)["code"]]
    return "", 204


@app.get("/go/<code>")
def follow(code):
    one_link(code)["clicks"] += 1
    return redirect(links[code]["url"])


app.run(port=int(os.environ["PORT"]), threaded=False)
