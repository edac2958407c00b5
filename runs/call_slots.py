"""A cap on calls to an endpoint that holds across threads, processes and machines."""

import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from ..state.options import Endpoint
from ..state.project import digest_of
from ..store.database import Busy, Database

_SECONDS_BETWEEN_LOOKS = 0.1


@contextmanager
def call_slot(database: Database, slots: int | None, endpoint: Endpoint) -> Iterator[None]:
    """Each slot is a lock in the store, so one whose holder dies is free again."""
    place = digest_of(str(endpoint.base_url).encode())[:12]
    with ExitStack() as held:
        if slots:
            _take_any(database, [f"call-{place}-{number}" for number in range(slots)], held)
        yield


def _take_any(database: Database, locks: list[str], held: ExitStack) -> None:
    while True:
        for lock in random.sample(locks, len(locks)):
            with suppress(Busy):
                return held.enter_context(database.lock(lock, patience=0))
        time.sleep(_SECONDS_BETWEEN_LOOKS)
