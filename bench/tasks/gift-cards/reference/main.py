import json
import os
import re
import threading
import time
import uuid
from collections import Counter
from functools import wraps
from pathlib import Path

from flask import Flask, abort, request
from werkzeug.exceptions import HTTPException

STORE = Path("cards.json")
PARTS = ["cards", "successors", "payments", "holds", "answers"]
state = json.loads(STORE.read_text()) if STORE.exists() else {part: {} for part in PARTS}
lock = threading.Lock()
app = Flask(__name__)


@app.errorhandler(HTTPException)
def as_json(error):
    return {"error": error.description}, error.code


def money(cents):
    return f"{cents / 100:.2f}"


def cents_in(body):
    amount = body.get("amount")
    if not isinstance(amount, str) or not re.fullmatch(r"[0-9]+\.[0-9]{2}", amount) or not 0 < float(amount) <= 10000:
        abort(400, "amount must be from 0.01 to 10000.00")
    return int(amount.replace(".", ""))


def changes_of(card):
    return state["cards"].get(card) or abort(404, "no such card")


def described(card):
    return {"id": card, "balance": money(sum(changes_of(card)))}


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


def usable(cards):
    if not (isinstance(cards, list) and cards and all(isinstance(card, str) for card in cards)):
        abort(400, "cards must be given by their ids")
    balances = {card: sum(changes_of(card)) for card in cards}
    if balances.keys() & state["successors"].keys():
        abort(409, "that card was merged into another")
    return balances


def take(body):
    shares = share_out(cents_in(body), usable(body.get("cards")))
    for card, share in shares.items():
        changes_of(card).append(-share)
    return shares


def give_back(shares):
    given = Counter()
    for card, share in shares.items():
        while card in state["successors"]:
            card = state["successors"][card]
        given[card] += share
    for card, share in (+given).items():
        changes_of(card).append(share)
    return given


def new_payment(shares):
    payment = uuid.uuid4().hex
    state["payments"][payment] = shares
    return {"id": payment, "taken": listed(shares)}


def alone(action):
    """Lapsed holds go back first, so nothing can tell that they did not at their very moment."""

    @wraps(action)
    def answer(**arguments):
        request.get_data()  # before the lock, since a till may stall
        with lock:
            for hold in sorted(state["holds"].values(), key=lambda hold: hold["until"]):
                if hold["until"] <= time.time():
                    give_back(hold.pop("shares", {}))
            return action(**arguments)

    return answer


def once(action):
    @alone
    @wraps(action)
    def answer(**arguments):
        body, key = request.get_json(silent=True), request.headers.get("Idempotency-Key")
        asked = json.dumps([request.path, body], sort_keys=True)
        if key in state["answers"]:
            earlier, *reply = state["answers"][key]
            return tuple(reply) if earlier == asked else abort(422, "that key was used for another request")
        try:
            reply = action(body if isinstance(body, dict) else {}, **arguments), 201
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
def sell(body):
    card = uuid.uuid4().hex
    state["cards"][card] = [cents_in(body)]
    return described(card)


@app.get("/cards/<card>")
@alone
def show(card):
    return described(card)


@app.post("/cards/<card>/merge")
@once
def merge(body, card):
    other = body.get("into")
    balance = usable([card, other])[card]
    if other == card:
        abort(400, "a card cannot be merged into itself")
    state["successors"][card] = other
    if balance:
        changes_of(card).append(-balance)
        changes_of(other).append(balance)
    return described(other)


@app.post("/holds")
@once
def reserve(body):
    seconds, hold = body.get("seconds"), uuid.uuid4().hex
    if type(seconds) is not int or not 1 <= seconds <= 86400:
        abort(400, "seconds must be from 1 to 86400")
    shares = take(body)
    state["holds"][hold] = {"shares": shares, "until": time.time() + seconds}
    return {"id": hold, "taken": listed(shares)}


@app.post("/holds/<hold>/capture")
@once
def capture(body, hold):
    hold = state["holds"].get(hold) or abort(404, "no such hold")
    kept = share_out(cents_in(body), hold.get("shares", {}))
    give_back({card: share - kept.get(card, 0) for card, share in hold.pop("shares").items()})
    return new_payment(kept)


@app.post("/payments")
@once
def pay(body):
    return new_payment(take(body))


@app.post("/payments/<payment>/refunds")
@once
def refund(body, payment):
    left = state["payments"].get(payment) or abort(404, "no such payment")
    shares = share_out(cents_in(body), dict(reversed(left.items())))
    for card, share in shares.items():
        left[card] -= share
    return {"returned": listed(give_back(shares))}


@app.get("/cards/<card>/history")
@alone
def history(card):
    changes = changes_of(card)
    limit, after = request.args.get("limit", "20"), request.args.get("after", str(len(changes)))
    if not (limit.isdecimal() and after.isdecimal() and 1 <= int(limit) <= 100 and int(after) <= len(changes)):
        abort(400, "limit or after is wrong")
    start = max(0, int(after) - int(limit))
    places = reversed(range(start, int(after)))
    entries = [{"change": money(changes[place]), "balance": money(sum(changes[: place + 1]))} for place in places]
    return {"entries": entries, "next": str(start) if start else None}


app.run(port=int(os.environ["PORT"]))
