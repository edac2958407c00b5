"""What every job decides. The base class is the plainest job: make the user's project work as it was meant to."""

from collections.abc import Callable, Sequence
from typing import Literal

from ..dependencies.base import Dependencies
from ..dependencies.existing import ExistingDependencies
from ..diagnosis.older_releases import search_for_a_pin
from ..judging.challenging import Trial
from ..services import Services
from ..state.attempt import Attempt
from ..state.diagnosis import Reference
from ..state.options import Options
from ..state.project import Project
from ..state.run import Delivery, RunState, StopReason, Update
from ..state.spec import Spec
from ..workspace.files import ProjectFiles

AfterBaseline = Literal["planner", "coder", "upgrader", "analyser", "deliver"]


class Job:
    # What it is given
    from_scratch = False
    """Whether SAGE drafts the project. Otherwise attempt 1 is a project of the user's, as it came."""
    needs_words = False
    """Whether the user must say what they want."""
    takes_a_bug = False
    """Whether the user may describe one."""
    may_ask_a_model = True
    """Otherwise only rules and lessons repair."""
    change_is_given = False
    """Whether attempt 1 is an earlier commit, and attempt 2 somebody else's work, with tests of their own."""
    inherits_expectations = False
    """Whether what earlier runs expected of the same folder is expected again."""

    # What it is compared with
    only_repairs = True
    """The project is to do what it was written to do, and no more."""
    changes_behaviour = False
    """The user asks for something that their project does not do yet, so a test should fail on it as it came."""
    plans_first_try = False
    """The planner and the coder make the first try, and the user's new expectations wait for it."""
    original_must_work = False
    """Attempt 1 is the standard, and is never edited or repaired."""
    excuses_old_failures = False
    """Tests that fail on the project as it came may go on failing."""
    searches_before_a_pin = False
    """Whether it skips releases, whose warnings only a search for a pin would show."""
    confirms = True
    """Whether a clean run follows the one that passed."""

    # What it delivers, and says
    delivers = True
    """Whether it hands over files, and not just a verdict."""
    heading = "Goal"
    """What a prompt calls the user's words."""
    verb = "Repair"
    """What a commit's subject says that it did."""
    if_unchanged = "It works as it is, and was left alone"
    """What the report says when a job that only repairs finds nothing to repair."""

    @property
    def writes_behaviour(self) -> bool:
        """A model writes what the user's words ask for, so those words are tested clause by clause."""
        return self.from_scratch or self.changes_behaviour

    def given(self, goal: str) -> "Job":
        """The job as the user's words make it."""
        return self

    def options(self, asked: Options) -> Options:
        """Those that the run gets."""
        return asked if self.may_ask_a_model else asked.model_copy(update={"use_model": False})

    def opened(self, state: RunState, packages: Sequence[str], files: ProjectFiles) -> RunState:
        """With whatever else it must know of the request. Raises InputError."""
        return state

    def with_another_python(self, state: RunState, own_python: Callable[[], str | None]) -> RunState:
        """When the user names a Python. `own_python` finds the one that the project asks for."""
        return state

    def dependencies(self, files: ProjectFiles, spec: Spec) -> Dependencies:
        """How to tell what the project needs installed."""
        return ExistingDependencies(files, spec)

    def services_for_the_original(self, state: RunState, services: Services) -> Services:
        """Those that attempt 1 runs with."""
        return services

    def as_given(self, state: RunState) -> Project:
        """What a patch of the result applies to."""
        return Project(base=state.project.base)

    def examined(self, attempt: Attempt, state: RunState, services: Services) -> Attempt:
        """With any checks of its own, once it has run."""
        return attempt

    def trial(self, best: Attempt, state: RunState, services: Services) -> Trial:
        """How planted faults are tried."""
        return Trial(best, services.files(best.project), services.monitor(state))

    def after_baseline(self, state: RunState) -> AfterBaseline | None:
        """The node that follows the run of attempt 1, if that is not judged like any other."""
        return None

    def fault_of_the_original(self, original: Attempt) -> str:
        """Why a job that changes behaviour may not deliver the project as it came."""
        return ""

    def plan(self, state: RunState, services: Services) -> Update:
        """The planner's step, for a job that is routed there."""
        raise NotImplementedError

    def first_try(self, state: RunState, services: Services) -> Update:
        """The coder's step when there is no repair to apply, for a job that is routed there."""
        raise NotImplementedError

    def search_for_a_pin(self, best: Attempt, state: RunState, services: Services) -> Reference | None:
        return search_for_a_pin(best, services.files(best.project), state.history, services.monitor(state))

    def is_in_vain(self, best: Attempt, state: RunState) -> bool:
        """Whether the project as it came is a better result than its best attempt."""
        return False

    def with_final_bounds(self, best: Attempt, state: RunState, services: Services) -> ProjectFiles:
        """The files of an attempt that passed, declaring the same releases as they are to be delivered."""
        return services.files(best.project)

    def confirmed(self, best: Attempt, state: RunState, services: Services) -> Update:
        """What else to record of an attempt that passed its confirming run."""
        reason: StopReason = "already_works" if self.only_repairs and best.number == 1 else "verified"
        return {"stop_reason": reason}

    def chosen(self, state: RunState, services: Services) -> RunState:
        """With its `delivery`, if it has anything to report on."""
        return state

    def reported(self, delivery: Delivery, state: RunState, services: Services) -> Update:
        """The result's fields that it words in its own way."""
        return {}

    def companions(self, attempt: Attempt, delivery: Delivery, spec: Spec, files: ProjectFiles) -> dict[str, str]:
        """The files that SAGE adds to those of the attempt, or renews."""
        return {}
