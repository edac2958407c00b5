"""What a node may use besides the state. None of it is checkpointed, and no request can choose it."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock

from .dependencies.packages import is_well_known
from .judging.monitor import Monitor
from .kinds.catalogue import KINDS
from .llm.caller import Caller
from .masking.mask import Mask
from .sandbox.executor import Executor
from .state.attempt import Attempt
from .state.observer import Observer
from .state.options import KindName, Role, Settings
from .state.profile import Profile
from .state.project import Project
from .state.requirements import is_suggestible, names_of, unpinned
from .state.run import RunState, Update
from .state.spec import Facts
from .store.blobs import Blobs
from .store.lessons import Lessons
from .workspace.files import ProjectFiles


@dataclass(frozen=True)
class Services:
    run_id: str
    settings: Settings
    blobs: Blobs
    caller: Caller
    executor: Executor
    lessons: Lessons
    observer: Observer
    passed_by_nothing: dict[tuple[str, ...], set[str]]
    watched: dict[tuple[str, ...], list[Attempt]]
    mask_for: Callable[[RunState], Mask]
    floor: Lock
    """Held by the step that the user is shown."""

    def files(self, project: Project) -> ProjectFiles:
        return ProjectFiles(project, self.blobs)

    def monitor(self, state: RunState) -> Monitor:
        return Monitor(
            self.executor, state.spec, state.attempts, self.passed_by_nothing, state.references, self.watched
        )

    def profile(self, role: Role, strong: bool = False) -> Profile:
        return self.caller.models.profile(role, strong)

    def facts(self, planned: list[str]) -> Facts:
        environments = self.executor.environments
        known = [unpinned(text) for text in planned if is_suggestible(text) and is_well_known(text)]
        versions = environments.resolve(known).versions
        installed = [f"{name} {versions[name]}" for name in sorted(names_of(known)) if name in versions]
        return Facts(python=environments.interpreter.version, network=self.settings.allow_network, versions=installed)

    def stop_if_impossible(self, kind: KindName) -> Update:
        obstacle = KINDS[kind].obstacle(self.settings, self.executor.environments.isolation)
        return {"stop_reason": "needs_permission", "unmet": [obstacle]} if obstacle else {}
