"""What the user may change when resuming or forking a run."""

from dataclasses import dataclass, field
from pathlib import Path

from ..authoring.criteria import criteria_for
from ..authoring.plans import with_checked_quotes
from ..config import Config
from ..dependencies.needs import dependencies_of
from ..graph.routes import reentry
from ..judging.ranking import current
from ..llm.models import check_endpoint
from ..repair.edits import writable_path
from ..state.attempt import Repair
from ..state.errors import InputError
from ..state.options import Options, Settings
from ..state.replies import FeedbackResult
from ..state.requirements import is_suggestible
from ..state.run import Result, RunState
from ..state.suite import Suite
from ..state.text import storable, with_lf
from ..workspace.files import Bodies, ProjectFiles


@dataclass(frozen=True)
class Steering:
    max_iterations: int | None = None
    max_tokens: int | None = None
    model: str | None = None
    base_url: str | None = None
    hint: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    """New text for some of the project's files."""

    def settings(self, settings: Settings, config: Config) -> Settings:
        if self.model is None and self.base_url is None:
            return settings
        old = settings.endpoint
        if self.base_url or old.base_url is None or Path(str(self.model)).suffix.lower() == ".gguf":
            endpoint = config.endpoint(self.base_url, self.model or (old.model if old.base_url else None))
        else:
            endpoint = old.model_copy(update={"model": self.model})
        check_endpoint(endpoint)
        return settings.model_copy(
            update={"endpoint": endpoint, "role_models": {} if self.model else settings.role_models}
        )

    def state(self, state: RunState, bodies: Bodies) -> tuple[RunState, str]:
        """The state to go on from, and the node to treat as the one that produced it."""
        budgets = {"max_iterations": self.max_iterations, "max_tokens": self.max_tokens}
        given = {name: value for name, value in budgets.items() if value is not None}
        options = Options.model_validate(state.options.model_dump() | given)
        if self.model or self.base_url:
            options.use_model = True
        stopped = bool(state.stop_reason) or state.node in ("confirm", "knowledge", "deliver")
        node = reentry(state) if stopped else state.node or "__start__"
        hints = [*state.hints, storable(self.hint)] if self.hint else state.hints
        update = {
            "options": options,
            "hints": hints,
            "status": "running",
            "stop_reason": "",
            "delivery": None,
            "unmet": [],
            **Result().model_dump(include={"assurance", "checks", "changed_files", "diff", "pins"}),
        }
        if self != Steering():
            update["steered_at"] = state.iterations
        if state.delivery:  # what was said of that delivery may not hold for the next
            update["warnings"] = [text for text in state.warnings if text not in state.delivery.caveats]
        state = state.model_copy(update=update)
        return (self._edited(state, bodies), "coder") if self.files else (state, node)

    def _edited(self, state: RunState, bodies: Bodies) -> RunState:
        if state.awaits_draft:
            raise InputError("There is no project to edit at that step; fork from a later one.")
        files = ProjectFiles(state.project, bodies)
        try:
            texts = {
                writable_path(path, files, state.spec): with_lf(storable(text)) for path, text in self.files.items()
            }
        except ValueError as error:
            raise InputError(f"That edit cannot be made: {error}.") from error
        result = FeedbackResult(root_cause=f"You edited {', '.join(texts)}.")
        repair = None
        if state.attempts:
            repair = Repair(origin="user", base=current(state.attempts, state.options).number, result=result)
        project = dependencies_of(files.with_text(texts), state.spec).settled()
        return state.model_copy(update={"project": project, "repair": repair, "refused": False})


def under_options(options: Options, state: RunState, bodies: Bodies) -> RunState:
    """A plan or a first draft as another strategy or oracle takes it: with its own criteria and requirements."""
    assert state.plan is not None
    plan = state.plan.model_copy(update={"requirements": list(filter(is_suggestible, state.plan.requirements))})
    criteria = criteria_for(plan, state.goal, options, state.protected)
    state = state.model_copy(update={"options": options, "plan": plan, "criteria": criteria})
    state = state.model_copy(
        update={"plan": with_checked_quotes(plan, state.spec), "suite": Suite(pending=state.spec.has_tester)}
    )
    if state.awaits_draft:
        return state
    project = dependencies_of(ProjectFiles(state.project, bodies), state.spec).settled()
    return state.model_copy(update={"project": project})
