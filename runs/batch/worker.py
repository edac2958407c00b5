"""A piece of work for a worker, and where the workers are."""

from collections.abc import Callable
from dataclasses import dataclass

from ...config import Config
from ...llm.sharing import Shared
from ...state.errors import SageError, sentence_for
from ...store.store import Store
from ..runner import Runner

Work = Callable[[Runner], object]
"""It leaves its result in the store and is safe to repeat, because a worker can die at any moment."""

# The database frees the locks of a machine that vanished only once it has missed it.
_SECONDS_FOR_A_DEAD_WORKERS_LOCK = 120


@dataclass(frozen=True)
class Parallelism:
    jobs: int | None = None
    """Runs at one time. By default one, or as many as a Ray cluster has CPUs."""
    ray: str | None = None
    max_calls: int | None = None


def work(job: Work, config: Config, database_url: str | None, shared: Shared) -> str:
    """What kept the job from finishing, or an empty string if it finished."""
    try:
        with Store(config.home, database_url) as store:
            job(Runner(config, store, shared=shared, patience=_SECONDS_FOR_A_DEAD_WORKERS_LOCK))
    except Exception as error:
        if config.get("SAGE_DEBUG") and not isinstance(error, (SageError, OSError)):
            raise
        return sentence_for(error)
    return ""
