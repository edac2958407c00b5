import json
import re
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

SAVED = Path("match.json")
BOARD = {f"{ring}{number}": times * number for times, ring in enumerate(["", "D", "T"], 1) for number in range(1, 21)}
BOARD |= {"25": 25, "BULL": 50, "D25": 50, "0": 0}
DOUBLES = [dart for dart in BOARD if dart[0] in "DB"]


@dataclass
class Player:
    name: str
    left: int
    legs: int = 0
    darts: int = 0
    visits: list = field(default_factory=list)
    finishes: list = field(default_factory=list)


class Match:
    """Worked out afresh from the darts, which makes undoing one the same as dropping it."""

    def __init__(self, names, start, legs, darts):
        self.players = [Player(name, start) for name in names]
        self.start, self.turn, self.visit = start, 0, []
        self.places = []
        for dart in darts:
            self.places.append((self.turn, len(self.visit), [player.legs for player in self.players]))
            self.throw(dart)
        self.winner = next((player for player in self.players if player.legs == legs), None)

    def throw(self, dart):
        player = self.players[self.turn]
        player.darts += 1
        player.left -= BOARD[dart]
        self.visit.append(BOARD[dart])
        points = sum(self.visit)
        if player.left == 0 and dart in DOUBLES:
            player.legs += 1
            player.finishes.append(points)
            for each in self.players:
                each.left = self.start
            self.turn = sum(each.legs for each in self.players) % 2
        elif player.left < 2:
            player.left += points
            points, self.turn = 0, 1 - self.turn
        elif len(self.visit) == 3:
            self.turn = 1 - self.turn
        else:
            return
        player.visits.append(points)
        self.visit = []

    def status(self):
        if self.winner:
            return f"{self.winner.name} wins the match"
        scores = " | ".join(f"{player.name} {player.left} ({player.legs})" for player in self.players)
        return f"{scores} | next: {self.players[self.turn].name}, dart {len(self.visit) + 1}"

    def out(self):
        for before in range(3 - len(self.visit)):
            for darts in product(*[BOARD] * before, DOUBLES):
                if sum(map(BOARD.get, darts)) == self.players[self.turn].left:
                    return f"Out: {' '.join(darts)}"
        return "Out: none"

    def stats(self):
        for turn, player in enumerate(self.players):
            points = sum(player.visits) + (sum(self.visit) if turn == self.turn else 0)
            average = (600 * points + player.darts) // (2 * player.darts or 1) / 100
            visit, finish = max(player.visits, default=0), max(player.finishes, default=0)
            yield f"{player.name}: average {average:.2f}, best visit {visit}, best finish {finish}"


def number(question, least):
    while not ((answer := input(question).strip()).isdecimal() and int(answer) >= least):
        print(f"That must be {least} or more.")
    return int(answer)


def set_up():
    names = [input("First player: "), input("Second player: ")]
    return {"names": names, "start": number("Start from: ", 2), "legs": number("Legs to win: ", 1), "darts": []}


def fixed(record, line):
    found, darts = re.fullmatch(r"FIX +([0-9]{1,9}) +(\w+)", line), list(record["darts"])
    if found and 1 <= int(found[1]) <= len(darts) and found[2] in BOARD:
        darts[-int(found[1])] = found[2]
        if Match(**record | {"darts": darts}).places == Match(**record).places:
            return record | {"darts": darts}
    return None


def show(history):
    SAVED.with_suffix(".new").write_text(json.dumps(history))
    SAVED.with_suffix(".new").replace(SAVED)
    print(Match(**history[-1]).status())
    return history


history = show(json.loads(SAVED.read_text()) if SAVED.exists() else [set_up()])
while (line := input("> ").strip().upper()) != "QUIT":
    record = history[-1]
    match = Match(**record)
    if line == "OUT":
        print(match.out())
    elif line == "STATS":
        print(*match.stats(), sep="\n")
    elif line == "NEW":
        history = show([*history, set_up()])
    elif line == "UNDO":
        history = show(history[:-1] or history)
    elif corrected := fixed(record, line):
        history = show([*history, corrected])
    elif line in BOARD and not match.winner:
        history = show([*history, record | {"darts": [*record["darts"], line]}])
    else:
        print("That does not count.")
