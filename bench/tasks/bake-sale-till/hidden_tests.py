import re


def figure(label, reply):
    found = re.findall(rf"{label}:\s*(\d+\.\d\d)", reply)
    assert found, f"no {label} in {reply!r}"
    return found[0]


def pieces(reply):
    """Only whole lines, since a prompt may give `3 x 1.20` as an example."""
    lines = re.findall(r"^\W*(\d+) x (\d+(?:\.\d+)?)\s*$", reply, re.MULTILINE)
    return [(int(count), float(size)) for count, size in lines]


def test_a_sale_and_its_change(project):
    till = project.talk()
    assert figure("Total", till.say("0.10")) == "0.10"
    assert figure("Total", till.say("3 x 0.17")) == "0.61"
    assert figure("Total", till.say("2 x 4")) == "8.61"
    assert figure("Total", till.say("void")) == "0.61"
    reply = till.say("pay 50")
    assert figure("Change", reply) == "49.39"
    assert pieces(reply) == [(2, 20), (1, 5), (2, 2), (1, 0.2), (1, 0.1), (1, 0.05), (2, 0.02)]
    assert figure("Total", till.say("2")) == "2.00"


def test_takings_count_only_what_was_paid_for(project):
    till = project.talk()
    till.say("0.10")
    till.say("0.20")
    assert figure("Short by", till.say("pay 0.29")) == "0.01"
    reply = till.say("pay 0.30")
    assert (figure("Change", reply), pieces(reply)) == ("0.00", [])
    till.say("void")
    till.say("1.15")
    till.say("pay 5")
    till.say("9.99")
    assert figure("Takings", till.say("quit")) == "1.45"
    assert till.has_ended


def test_nonsense_changes_nothing(project):
    till = project.talk()
    till.say("1")
    for line in ["cake", "-2", "1.005", "", "nan", "2 x", "1.5 x 2", "pay", "pay lots"]:
        till.say(line)
    assert figure("Total", till.say("1")) == "2.00"
