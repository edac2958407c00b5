"""Running many jobs at once: the executor of both batches and benchmarks."""

import gc
import itertools
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeVar

from ...config import Config
from ...llm.sharing import Shared, endpoints_of, share
from ...sandbox.isolation import choose_isolation
from ...state.errors import InputError, UnavailableError
from ...state.observer import Observer
from ...state.options import Settings
from .jobs import Job, Spread, work

AnyJob = TypeVar("AnyJob", bound=Job)

_TROUBLES_IN_A_ROW = 3
_JOBS_BETWEEN_COLLECTIONS = 20


class Pool:
    def __init__(self, perform: Callable[[Job], str], width: int) -> None:
        self._perform, self._width = perform, width

    def run(self, jobs: Iterable[AnyJob]) -> Iterator[tuple[AnyJob, str]]:
        """Each job as it ends, with what kept it from finishing. Jobs are drawn only as workers come free.

        When jobs keep meeting trouble, as in an outage, no more are started and UnavailableError follows the last.
        """
        ended: queue.SimpleQueue[tuple[AnyJob, str | BaseException]] = queue.SimpleQueue()
        waiting, running, troubles = iter(jobs), 0, list[str]()
        count = itertools.count(1)
        while True:
            given_up = len(troubles) >= max(_TROUBLES_IN_A_ROW, self._width)
            if running < self._width and not given_up and (job := next(waiting, None)) is not None:
                # A daemon, so that Ctrl-C ends the process at once. Its sandbox ends with the process.
                threading.Thread(target=self._report, args=(job, ended), daemon=True).start()
                running += 1
            elif running:
                job, trouble = ended.get()
                if isinstance(trouble, BaseException):
                    raise trouble
                running, troubles = running - 1, [*troubles, trouble] if trouble else []
                if next(count) % _JOBS_BETWEEN_COLLECTIONS == 0:
                    gc.collect()  # each run leaves a compiled graph full of cycles, which Python is slow to free
                yield job, trouble
            elif given_up:
                raise UnavailableError(f"Stopped, because {len(troubles)} in a row could not finish. {troubles[-1]}")
            else:
                return

    def _report(self, job: AnyJob, ended: queue.SimpleQueue[tuple[AnyJob, str | BaseException]]) -> None:
        try:
            ended.put((job, self._perform(job)))
        except BaseException as error:
            ended.put((job, error))


def check_spread(spread: Spread, settings: Settings, config: Config, uses_model: bool = True) -> None:
    if spread.ray is None:
        choose_isolation(settings.isolation)
    elif config.database_url is None:
        raise InputError("--ray needs SAGE_DATABASE_URL: workers share no disk, so runs are stored in PostgreSQL.")
    elif uses_model and any(endpoint.base_url is None for endpoint in endpoints_of(settings)):
        raise InputError("--ray needs an endpoint that workers can reach: set OPENAI_API_KEY, or give --base-url.")


@contextmanager
def executor(
    spread: Spread, settings: Settings, config: Config, observer: Observer, uses_model: bool = True
) -> Iterator[Pool]:
    with ExitStack() as stack:
        lending = share(settings, spread.max_calls, config.cache, observer)
        shared = stack.enter_context(lending) if uses_model else Shared()
        if spread.ray is None:
            yield Pool(partial(work, config=config, database_url=config.database_url, shared=shared), spread.jobs or 1)
        else:
            from .cluster import connected

            cluster = stack.enter_context(connected(spread, settings, config, shared, observer))
            yield Pool(cluster.perform, cluster.width)
