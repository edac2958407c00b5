"""Running many jobs at once, for both batches and benchmarks."""

import gc
import itertools
import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from ...config import Config
from ...llm.sharing import Shared, endpoints_of, share
from ...sandbox.isolation import choose_isolation
from ...state.errors import InputError, UnavailableError
from ...state.observer import Observer
from ...state.options import Settings
from ...state.providers import ANY_KEY
from ...threads import in_background
from .worker import Parallelism, Work, work

AnyWork = TypeVar("AnyWork", bound=Work)

_TROUBLES_IN_A_ROW = 3
_JOBS_BETWEEN_COLLECTIONS = 20


@dataclass(frozen=True)
class Pool:
    perform: Callable[[Work], str]
    width: int

    def run(self, jobs: Iterable[AnyWork]) -> Iterator[tuple[AnyWork, str]]:
        """Each job as it ends, with what kept it from finishing. Jobs are drawn only as workers come free.

        When jobs keep meeting trouble, as in an outage, no more are started and UnavailableError follows the last.
        """
        waiting = iter(jobs)
        running: dict[Future[str], AnyWork] = {}
        ended: queue.SimpleQueue[Future[str]] = queue.SimpleQueue()
        troubles: list[str] = []
        for count in itertools.count(1):
            if len(troubles) < max(_TROUBLES_IN_A_ROW, self.width):
                for job in itertools.islice(waiting, self.width - len(running)):
                    future = in_background(partial(self.perform, job))
                    running[future] = job
                    future.add_done_callback(ended.put)
                if not running:
                    return
            elif not running:
                raise UnavailableError(f"Stopped, because {len(troubles)} in a row could not finish. {troubles[-1]}")
            future = ended.get()
            trouble = future.result()
            troubles = [*troubles, trouble] if trouble else []
            if count % _JOBS_BETWEEN_COLLECTIONS == 0:
                gc.collect()  # each run leaves a compiled graph full of cycles, which Python is slow to free
            yield running.pop(future), trouble


def check_parallelism(parallelism: Parallelism, settings: Settings, config: Config, uses_model: bool = True) -> None:
    if parallelism.ray is None:
        choose_isolation(settings.isolation)
    elif config.database_url is None:
        raise InputError("--ray needs SAGE_DATABASE_URL: workers share no disk, so runs are stored in PostgreSQL.")
    elif uses_model and any(endpoint.base_url is None for endpoint in endpoints_of(settings)):
        raise InputError(f"--ray needs an endpoint that workers can reach: set {ANY_KEY}, or give --base-url.")


@contextmanager
def open_pool(
    parallelism: Parallelism, settings: Settings, config: Config, observer: Observer, uses_model: bool = True
) -> Iterator[Pool]:
    with (
        share(settings, parallelism.max_calls, config.cache, observer)
        if uses_model
        else nullcontext(Shared()) as shared
    ):
        if parallelism.ray is None:
            perform = partial(work, config=config, database_url=config.database_url, shared=shared)
            yield Pool(perform, parallelism.jobs or 1)
        else:
            from .cluster import connected  # Ray is optional

            with connected(parallelism, settings, config, shared, observer) as (perform_remotely, width):
                yield Pool(perform_remotely, width)
