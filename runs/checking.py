"""`sage check`: the sandbox and the validator alone. Nothing is stored."""

from ..config import Config
from ..dependencies.locks.updating import brought_along
from ..dependencies.needs import dependencies_of
from ..diagnosis.failures import describe
from ..diagnosis.outcome import concluded
from ..diagnosis.remedies import with_remedy
from ..graph.session import Session
from ..graph.steps import as_step
from ..llm.models import Models
from ..nodes.intake import intake
from ..nodes.sandbox import sandbox
from ..nodes.validator import validator
from ..sandbox.cache_lock import using_cache
from ..sandbox.environments import Environments
from ..sandbox.scratch import scratch_folder
from ..state.diagnosis import Diagnosis
from ..state.observer import Observer
from ..state.run import Delivery, Result, RunState
from ..store.store import Store
from ..workspace.files import ProjectFiles
from .activity import result_of
from .requests import RunRequest, check_lock, take_in


def check(request: RunRequest, config: Config, observer: Observer) -> tuple[Result, RunState]:
    with using_cache(config.cache), scratch_folder() as folder, Store(folder) as store:
        run = store.new_run()
        state, settings = take_in(request, run.blobs)
        environments = Environments.open(config.cache, settings, observer)
        check_lock(state, run.blobs, environments)
        session = Session(run, settings, config.cache, Models(settings, folder, config.cache, observer), observer)
        for name, node in {"intake": intake, "sandbox": sandbox, "validator": validator}.items():
            state = RunState.model_validate(dict(state) | as_step(name, node, session.services)(state))
        attempt = state.latest
        files = ProjectFiles(attempt.project, run.blobs)
        if not attempt.passed:
            failure = with_remedy(describe(attempt, files), attempt, files, state.spec, settings)
            state.diagnoses = [Diagnosis(attempt=1, failure=failure)]
        to_do = brought_along(dependencies_of(files, state.spec), files, attempt.environment, environments).to_do
        delivery = Delivery(attempt=1, verified=attempt.passed, lock_to_do=to_do)
        delivery, fields = concluded(delivery, files, state.spec, state.history)
        fields.setdefault("stop_reason", "verified" if attempt.passed else "check_failed")
        state = state.model_copy(update=fields | {"warnings": state.warned(*delivery.caveats)})
    return result_of(state, "", session.isolation), state
