"""A cell is a complex number, with the column as its real part."""

from pathlib import Path

import pygame

LEVEL = Path("level.txt")
STEPS = {"left": -1, "right": 1, "up": -1j, "down": 1j}


class Game:
    def __init__(self, text):
        self.rows = text.splitlines()
        self.walls, self.targets = self.cells("#"), self.cells(".*+")
        self.press("r")

    def cells(self, signs):
        return {complex(x, y) for y, row in enumerate(self.rows) for x, sign in enumerate(row) if sign in signs}

    def press(self, key):
        if key == "r":
            self.player, self.crates, self.moves = self.cells("@+").pop(), self.cells("$*"), 0
        elif key in STEPS and not self.crates <= self.targets:
            ahead, beyond = self.player + STEPS[key], self.player + 2 * STEPS[key]
            if ahead not in self.walls and not (ahead in self.crates and beyond in self.walls | self.crates):
                self.crates = {beyond if crate == ahead else crate for crate in self.crates}
                self.player, self.moves = ahead, self.moves + 1

    def title(self):
        return f"Solved in {self.moves} moves" if self.crates <= self.targets else f"Moves: {self.moves}"

    def picture(self):
        screen = pygame.Surface((40 * max(map(len, self.rows)), 40 * len(self.rows)))
        layers = [(self.walls, (128, 128, 128)), (self.targets, "yellow"), (self.crates, "red")]
        for places, colour in [*layers, (self.crates & self.targets, "green"), ({self.player}, "blue")]:
            for place in places:
                screen.fill(colour, (40 * place.real, 40 * place.imag, 40, 40))
        return screen


def load():
    return Game(LEVEL.read_text() if LEVEL.exists() else "#####\n#@$.#\n#####")


def main():
    game = load()
    pygame.init()
    screen = pygame.display.set_mode(game.picture().get_size())
    while True:
        screen.blit(game.picture(), (0, 0))
        pygame.display.set_caption(game.title())
        pygame.display.flip()
        event = pygame.event.wait()
        if event.type == pygame.QUIT:
            return
        if event.type == pygame.KEYDOWN:
            game.press(pygame.key.name(event.key))


if __name__ == "__main__":
    main()
