import pytest
from support import write
from support.acceptance import outcomes, suite
from support.projects import build
from support.scripted import code, edit, plan, repair

pytestmark = pytest.mark.slow

GAME = """import pygame

def moved(x, step):
    return max(0, x + step)

def main():
    pygame.init()
    screen, clock, x, turns = pygame.display.set_mode((120, 90)), pygame.time.Clock(), 50, 0
    while True:
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                return pygame.quit()
            turns += event.type == pygame.KEYDOWN
        if pygame.key.get_pressed()[pygame.K_LEFT]:
            x = moved(x, -1)
        screen.fill("black")
        pygame.draw.rect(screen, "green", (x, 40, 10, 10))
        pygame.display.flip()
        clock.tick(30)

if __name__ == "__main__":
    main()
"""
TEST = """import pygame
from main import moved

def test_stops_at_the_wall():
    pygame.mixer.init()
    assert moved(1, -5) == 0
"""
PLAN = plan(requirements=["pygame-ce"]) | {"kind": "game"}
ALL_PASSED = dict.fromkeys(["draws something", "takes key presses", "quits when asked"], "passed")


def checked(sage, source, package="pygame-ce"):
    return sage("check", write("p", {"main.py": source, "requirements.txt": package}), "--json", "--timeout", "25")


def test_a_right_game_is_tested_and_its_delivery_passes(sage, endpoint):
    endpoint.script(planner=PLAN, coder=code(GAME), tester=suite(TEST))
    ran = build(sage)
    assert ran.json["assurance"] == "tested", ran.err
    assert not endpoint.asked("feedback")
    assert outcomes(ran, "smoke") == ALL_PASSED
    assert sage("check", "out").code == 0


def test_a_crash_while_a_key_is_held_is_repaired(sage, endpoint):
    slipped = GAME.replace("moved(x, -1)", "moved(x)")
    endpoint.script(planner=PLAN, coder=code(slipped), feedback=repair(edit("moved(x)", "moved(x, -1)")))
    assert build(sage, "--without", "tests").code == 0
    assert "missing 1 required positional argument" in endpoint.asked("feedback")[0].prompt


def test_a_game_that_is_over_after_some_play_is_not_broken(sage):
    assert outcomes(checked(sage, GAME.replace("while True", "while turns < 5")), "smoke") == ALL_PASSED


def test_a_game_that_waits_for_events_is_played(sage):
    waiting = GAME.replace("pygame.event.get()", "[pygame.event.wait()]")
    assert outcomes(checked(sage, waiting), "smoke") == ALL_PASSED


@pytest.mark.parametrize(
    ("right", "slip", "check"),
    [
        ("return pygame.quit()", "pass", "quits when asked"),
        ('"green"', '"black"', "draws something"),
        ("while True", "while turns", "draws something"),
        ("pygame.event.get()", "pygame.event.get() if x < 0 else []", "takes key presses"),
    ],
)
def test_a_users_broken_game_fails_the_check_that_it_breaks(sage, right, slip, check):
    ran = checked(sage, GAME.replace(right, slip))
    assert ran.code == 1
    assert outcomes(ran, "smoke")[check] == "failed"
