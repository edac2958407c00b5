"""Starting, awaiting and cancelling runs for a client. These block, so the server calls them in threads."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..config import Config
from ..runs import background
from ..runs.background import Job, Start
from ..runs.following import follow, is_going
from ..runs.requests import RunRequest
from ..sandbox.isolation import choose_isolation
from ..state.errors import InputError
from ..state.jobs import job_named
from ..state.options import Isolation, Options, Settings
from ..store.runs import StoredRun
from ..store.store import Store, open_store
from .host import Host
from .order import Order
from .report import Report
from .reporting import report_on, still_running

_NO_ENDPOINT = "No endpoint is configured, so no model was used: only lessons, rules and older releases."
_HOW_TO_CONFIGURE = "The user can give the server OPENAI_API_KEY, or start it with `sage mcp --base-url URL`."


@dataclass(frozen=True)
class Caller:
    """The call that is waiting."""

    tell: Callable[[str], None]
    has_waited_enough: Callable[[], bool]


@dataclass
class Jobs:
    host: Host
    _own: dict[str, Job] = field(default_factory=dict)

    def start(self, order: Order, caller: Caller) -> Report:
        request = self._request(order)
        with open_store(Config.load()) as store:
            run = store.new_run()
            self._own[run.id] = Job(Start(request, run_id=run.id))
            caller.tell(f"run {run.id}")
            return self._await(run, caller)

    def status(self, run_id: str, caller: Caller) -> Report:
        with open_store(Config.load()) as store:
            return self._await(self._find(store, run_id), caller)

    def cancel(self, run_id: str, caller: Caller) -> Report:
        with open_store(Config.load()) as store:
            run = self._find(store, run_id)
            job = self._own.get(run.id)
            if job and not job.ended.done():
                job.interrupt()
            else:
                background.stop(run)
            return self._await(run, caller)

    def _find(self, store: Store, run_id: str) -> StoredRun:
        if run_id in self._own:
            return store.new_run(run_id)
        run = store.find(run_id)
        settings = run.settings()
        if (folder := settings.source_dir or settings.output_dir) and not self.host.allows(Path(folder)):
            raise InputError(f"Run {run.id} is about a folder that this server may not use.")
        return run

    def _await(self, run: StoredRun, caller: Caller) -> Report:
        job = self._own.get(run.id)
        follow(run, job, lambda news: caller.tell(f"{news.node}: {news.message}"), caller.has_waited_enough)
        if job and not run.exists():
            if is_going(run, job):
                return still_running(run.id, "reading the files", choose_isolation(self._isolation()))
            if job.was_interrupted:
                return Report(status="interrupted", stop_reason="interrupted", next="It was cancelled before it began.")
            job.started.result()
        return report_on(run)

    def _isolation(self) -> Isolation | None:
        return self.host.sandbox.get("isolation") or Config.load().isolation

    def _request(self, order: Order) -> RunRequest:
        config, host, job = Config.load(), self.host, job_named(order.task)
        given, chosen = dict(order.options), dict(order.limits)
        path = None if order.path is None else host.path(order.path)
        if job.from_scratch:
            if order.apply and path is None:
                raise InputError("apply needs a path: a new or empty folder for the project.")
            chosen["output_dir"] = str(path) if order.apply else None
        else:
            chosen["apply"] = order.apply
        wants_model = job.may_ask_a_model and given.get("use_model", True)
        fields = dict(host.sandbox) | chosen
        settings = config.settings(host.base_url, host.model, use_model=wants_model, **fields)
        warnings = config.key_warnings(settings.endpoint)
        if wants_model and not _has_model(settings):
            if order.goal or job.needs_words:
                raise InputError(f"Reading words takes a model, and no endpoint is configured. {_HOW_TO_CONFIGURE}")
            settings, warnings = config.settings(use_model=False, **fields), [_NO_ENDPOINT]
            given["use_model"] = False
        return RunRequest(
            order.task,
            order.goal,
            Options(**given),
            settings,
            source=None if job.from_scratch else path,
            inputs=[host.path(name) for name in order.inputs],
            warnings=warnings,
            delivers=order.apply or not job.from_scratch,
            packages=order.packages,
        )


def _has_model(settings: Settings) -> bool:
    """Any other would have to be downloaded, which no call may start."""
    endpoint = settings.endpoint
    return bool(endpoint.base_url or (endpoint.model and Path(endpoint.model).is_file()))
