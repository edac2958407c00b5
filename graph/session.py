"""The services behind one run's nodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock

from ..llm.caller import Caller
from ..llm.models import Models
from ..sandbox.cache_lock import using_cache
from ..sandbox.environments import Environments
from ..sandbox.executor import Executor
from ..services import Services
from ..state.attempt import Attempt
from ..state.observer import Observer
from ..state.options import Settings
from ..state.run import RunState
from ..store.lessons import Lessons
from ..store.runs import StoredRun
from .masks import mask_for


class Session:
    def __init__(self, run: StoredRun, settings: Settings, cache: Path, models: Models, observer: Observer) -> None:
        environments = Environments.open(cache, settings, observer)
        self._cache = cache
        self.isolation = environments.isolation
        self._executor = Executor(environments, settings, run.blobs.put, offline=True)
        self._run, self._settings, self._models, self._observer = run, settings, models, observer
        self._floor = Lock()
        self._passed_by_nothing: dict[tuple[str, ...], set[str]] = {}
        self._watched: dict[tuple[str, ...], list[Attempt]] = {}

    @contextmanager
    def services(self, state: RunState) -> Iterator[Services]:
        run = self._run
        masks = partial(mask_for, bodies=run.blobs, calls=run.calls)
        caller = Caller(self._models, run, state.step + 1, state.usage, state.options.max_tokens, partial(masks, state))
        caller.may_run = self.isolation != "none"
        caller.given_back = list(state.conversation.turns) if state.conversation else []
        lessons = Lessons(run.database)
        with using_cache(self._cache):
            yield Services(
                run.id,
                self._settings,
                run.blobs,
                caller,
                replace(self._executor, network_runs=[]),
                lessons,
                self._observer,
                self._passed_by_nothing,
                self._watched,
                masks,
                self._floor,
            )
