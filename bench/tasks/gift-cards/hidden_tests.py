import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest


class Shop:
    def __init__(self, project):
        self.project, self.server = project, project.serve()

    def restart(self):
        self.server.kill()
        self.server = self.project.serve()

    def ask(self, method, path, **options):
        reply = self.server.request(method, path, **options)
        assert reply.status_code < 400 or "error" in reply.json(), reply.text
        return reply.status_code, reply.json()

    def post(self, path, key=None, **body):
        return self.ask("POST", path, json=body, headers={"Idempotency-Key": key} if key else {})

    def created(self, path, key=None, **body):
        status, reply = self.post(path, key, **body)
        assert status == 201, reply
        return reply

    def sell(self, *amounts):
        return [self.created("/cards", amount=amount)["id"] for amount in amounts]

    def balances(self, *cards):
        return [self.ask("GET", f"/cards/{card}")[1]["balance"] for card in cards]

    def history(self, card, **query):
        page = self.ask("GET", f"/cards/{card}/history", params=query)[1]
        return [(float(entry["change"]), entry["balance"]) for entry in page["entries"]], page["next"]

    def changes(self, card):
        return [change for change, _ in reversed(self.history(card)[0])]

    def hold(self, amount, cards, seconds=3600):
        """Gives the path that captures it."""
        return f"/holds/{self.created('/holds', amount=amount, cards=cards, seconds=seconds)['id']}/capture"

    def merge(self, card, into):
        return self.post(f"/cards/{card}/merge", into=into)


@pytest.fixture
def shop(project):
    return Shop(project)


def parts(moves):
    return [(move["card"], move["amount"]) for move in moves]


def at_once(action, count=20):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(action, range(count)))


def test_payments_and_refunds_over_several_cards(shop):
    empty, first, second, spare = shop.sell("0.01", "0.10", "10.20", "10000.00")
    shop.created("/payments", amount="0.01", cards=[empty])
    assert shop.post("/payments", amount="10.31", cards=[first, second, first])[0] == 409
    assert shop.post("/payments", amount="0.05", cards=[first, "987654321"])[0] == 404
    payment = shop.created("/payments", amount="5.30", cards=[empty, first, first, second, spare])
    assert parts(payment["taken"]) == [(first, "0.10"), (second, "5.20")]
    refunds = f"/payments/{payment['id']}/refunds"
    assert parts(shop.created(refunds, amount="5.00")["returned"]) == [(second, "5.00")]
    shop.restart()
    assert parts(shop.created(refunds, amount="0.25")["returned"]) == [(second, "0.20"), (first, "0.05")]
    assert shop.post(refunds, amount="0.06")[0] == 409
    assert parts(shop.created(refunds, amount="0.05")["returned"]) == [(first, "0.05")]
    assert shop.balances(empty, first, second, spare) == ["0.00", "0.10", "10.20", "10000.00"]


def test_a_retry_gets_the_first_answer(shop):
    sold = shop.created("/cards", "sale", amount="10.00")
    card = sold["id"]
    paid = shop.created("/payments", "pay", amount="8.00", cards=[card])
    refusal = shop.post("/payments", "too-much", amount="5.00", cards=[card])
    assert refusal[0] == 409
    shop.created(f"/payments/{paid['id']}/refunds", "back", amount="4.00")
    other = shop.created("/payments", amount="0.50", cards=[card])
    shop.restart()
    assert shop.post("/cards", "sale", amount="10.00") == (201, sold)
    assert shop.post("/payments", "too-much", amount="5.00", cards=[card]) == refusal
    respelt = f'{{ "cards" : ["{card}"],\n  "amount":"8.00" }}'
    headers = {"Idempotency-Key": "pay", "Content-Type": "application/json"}
    assert shop.ask("POST", "/payments", data=respelt, headers=headers) == (201, paid)
    assert shop.post("/payments", "pay", amount="1.00", cards=[card])[0] == 422
    assert shop.post(f"/payments/{other['id']}/refunds", "back", amount="4.00")[0] == 422
    assert shop.post("/cards", "back", amount="4.00")[0] == 422
    assert shop.balances(card) == ["5.50"]


def test_twenty_tills_at_once(shop):
    first, second, third = shop.sell("4.00", "3.50", "50.00")
    orders = [[first, second], [second, first]]
    replies = at_once(lambda till: shop.post("/payments", amount="1.00", cards=orders[till % 2]))
    assert sorted(status for status, _ in replies) == [201] * 7 + [409] * 13
    assert sorted(shop.balances(first, second)) == ["0.00", "0.50"]
    replies = at_once(lambda _: shop.post("/payments", "one", amount="3.00", cards=[third]))
    assert replies == [(201, replies[0][1])] * 20
    refunds = at_once(lambda _: shop.post(f"/payments/{replies[0][1]['id']}/refunds", amount="0.70")[0])
    assert sorted(refunds) == [201] * 4 + [409] * 16
    assert shop.balances(third) == ["49.80"]


def test_history_pages_while_the_card_is_used(shop):
    (card,) = shop.sell("10.00")
    payment = shop.created("/payments", amount="0.50", cards=[card])
    shop.created("/payments", amount="2.00", cards=[card])
    shop.created(f"/payments/{payment['id']}/refunds", amount="0.25")
    entries, following = shop.history(card, limit=2)
    assert entries == [(0.25, "7.75"), (-2, "7.50")]
    for _ in range(17):
        shop.created("/payments", amount="0.01", cards=[card])
    assert shop.history(card, limit=2, after=following) == ([(-0.5, "9.50"), (10, "10.00")], None)
    entries, following = shop.history(card)
    assert (len(entries), entries[0]) == (20, (-0.01, "7.58"))
    assert shop.history(card, after=following) == ([(10, "10.00")], None)


def test_a_hold_becomes_a_payment(shop):
    first, second, _ = cards = shop.sell("5.00", "5.00", "5.00")
    capture = shop.hold("12.00", cards)
    assert shop.post("/payments", amount="3.01", cards=cards)[0] == 409
    assert shop.post(capture, amount="12.01")[0] == 409
    shop.restart()
    replies = at_once(lambda _: shop.post(capture, amount="6.00"))
    assert sorted(status for status, _ in replies) == [201] + [409] * 19
    (payment,) = [reply for status, reply in replies if status == 201]
    assert parts(payment["taken"]) == [(first, "5.00"), (second, "1.00")]
    refunds = f"/payments/{payment['id']}/refunds"
    assert shop.post(refunds, amount="6.01")[0] == 409
    assert parts(shop.created(refunds, amount="1.50")["returned"]) == [(second, "1.00"), (first, "0.50")]
    assert [shop.changes(card) for card in cards] == [[5, -5, 0.5], [5, -5, 4, 1], [5, -2, 2]]


def test_holds_lapse_in_their_order_while_the_server_is_down(shop):
    card, old, new = shop.sell("10.00", "4.00", "1.00")
    began, request = time.monotonic(), {"amount": "3.00", "cards": [card], "seconds": 5}
    held = shop.created("/holds", "order", **request)
    shop.hold("2.00", [card], seconds=1)
    orders = [[2, 3]] if time.monotonic() - began < 2.5 else [[2, 3], [3, 2]]
    shop.hold("5.00", [old, new], seconds=5)
    shop.merge(old, new)
    shop.server.kill()
    time.sleep(6.5)
    shop.restart()
    assert shop.post(f"/holds/{held['id']}/capture", amount="1.00")[0] == 409
    assert shop.post("/holds", "order", **request) == (201, held)
    shop.created("/payments", amount="10.00", cards=[card])
    assert shop.changes(card)[-3:] in [[*order, -10] for order in orders]
    assert shop.balances(card, old, new) == ["0.00", "0.00", "5.00"]
    shop.hold("5.00", [new], seconds=1)
    time.sleep(2.5)
    assert shop.history(new, limit=2)[0] == [(5, "5.00"), (-5, "0.00")]


def test_money_follows_a_chain_of_merges(shop):
    first, second, third, last = shop.sell("1.00", "2.00", "9.00", "20.00")
    request = {"amount": "7.00", "cards": [first, second, third]}
    payment = shop.created("/payments", "pay", **request)
    capture = shop.hold("6.00", [third, last])
    assert shop.merge(first, third) == (201, {"id": third, "balance": "0.00"})
    assert shop.merge(third, last) == (201, {"id": last, "balance": "19.00"})
    shop.restart()
    assert [shop.merge(*pair)[0] for pair in [(last, first), (first, second)]] == [409, 409]
    assert shop.post("/payments", amount="1.00", cards=[last, first])[0] == 409
    assert shop.post("/payments", "pay", **request) == (201, payment)
    returned = shop.created(f"/payments/{payment['id']}/refunds", amount="6.50")["returned"]
    assert sorted(parts(returned)) == sorted([(last, "4.50"), (second, "2.00")])
    captured = shop.created(capture, amount="2.00")
    assert parts(shop.created(f"/payments/{captured['id']}/refunds", amount="2.00")["returned"]) == [(last, "2.00")]
    assert [shop.changes(card) for card in (first, third, last)] == [[1, -1], [9, -4, -5], [20, -1, 4.5, 4, 2]]
    replies = at_once(lambda till: shop.merge(*[(second, last), (last, second)][till % 2])[0])
    assert sorted(replies) == [201] + [409] * 19
    assert sorted(shop.balances(second, last)) == ["0.00", "31.50"]


def test_a_till_that_stalls_and_then_drops_out(shop):
    (card,) = shop.sell("10.00")
    body, address = json.dumps({"amount": "1.00", "cards": [card]}), urlsplit(shop.server.url)
    head = ["POST /payments HTTP/1.1", f"Host: {address.netloc}", "Content-Type: application/json"]
    head += ["Idempotency-Key: shaky", f"Content-Length: {len(body)}"]
    with socket.create_connection((address.hostname, address.port)) as till:
        till.sendall("\r\n".join([*head, "", body[:15]]).encode())
        time.sleep(0.5)
        shop.created("/payments", amount="2.00", cards=[card])
    time.sleep(1)
    shop.created("/payments", "shaky", amount="1.00", cards=[card])
    assert shop.changes(card) == [10, -2, -1]


def test_bad_requests(shop):
    (card,) = shop.sell("10.00")
    for amount in ["0.00", "-1.00", "10000.01", "5", "5.0", "5.001", "5.00\n", "1e2", "NaN", 5.25, True, None]:
        assert shop.post("/cards", amount=amount)[0] == 400, repr(amount)
    for cards in [card, None, [[card]], [card, None]]:
        assert shop.post("/payments", amount="1.00", cards=cards)[0] == 400, cards
    for body in [b"", b"{", b"[]", b"\xff\xfe\xfa"]:
        assert shop.ask("POST", "/payments", data=body, headers={"Content-Type": "application/json"})[0] == 400, body
    for query in ["limit=0", "limit=101", "limit=many", "after=!!"]:
        assert shop.ask("GET", f"/cards/{card}/history?{query}")[0] == 400, query
    for path in ["/cards/nobody", f"/cards/{'9' * 30}/history", "/elsewhere"]:
        assert shop.ask("GET", path)[0] == 404, path
    for seconds in [0, 86401, 1.5, True, None]:
        assert shop.post("/holds", amount="1.00", cards=[card], seconds=seconds)[0] == 400, seconds
    for path in ["/payments/nothing/refunds", "/holds/nothing/capture"]:
        assert shop.post(path, amount="1.00")[0] == 404, path
    assert [shop.merge(card, into)[0] for into in ["nobody", None, [card]]] == [404, 400, 400]
    assert shop.merge(card, card)[0] in (400, 409)
    assert shop.history(card) == ([(10, "10.00")], None)
