"""A cell is a complex number, with the column as its real part. A saved game is the keys that were pressed."""

import json
from pathlib import Path

import pygame

PUZZLE, SAVED = Path("puzzle.txt"), Path("saved.json")
COLOURS = {"R": "red", "G": "green", "B": "blue", "Y": "yellow", "X": (128, 128, 128), "#": "white"}
MOVES = {"left": -1, "right": 1, "down": 1j}
START = (2 + 1j, 2 + 0j)


def around(cells):
    return {cell + step for cell in cells for step in (1, -1, 1j, -1j)}


def fallen(well):
    settled = {}
    for column in range(6):
        top = 10
        for row in range(9, -1, -1):
            if sign := well.get(complex(column, row)):
                top = row if sign == "#" else top - 1
                settled[complex(column, top)] = sign
    return settled


def group_of(cell, well):
    group = {cell}
    while more := {other for other in around(group) - group if well.get(other) == well[cell]}:
        group |= more
    return group


class Game:
    def __init__(self, text):
        self.text, self.keys = text, []
        pairs, *rows = text.strip().splitlines()
        self.pairs, self.pair, self.best = pairs.split(), START, 0
        signs = {complex(x, y): sign for y, row in enumerate(rows, 10 - len(rows)) for x, sign in enumerate(row)}
        self.turns = [({cell: sign for cell, sign in signs.items() if sign in COLOURS}, 0)]

    def fits(self, pair):
        return all(0 <= cell.real < 6 and 0 <= cell.imag < 10 and cell not in self.turns[-1][0] for cell in pair)

    def blocks(self, pair):
        signs = self.pairs[(len(self.turns) - 1) % len(self.pairs)]
        return self.turns[-1][0] | (dict(zip(pair, signs, strict=True)) if self.fits(START) else {})

    def press(self, key):
        self.keys.append(key)
        if key == "r" or (key == "u" and len(self.turns) > 1):
            self.turns, self.pair = self.turns[: 1 if key == "r" else -1], START
        elif not self.fits(START):
            return
        elif key == "space":
            self.turns.append(self.dropped(self.pair))
            self.pair, self.best = START, max(self.best, self.turns[-1][1])
        elif key == "h":
            self.pair = max(self.reachable(), key=lambda pair: self.dropped(pair)[1])
        elif key in [*MOVES, "up"]:
            self.pair = self.steered(self.pair, key)

    def steered(self, pair, key):
        first, second = pair
        turned = (second - first) * 1j
        if key == "up":
            return next(filter(self.fits, [(first, first + turned), (first - turned, first)]), pair)
        return moved if self.fits(moved := (first + MOVES[key], second + MOVES[key])) else pair

    def reachable(self):
        """Where it is comes first."""
        found = [self.pair]
        for pair in found:
            found.extend(other for key in [*MOVES, "up"] if (other := self.steered(pair, key)) not in found)
        return found

    def dropped(self, pair):
        well, score, factor = fallen(self.blocks(pair)), self.turns[-1][1], 1
        while gone := {cell for cell in well if well[cell] not in "X#" and len(group_of(cell, well)) >= 4}:
            score += 10 * len(gone) * len({well[cell] for cell in gone}) * factor
            gone |= {cell for cell in around(gone) if well.get(cell) == "X"}
            well, factor = fallen({cell: well[cell] for cell in well.keys() - gone}), factor * 2
        return well, score + (500 if set(well.values()) <= {"#"} else 0)

    def title(self):
        return f"Score {self.turns[-1][1]} - Best {self.best}" + ("" if self.fits(START) else " - Game over")

    def picture(self):
        screen = pygame.Surface((240, 400))
        for cell, sign in self.blocks(self.pair).items():
            screen.fill(COLOURS[sign], (40 * cell.real, 40 * cell.imag, 40, 40))
        return screen

    def save(self):
        SAVED.write_text(json.dumps(saved_games() | {self.text: self.keys}))


def saved_games():
    return json.loads(SAVED.read_text()) if SAVED.exists() else {}


def load():
    text = PUZZLE.read_text() if PUZZLE.exists() else "RG BB YR"
    game = Game(text)
    for key in saved_games().get(text, []):
        game.press(key)
    return game


def main():
    game = load()
    pygame.init()
    screen, clock = pygame.display.set_mode((240, 400)), pygame.time.Clock()
    while True:
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                game.save()
                return
            if event.type == pygame.KEYDOWN:
                game.press(pygame.key.name(event.key))
        screen.blit(game.picture(), (0, 0))
        pygame.display.set_caption(game.title())
        pygame.display.flip()
        clock.tick(120)


if __name__ == "__main__":
    main()
