from math import dist

SIGNS = {(128, 128, 128): "#", (0, 0, 0): " ", (255, 255, 0): ".", (255, 0, 0): "$", (0, 255, 0): "*", (0, 0, 255): "@"}


def start(project, *rows):
    project.write("level.txt", "\n".join(rows) + "\n")
    return project.play()


def row(game, number, width=7):
    colours = game.colours([(40 * column + 20, 40 * number + 20) for column in range(width)])
    return "".join(SIGNS[min(SIGNS, key=lambda known: dist(known, colour))] for colour in colours)


def test_a_level_is_solved_and_started_again(project):
    game = start(project, "  #####", "###   #", "#+$ * #", "#     #", "#######")
    assert [row(game, 0), row(game, 2)] == ["  #####", "#@$ * #"]
    assert "Moves: 0" in game.title
    game.press("left up down")
    assert [row(game, 2), row(game, 3)] == ["#.$ * #", "#@    #"]
    assert "Moves: 1" in game.title
    game.press("right right up left")
    assert "Solved in 5 moves" in game.title
    game.press("down")
    assert row(game, 2) == "#*@ * #"
    game.press("r")
    assert row(game, 2) == "#@$ * #"
    assert "Moves: 0" in game.title
    game.close()


def test_what_cannot_be_pushed(project):
    game = start(project, "#######", "#@$$..#", "#*    #", "#######")
    game.press("right down")
    assert [row(game, 1), row(game, 2)] == ["#@$$..#", "#*    #"]
    assert "Moves: 0" in game.title
