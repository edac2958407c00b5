"""A pygame game, played on SDL's dummy drivers."""

import ast
from dataclasses import replace

from ..sandbox.executor import Executor
from ..sandbox.workdir import Program
from ..state.execution import Execution
from ..workspace.files import ProjectFiles
from .kind import Kind, Tryout, requiring
from .launching import called, imported_packages, launched_code, python_arguments, with_remark

_NO_DEVICES = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
_READS_EVENTS = ("event.get", "event.poll", "event.wait")
_SHOWS_A_FRAME = ("display.flip", "display.update")
_FIXTURES = '''

@pytest.fixture(autouse=True)
def no_devices(monkeypatch):
    """Tests open no window and play no sound."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
'''


class Game(Kind):
    brief = (
        "It is a pygame game, started with no arguments. It opens a window with pygame.display.set_mode, is played "
        "with the keyboard, and runs until a pygame.QUIT event, which ends it from every screen. No demo mode, frame "
        "limit, input() or SDL_VIDEODRIVER setting. Draw with shapes and pygame's default font, as there are no "
        "image or sound files unless given. Keep the rules importable apart from the loop: importing a module opens "
        'no window, and the loop starts under `if __name__ == "__main__":`.'
    )
    for_tester = (
        "Import the game's rules, as the interface names them, and test those: set up a state, make a move or a "
        "step, and check the outcome. Place anything random yourself. Never call run() or the game's loop, which "
        "do not end. pygame has dummy video and audio drivers."
    )
    delivers_output = False
    has_examples = False

    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        code = launched_code(files, entry_point)
        packages = imported_packages(code)
        if "pygame" not in packages or not packages.isdisjoint({"OpenGL", "moderngl"}):
            return None
        calls = [ast.unparse(node.func) for node in code if isinstance(node, ast.Call)]
        has_loop = all(any(call.endswith(names) for call in calls) for names in (_READS_EVENTS, _SHOWS_A_FRAME))
        return entry_point if has_loop and "set_mode" in map(called, code) else None

    def run(self, tryout: Tryout) -> Execution:
        own = python_arguments(tryout)
        variables = {**tryout.program.variables, **_NO_DEVICES}
        if not (own or tryout.start):
            return tryout.execute(variables=variables)
        # A user's project may be an animation that ends by itself, or be played with the mouse.
        mode = "must-play" if tryout.from_scratch else "may-end"
        seconds = str(tryout.executor.settings.timeout)
        execution = tryout.drive("sage_game.py", seconds, mode, *(own or tryout.start), variables=variables)
        execution = requiring("takes key presses" if tryout.from_scratch else "draws something", execution)
        if own is None:
            return with_remark(
                execution, "gap", "A game cannot be played through a shell line, so its entry point was started."
            )
        return execution

    def fixtures(self, files: ProjectFiles, command: str) -> str:
        return _FIXTURES

    def for_tests(self, program: Program, executor: Executor) -> Program:
        return replace(program, variables={**program.variables, **_NO_DEVICES})
