"""`sage check`: install, run and judge a project once. No model is asked, and nothing is written."""

from ..dependencies.locks.updating import stale_locks
from ..diagnosis.failures import describe
from ..diagnosis.remedies import with_remedy
from ..services import Services
from ..state.diagnosis import Diagnosis
from ..state.options import Options
from ..state.run import Delivery, RunState
from .job import AfterBaseline, Job


class Check(Job):
    may_ask_a_model = False
    only_repairs = False
    confirms = False
    delivers = False

    def options(self, asked: Options) -> Options:
        return super().options(asked).model_copy(update={"without": [*asked.without, "older-releases"]})

    def after_baseline(self, state: RunState) -> AfterBaseline:
        return "deliver" if state.latest.passed or not state.options.policy.gathers_evidence else "analyser"

    def chosen(self, state: RunState, services: Services) -> RunState:
        attempt, files, diagnoses = state.latest, services.files(state.latest.project), state.diagnoses
        if not (attempt.passed or diagnoses):
            failure = with_remedy(describe(attempt, files), attempt, files, state.spec, services.settings)
            diagnoses = [Diagnosis(attempt=attempt.number, failure=failure)]
        dependencies, environments = self.dependencies(files, state.spec), services.executor.environments
        lock = stale_locks(dependencies, attempt.environment, environments)
        delivery = Delivery(
            attempt=attempt.number,
            verified=attempt.passed,
            lock_to_do=lock.to_do,
            install_refusals=lock.refusals,
        )
        reason = "verified" if attempt.passed else "check_failed"
        return state.model_copy(update={"delivery": delivery, "diagnoses": diagnoses, "stop_reason": reason})


JOB = Check()
