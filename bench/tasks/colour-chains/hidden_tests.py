import re
from math import dist

SIGNS = {(128, 128, 128): "X", (0, 0, 0): ".", (255, 255, 0): "Y", (255, 0, 0): "R", (0, 255, 0): "G", (0, 0, 255): "B"}
SIGNS[255, 255, 255] = "#"
CELLS = [(column, row) for row in range(10) for column in range(6)]
CHAIN = ["RR GB YY", "G.....", "R.....", "RGGGXX"]


def start(project, *lines):
    project.write("puzzle.txt", "\n".join(lines) + "\n")
    return project.play()


def well(game):
    """Each block as its sign, column and row, from the top left."""
    colours = game.colours([(40 * column + 20, 40 * row + 20) for column, row in CELLS])
    signs = [SIGNS[min(SIGNS, key=lambda known: dist(known, colour))] for colour in colours]
    return {f"{sign}{column}{row}" for sign, (column, row) in zip(signs, CELLS, strict=True) if sign != "."}


def after(game, keys):
    game.press(keys)
    return " ".join(sorted(block for block in well(game) if block[0] not in "X#"))


def title(game):
    score, best = re.search(r"Score (\d+)\W+Best (\d+)", game.title).groups()
    return int(score), int(best), "Game over" in game.title


def test_moving_turning_and_nudging(project):
    game = start(project, "RG YB")
    assert well(game) == {"R21", "G20"}
    assert [after(game, "up") for _ in range(3)] == ["G31 R21", "G22 R21", "G11 R21"]
    assert after(game, "left left") == "G01 R11"
    assert after(game, "up left up up up") == "G01 R11"
    assert after(game, "up" + " right" * 5 + " up") == "G51 R41"
    assert after(game, "down " * 10) == "G59 R49"
    assert after(game, "up") == "G49 R48"
    assert after(game, "space space") == "B28 G20 G49 R21 R48 Y29"


def test_a_narrow_shaft_and_an_uneven_floor(project):
    game = start(project, "RG", *[".X.X.."] * 3)
    assert after(game, "down " * 8 + "up left right") == "G28 R29"
    assert after(game, "r up space") == "G20 G36 R21 R29"


def test_chains_stones_and_scores(project):
    game = start(project, *CHAIN)
    game.press("left space")
    assert (well(game), title(game)) == ({"X59", "G21", "B20"}, (120, 120, False))
    game.close()
    game = start(project, "RB", "RRRBBB")
    assert (after(game, "up space"), title(game)) == ("B20 R21", (660, 660, False))
    game.close()
    game = start(project, "RY", "B.....", "G.....", "Y.....", "Y.....", "YRRR..", "GGGXXX", "BBBXXX")
    game.press("up up left space")
    assert (well(game), title(game)) == ({"X49", "X59", "X48", "X58", "R21", "Y20"}, (520, 520, False))


def test_the_end_of_a_game_and_taking_it_back(project):
    game = start(project, "RG RR", *["..R..."] * 2, *["..X..."] * 5)
    assert (after(game, "space left space"), title(game)) == ("G21 R22 R23 R24", (0, 0, True))
    game.close()
    game = project.play()
    assert title(game) == (0, 0, True)
    assert (after(game, "u"), title(game)) == ("G20 R21 R23 R24", (0, 0, False))
    assert (after(game, "left space space"), title(game)) == ("G18 G20 R19 R21", (40, 40, False))


def test_each_puzzle_is_as_it_was_left(project):
    game = start(project, *CHAIN)
    left = after(game, "left space space right down up")
    assert left == "B28 G29 Y32 Y42"
    game.close()
    game = start(project, "RR GB YY", "B.....")
    assert (after(game, "u"), title(game)) == ("B09 R20 R21", (0, 0, False))
    game.close()
    game = start(project, *CHAIN)
    assert (after(game, ""), title(game)) == (left, (120, 120, False))
    assert (after(game, "u"), title(game)) == ("B20 G21", (120, 120, False))
    game.press("u")
    beginning = well(game)
    assert ({"R21", "R20", "X49", "G07"} <= beginning, title(game)) == (True, (0, 120, False))
    game.press("right space r u")
    game.close()
    game = project.play()
    game.press("u")
    assert (well(game), title(game)) == (beginning, (0, 120, False))


def test_shelves_hold_things_up(project):
    game = start(project, "RG", "B.....", "####..", "......", "RRRX..")
    assert after(game, "up space") == "B06 G20 G36 R09 R19 R21 R26 R29"
    game.press("u up right right" + " down" * 7 + " left left space")
    assert (well(game), title(game)) == ({"B06", "#07", "#17", "#27", "#37", "G39", "G20", "R21"}, (40, 40, False))
    game.close()
    game = start(project, "RR", "#.....", "RR....")
    game.press("space")
    assert (well(game), title(game)) == ({"#08", "R20", "R21"}, (540, 540, False))


def test_a_hint_finds_the_best_place_that_can_be_reached(project):
    for puzzle, keys, score in [
        (["RB", "RRRBBB"], "", 660),
        (["RG", "####..", "......", "RRRX.."], "", 40),
        (["RG", ".....R", "...#RR"], "down " * 8, 40),  # the floor nudges it up, and over the ledge
        (["BR", "G.....", "R.....", "RG...B", "RGG.BB"], "", 120),
    ]:
        game = start(project, *puzzle)
        game.press(f"{keys} h")
        assert title(game) == (0, 0, False), puzzle
        game.press("space")
        assert title(game) == (score, score, False), puzzle
        game.close()


def test_a_hint_goes_nowhere_that_the_keys_cannot(project):
    game = start(project, "RG", "####..", "...#..", "RRR#..")
    assert after(game, "right h") == "G30 R09 R19 R29 R31"
    game.close()
    game = start(project, "RG", *["R#.#.."] * 3)
    assert after(game, "down " * 8 + "h") == "G28 R07 R08 R09 R29"
    hinted = after(game, "r h")
    game.close()
    game = project.play()
    assert after(game, "u") == hinted
    game.press("space")
    assert title(game) == (40, 40, False)
