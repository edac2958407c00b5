"""The services behind one run's nodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..llm.caller import Caller
from ..llm.models import Models
from ..nodes.services import Services
from ..sandbox.environments import Environments
from ..sandbox.executor import Executor
from ..sandbox.interpreter import find_interpreter
from ..sandbox.isolation import choose_isolation
from ..sandbox.uv import Uv
from ..state.observer import Observer
from ..state.options import Settings
from ..state.run import RunState
from ..store.lessons import Lessons
from ..store.runs import StoredRun


class Session:
    def __init__(self, run: StoredRun, settings: Settings, cache: Path, models: Models, observer: Observer) -> None:
        uv = Uv(cache / "uv")
        self.isolation = choose_isolation(settings.isolation)
        interpreter = find_interpreter(settings.python, uv)
        environments = Environments(
            cache / "environments", uv, interpreter, self.isolation, settings.allow_build, observer
        )
        self._executor = Executor(environments, settings, run.blobs.put)
        self._run, self._settings, self._models, self._observer = run, settings, models, observer

    @contextmanager
    def services(self, state: RunState) -> Iterator[Services]:
        run = self._run
        caller = Caller(self._models, run, state.step + 1, state.usage, state.options.max_tokens)
        yield Services(run.id, self._settings, run.blobs, caller, self._executor, Lessons(run.database), self._observer)
