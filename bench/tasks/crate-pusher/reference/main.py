from pathlib import Path

import pygame

LEVEL = Path("level.txt")
ROWS = (LEVEL.read_text() if LEVEL.exists() else "#####\n#@$.#\n#####").splitlines()
STEPS = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1, pygame.K_UP: -1j, pygame.K_DOWN: 1j}


def cells(signs):
    return {complex(x, y) for y, row in enumerate(ROWS) for x, sign in enumerate(row) if sign in signs}


def beginning():
    return cells("@+").pop(), cells("$*"), 0


walls, targets = cells("#"), cells(".*+")
player, crates, moves = beginning()
pygame.init()
screen = pygame.display.set_mode((40 * max(map(len, ROWS)), 40 * len(ROWS)))
while True:
    screen.fill("black")
    layers = [(walls, (128, 128, 128)), (targets, "yellow"), (crates, "red"), (crates & targets, "green")]
    for places, colour in [*layers, ({player}, "blue")]:
        for place in places:
            screen.fill(colour, (40 * place.real, 40 * place.imag, 40, 40))
    pygame.display.set_caption(f"Solved in {moves} moves" if crates <= targets else f"Moves: {moves}")
    pygame.display.flip()
    event = pygame.event.wait()
    key = event.key if event.type == pygame.KEYDOWN else None
    if event.type == pygame.QUIT:
        break
    if key == pygame.K_r:
        player, crates, moves = beginning()
    elif key in STEPS and not crates <= targets:
        ahead, beyond = player + STEPS[key], player + 2 * STEPS[key]
        if ahead not in walls and not (ahead in crates and beyond in walls | crates):
            crates = {beyond if crate == ahead else crate for crate in crates}
            player, moves = ahead, moves + 1
