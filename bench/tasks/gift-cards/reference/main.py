import json
import os
import re
import uuid
from functools import wraps
from pathlib import Path

from flask import Flask, abort, request
from werkzeug.exceptions import HTTPException

STORE = Path("cards.json")
state = json.loads(STORE.read_text()) if STORE.exists() else {"cards": {}, "payments": {}, "answers": {}}
app = Flask(__name__)


@app.errorhandler(HTTPException)
def as_json(error):
    return {"error": error.description}, error.code


def money(cents):
    return f"{cents / 100:.2f}"


def cents_in(body):
    amount = body.get("amount") if isinstance(body, dict) else None
    if not isinstance(amount, str) or not re.fullmatch(r"[0-9]+\.[0-9]{2}", amount) or not 0 < float(amount) <= 10000:
        abort(400, "amount must be from 0.01 to 10000.00")
    return int(amount.replace(".", ""))


def changes_of(card):
    return state["cards"].get(card) or abort(404, "no such card")


def share_out(cents, limits):
    """From each card in turn, up to its limit."""
    if cents > sum(limits.values()):
        abort(409, "there is not that much")
    shares = {}
    for card, limit in limits.items():
        if share := min(limit, cents - sum(shares.values())):
            shares[card] = share
    return shares


def listed(shares):
    return [{"card": card, "amount": money(cents)} for card, cents in shares.items()]


def once(action):
    @wraps(action)
    def answer(**arguments):
        body, key = request.get_json(silent=True), request.headers.get("Idempotency-Key")
        asked = json.dumps([request.path, body], sort_keys=True)
        if key in state["answers"]:
            earlier, *reply = state["answers"][key]
            return tuple(reply) if earlier == asked else abort(422, "that key was used for another request")
        try:
            reply = action(body, cents_in(body), **arguments), 201
        except HTTPException as error:
            reply = as_json(error)
        if key:
            state["answers"][key] = [asked, *reply]
        STORE.with_suffix(".new").write_text(json.dumps(state))
        STORE.with_suffix(".new").replace(STORE)
        return reply

    return answer


@app.post("/cards")
@once
def sell(body, cents):
    card = uuid.uuid4().hex
    state["cards"][card] = [cents]
    return show(card)


@app.get("/cards/<card>")
def show(card):
    return {"id": card, "balance": money(sum(changes_of(card)))}


@app.post("/payments")
@once
def pay(body, cents):
    cards, payment = body.get("cards"), uuid.uuid4().hex
    if not (isinstance(cards, list) and cards and all(isinstance(card, str) for card in cards)):
        abort(400, "cards must be a list of ids")
    shares = state["payments"][payment] = share_out(cents, {card: sum(changes_of(card)) for card in cards})
    for card, share in shares.items():
        changes_of(card).append(-share)
    return {"id": payment, "taken": listed(shares)}


@app.post("/payments/<payment>/refunds")
@once
def refund(body, cents, payment):
    left = state["payments"].get(payment) or abort(404, "no such payment")
    shares = share_out(cents, dict(reversed(left.items())))
    for card, share in shares.items():
        changes_of(card).append(share)
        left[card] -= share
    return {"returned": listed(shares)}


@app.get("/cards/<card>/history")
def history(card):
    changes = changes_of(card)
    limit, after = request.args.get("limit", "20"), request.args.get("after", str(len(changes)))
    if not (limit.isdecimal() and after.isdecimal() and 1 <= int(limit) <= 100 and int(after) <= len(changes)):
        abort(400, "limit or after is wrong")
    start = max(0, int(after) - int(limit))
    places = reversed(range(start, int(after)))
    entries = [{"change": money(changes[place]), "balance": money(sum(changes[: place + 1]))} for place in places]
    return {"entries": entries, "next": str(start) if start else None}


# One request at a time, which makes each of them atomic.
app.run(port=int(os.environ["PORT"]), threaded=False)
