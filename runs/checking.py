"""`sage check`: the loop without its checkpoints, so nothing is stored."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..config import Config
from ..graph.session import Session
from ..graph.wiring import walk
from ..llm.models import Models
from ..sandbox.cache_lock import using_cache
from ..sandbox.environments import Environments
from ..sandbox.scratch import scratch_folder
from ..state.observer import Observer
from ..state.run import Result, RunState
from ..store.store import Store
from ..workspace.files import Bodies
from .activity import result_of
from .masked import MaskedRun
from .requests import RunRequest, check_lock, take_in


@contextmanager
def checked(request: RunRequest, config: Config, observer: Observer) -> Iterator[tuple[Result, RunState, Bodies]]:
    """The files' bodies last until the block ends."""
    with using_cache(config.cache), scratch_folder() as folder, Store(folder) as store:
        run = store.new_run()
        state, settings = take_in(request, run.blobs)
        state.options.without.append("evidence")  # which would take a second run, and only a stored run shows
        environments = Environments.open(config.cache, settings, observer)
        check_lock(state, run.blobs, environments)
        session = Session(run, settings, config.cache, Models(settings, folder, config.cache, observer), observer)
        *_, state = walk(state, session.services)
        masked = MaskedRun(run, state)
        result = result_of(state, run, session.isolation).model_copy(update={"run_id": ""})
        yield result, masked.mask.hide(state), masked.blobs
