from concurrent.futures import ThreadPoolExecutor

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
    assert shop.post("/payments/nothing/refunds", amount="1.00")[0] == 404
    assert shop.history(card) == ([(10, "10.00")], None)
