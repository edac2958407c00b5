"""Starting, awaiting and cancelling runs for a client. These block, so the server calls them in threads."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..config import Config
from ..runs import background
from ..runs.background import RunProcess, Start
from ..runs.choices import Choices
from ..runs.following import follow, is_going
from ..runs.requests import RunRequest
from ..sandbox.isolation import choose_isolation
from ..state.errors import InputError
from ..state.jobs import job_named
from ..state.options import Isolation
from ..state.providers import ANY_KEY
from ..store.runs import StoredRun
from ..store.store import Store, open_store
from .caller import Caller
from .host import Host
from .report import Report
from .reporting import report_on, still_running

_NO_ENDPOINT = "No endpoint is configured, so no model was used: only lessons, rules and older releases."
_HOW_TO_CONFIGURE = f"The user can give the server {ANY_KEY}, or start it with `sage mcp --base-url URL`."


@dataclass
class Runs:
    host: Host
    _own: dict[str, RunProcess] = field(default_factory=dict)

    def start(self, task: str, arguments: dict[str, Any], caller: Caller) -> Report:
        request = self._request(task, arguments)
        with open_store(Config.load()) as store:
            run = store.new_run()
            self._own[run.id] = RunProcess(Start(request, run_id=run.id))
            caller.tell(f"run {run.id}")
            return self._await(run, caller)

    def status(self, run_id: str, caller: Caller) -> Report:
        with open_store(Config.load()) as store:
            return self._await(self._find(store, run_id), caller)

    def cancel(self, run_id: str, caller: Caller) -> Report:
        with open_store(Config.load()) as store:
            run = self._find(store, run_id)
            process = self._own.get(run.id)
            if process and not process.ended.done():
                process.interrupt()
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
        process = self._own.get(run.id)
        follow(run, process, lambda news: caller.tell(f"{news.node}: {news.message}"), caller.has_waited_enough)
        if process and not run.exists():
            if is_going(run, process):
                return still_running(run.id, "reading the files", choose_isolation(self._isolation()))
            if process.was_interrupted:
                return Report(status="interrupted", stop_reason="interrupted", next="It was cancelled before it began.")
            process.started.result()
        return report_on(run)

    def _isolation(self) -> Isolation | None:
        return self.host.choices.get("isolation") or Config.load().isolation

    def _request(self, task: str, arguments: dict[str, Any]) -> RunRequest:
        job, given = job_named(task), {name: value for name, value in arguments.items() if value is not None}
        goal = "".join(given.pop(name, "") for name in ("goal", "request", "bug", "claim"))
        path = self.host.path(given.pop("path")) if "path" in given else None
        packages, delivers = given.pop("packages", ()), given.get("apply", False) or not job.from_scratch
        given["inputs"] = [self.host.path(name) for name in given.get("inputs", ())]
        if job.from_scratch and given.pop("apply"):
            if path is None:
                raise InputError("apply needs a path: a new or empty folder for the project.")
            given["output_dir"] = str(path)
        source, given = None if job.from_scratch else path, {**self.host.choices, **given}
        request = Choices.of(**given).request(task, goal, source, packages)
        if job.may_ask_a_model and request.options.use_model and not request.settings.endpoint.needs_no_download:
            if (goal and not job.change_is_given) or job.needs_words:
                raise InputError(f"Reading words takes a model, and no endpoint is configured. {_HOW_TO_CONFIGURE}")
            request = Choices.of(**given | {"use_model": False}).request(task, goal, source, packages)
            request = replace(request, warnings=[_NO_ENDPOINT])
        return replace(request, delivers=delivers)
