"""Workers on a Ray cluster."""

import logging
import math
import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from urllib.parse import urlsplit

from ...config import Config
from ...llm.sharing import Shared
from ...state.errors import InputError, UnavailableError
from ...state.observer import Observer
from ...state.options import Settings
from ...state.text import shorten
from .worker import Parallelism, Work, work

# Ray reads these as it is imported. Under `uv run` it would otherwise upload the working folder, .env included.
os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
try:
    import ray
    from ray.exceptions import RayError, RayTaskError
except ImportError:
    raise InputError('--ray needs the cluster extra. In a clone of SAGE: pip install ".[cluster]"') from None

_MOST_DEATHS = 4


@dataclass(frozen=True)
class WorkerSetup:
    """Passed as a task's argument, because Ray writes a runtime environment's variables to its logs."""

    release: str
    shared: Shared
    database_url: str | None = field(repr=False)
    variables: dict[str, str] = field(repr=False)


def _on_worker(job: Work, setup: WorkerSetup) -> str:
    if version("sagecode") != setup.release:
        return f"The worker {socket.gethostname()} has SAGE {version('sagecode')}, not {setup.release}."
    os.environ.update(setup.variables)
    return work(job, Config.load(), setup.database_url, setup.shared)


def _perform(job: Work, setup: WorkerSetup, cpus: float, observer: Observer) -> str:
    task = ray.remote(_on_worker).options(num_cpus=cpus, max_retries=0, scheduling_strategy="SPREAD")
    for _ in range(_MOST_DEATHS):
        try:
            return str(ray.get(task.remote(job, setup)))
        except RayTaskError as error:
            return f"A Ray worker could not run SAGE, which must be installed on every node: {_last_line(error)}"
        except RayError as error:
            observer.note(f"A worker was lost ({type(error).__name__}); its run goes on from its checkpoint.")
    return f"Its worker died {_MOST_DEATHS} times."


@contextmanager
def connected(
    parallelism: Parallelism, settings: Settings, config: Config, shared: Shared, observer: Observer
) -> Iterator[tuple[Callable[[Work], str], int]]:
    """A function that performs a job on the cluster, and how many jobs to run at one time."""
    variables = {name: os.environ[name] for name in settings.pass_env}
    setup = WorkerSetup(version("sagecode"), shared, config.database_url, variables)
    address = str(parallelism.ray)
    _check_address(address)
    with redirect_stdout(sys.stderr):  # Ray prints its warnings, and stdout is for --json
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ValueError, ImportError, RayError) as error:
            raise UnavailableError(f"The Ray cluster at {address} cannot be joined: {_last_line(error)}") from error
        try:
            cpus = int(ray.cluster_resources().get("CPU", 0)) or 1  # an autoscaler adds nodes once a task waits
            width = parallelism.jobs or cpus
            # A run mostly waits for its model, so --jobs may be more than the CPUs. Ray counts in ten-thousandths.
            cpus_for_a_job = (10_000 // math.ceil(width / cpus)) / 10_000
            yield partial(_perform, setup=setup, cpus=cpus_for_a_job, observer=observer), width
        finally:
            ray.shutdown()


def _check_address(address: str) -> None:
    """Ray itself would retry a dead address for minutes, and start a cluster of its own for "local"."""
    if address == "auto":
        return
    try:
        place = urlsplit(address if "://" in address else f"//{address}")
        if not (place.hostname and place.port):
            raise ValueError
    except ValueError:
        raise InputError(f"--ray must be HOST:PORT, ray://HOST:PORT or auto, not {address!r}.") from None
    try:
        socket.create_connection((place.hostname, place.port), timeout=10).close()
    except OSError as error:
        raise UnavailableError(f"The Ray cluster at {address} does not answer: {error.strerror or error}.") from error


def _last_line(error: Exception) -> str:
    return shorten(str(error).strip().rpartition("\n")[2], 300)
