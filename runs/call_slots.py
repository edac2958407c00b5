"""A cap on calls to an endpoint that holds across threads, processes and machines."""

import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ..state.options import Endpoint
from ..state.project import digest_of
from ..store.database import Busy, Database

_SECONDS_BETWEEN_LOOKS = 0.1


@contextmanager
def call_slot(database: Database, slots: int | None, endpoint: Endpoint) -> Iterator[None]:
    """Each slot is a lock in the store, so one whose holder dies is free again."""
    place = digest_of(str(endpoint.base_url).encode())[:12]
    with ExitStack() as held:
        while slots and not any(_take(database, f"call-{place}-{n}", held) for n in random.sample(range(slots), slots)):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        yield


def _take(database: Database, name: str, held: ExitStack) -> bool:
    try:
        held.enter_context(database.lock(name, patience=0))
    except Busy:
        return False
    return True
