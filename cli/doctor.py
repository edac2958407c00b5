"""`sage doctor`: try each thing that a run depends on. No tokens are spent."""

import shutil
from collections.abc import Callable
from contextlib import closing
from importlib.util import find_spec

import typer

from ..config import Config, key_for
from ..llm.default_model import default_model
from ..llm.models import check_endpoint
from ..sandbox.checksums import damaged_in
from ..sandbox.environments import Environments
from ..sandbox.interpreter import find_interpreter
from ..sandbox.isolation import choose_isolation
from ..sandbox.uv import Uv
from ..state.errors import SageError, UnavailableError, sentence_for
from ..state.observer import Observer
from ..state.text import counted, without_secrets
from ..store.blobs import check_bodies
from ..store.schema import FORMAT_VERSION
from ..store.store import open_store
from .exits import ExitCode
from .terminal import console, text


def examine(base_url: str | None, model: str | None) -> None:
    config, out, healthy = Config.load(), console(), True
    checks: dict[str, Callable[[], str]] = {
        "store": lambda: _store(config),
        "packages": lambda: _packages(config),
        "cache": lambda: _cache(config),
        "isolation": lambda: choose_isolation(config.isolation),
        "model": lambda: _model(config, base_url, model),
        "studio": lambda: (
            "installed" if find_spec("langgraph_api") else "not installed; it is the optional extra 'studio'"
        ),
    }
    for name, check in checks.items():
        try:
            mark, finding = text("ok    ", "green"), check()
        except (SageError, OSError) as error:
            mark, finding, healthy = text("FAIL  ", "red"), sentence_for(error), False
        out.print(mark + text(f"{name:<11}", "bold") + text(finding))
    raise typer.Exit(0 if healthy else ExitCode.RESUMABLE)


def _store(config: Config) -> str:
    with open_store(config) as store:
        store.database.check()
        check_bodies(store.database)
        kind, free = "PostgreSQL" if config.database_url else "SQLite", shutil.disk_usage(config.home).free / 2**30
        return (
            f"{kind} at {store.database.location}: format {FORMAT_VERSION}, {len(store.listings())} runs; "
            f"{free:.1f} GB free in {config.home}"
        )


def _packages(config: Config) -> str:
    uv = Uv(config.cache / "uv")
    interpreter = find_interpreter(None, uv)
    environments = Environments(config.cache / "environments", uv, interpreter, "none", False, Observer())
    if error := environments.resolve(["packaging"]).error:
        raise UnavailableError(f"The package index does not answer as it should: {error}")
    return f"{uv.run(['--version']).stdout.strip()}, Python {interpreter.version}, cache in {config.cache}"


def _cache(config: Config) -> str:
    damaged, total = damaged_in(config.cache / "environments")
    if damaged:
        raise UnavailableError(
            f"{len(damaged)} of {counted(total, 'cached environment')} had files changed or removed, such as "
            f"{damaged[0]}. Run `sage clean`."
        )
    return f"{counted(total, 'environment')}, none damaged"


def _model(config: Config, base_url: str | None, model: str | None) -> str:
    endpoint = config.endpoint(base_url, model)
    check_endpoint(endpoint)
    if endpoint.base_url is None:
        if find_spec("xllamacpp") is None:
            raise UnavailableError(
                "There is no key or endpoint, and xllamacpp is not installed to serve a local model."
            )
        return f"no key or endpoint is set, so SAGE serves {endpoint.model or 'a local model'} itself"

    from ..llm.maker_apis import transport_for

    key = key_for(endpoint)
    transport = transport_for(endpoint, key, 10)
    try:
        with closing(transport):
            served = transport.models()
    except Exception as error:
        if getattr(getattr(error, "response", None), "status_code", None) in (404, 405, 501):
            return f"{endpoint.base_url} answers, but does not list its models"
        sentence = transport.failure_of(error, str(endpoint.model)).sentence
        raise UnavailableError(without_secrets(sentence, [key or ""])) from error
    finding = f"{endpoint.base_url} answers, {'with a' if key else 'with no'} key"
    if endpoint.model is None:
        finding += f"; the model will be {default_model(endpoint, served)}"
    elif not any(name.startswith(endpoint.model) for name in served):
        finding += f"; it does not list {endpoint.model}, only {', '.join(served[:5])}"
    return finding
