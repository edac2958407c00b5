"""What a node may use besides the state. None of it is checkpointed, and no request can choose it."""

from dataclasses import dataclass

from ..judging.monitor import Monitor
from ..llm.caller import Caller
from ..sandbox.executor import Executor
from ..state.observer import Observer
from ..state.options import Settings
from ..state.project import Project
from ..state.run import RunState
from ..store.blobs import Blobs
from ..store.lessons import Lessons
from ..workspace.files import ProjectFiles


@dataclass(frozen=True)
class Services:
    run_id: str
    settings: Settings
    blobs: Blobs
    caller: Caller
    executor: Executor
    lessons: Lessons
    observer: Observer

    def files(self, project: Project) -> ProjectFiles:
        return ProjectFiles(project, self.blobs)

    def monitor(self, state: RunState) -> Monitor:
        return Monitor(self.executor, state.spec, state.attempts)
