"""The state and the settings with which a stored run is resumed or forked, given what the user chose anew.

An attempt that ran under other terms never decides the verdict.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from ..authoring.criteria import criteria_for
from ..authoring.plans import with_checked_quotes
from ..config import Config, key_for
from ..dependencies.needs import dependencies_of
from ..graph.routes import reentry
from ..judging.candidates import wants_another
from ..judging.criteria import distinct, users_expectations
from ..judging.disputes import first_unreviewed
from ..judging.ranking import current
from ..llm.models import check_endpoint
from ..repair.edits import writable_path
from ..state.attempt import Attempt, Repair
from ..state.errors import InputError
from ..state.options import Endpoint, Options, Settings
from ..state.project import Project
from ..state.replies import FeedbackResult
from ..state.requirements import is_suggestible
from ..state.run import Result, RunState
from ..state.shown import Shown
from ..state.suite import Suite
from ..state.text import storable, with_lf, without_secrets
from ..store.blobs import Blobs
from ..workspace.files import Bodies, ProjectFiles
from .choices import Choices, refusing_invalid
from .requests import checked_command, keys_in_use, take_in_again, with_more_inputs
from .rulings import for_another_judge, unsettled_tests, with_users_rulings

Values = TypeVar("Values", Options, Settings)

_NO_ATTEMPTS: dict[str, Any] = {"attempts": [], "refusals": [], "diagnoses": [], "references": [], "repair": None}
_OF_THE_SANDBOX = (
    *("timeout", "memory_mb", "max_processes", "max_file_mb", "pass_env"),
    *("allow_network", "allow_build", "allow_sources", "isolation", "python"),
)
_OF_THE_REQUEST = ("command", "expect_files", "expect_output")


def outdates_a_verdict(choices: Choices) -> bool:
    """Whether a run that is verified has something left to do."""
    asks_for_more = {"candidates", "require", "apply", "branch"} & {*choices.options, *choices.settings}
    return _changes_the_request(choices) or _changes_the_sandbox(choices) or bool(asks_for_more)


def _changes_the_request(choices: Choices) -> bool:
    return bool(choices.inputs or choices.bug) or any(name in choices.options for name in _OF_THE_REQUEST)


def _changes_the_sandbox(choices: Choices) -> bool:
    return any(name in choices.settings for name in _OF_THE_SANDBOX)


def new_options(choices: Choices, options: Options) -> Options:
    implied: dict[str, Any] = {}
    if choices.model or choices.base_url or choices.key_variable:
        implied["use_model"] = True
    if choices.options.get("candidates", 1) > 1:
        implied["without"] = [name for name in options.without if name != "candidates"]
    return _changed(options.model_copy(update=implied), choices.options)


def new_settings(choices: Choices, settings: Settings, config: Config) -> Settings:
    old, endpoint = settings.endpoint, _new_endpoint(choices, settings.endpoint, config)
    strong = settings.strong_endpoint
    if choices.strong_model or choices.strong_base_url:
        url = choices.strong_base_url or (strong.base_url if strong and strong.base_url != old.base_url else None)
        strong = config.strong_endpoint(endpoint, url, choices.strong_model or (strong.model if strong else None))
    elif strong and strong.base_url == old.base_url:
        strong = endpoint.model_copy(update={"model": strong.model})
    update: dict[str, Any] = {"endpoint": endpoint, "strong_endpoint": strong}
    if choices.model:
        update["role_models"] = {}
    if "timeout" in choices.settings:
        update["timeout_is_given"] = True
    if "apply" in choices.settings:
        update |= {"output_dir": None, "branch": None}
    elif "branch" in choices.settings:
        update["apply"] = False
    return _changed(settings.model_copy(update=update), choices.settings)


def _new_endpoint(choices: Choices, old: Endpoint, config: Config) -> Endpoint:
    endpoint = old
    if choices.base_url or (choices.model and (old.base_url is None or choices.model.lower().endswith(".gguf"))):
        endpoint = config.endpoint(choices.base_url, choices.model or (old.model if old.base_url else None))
    elif choices.model:
        endpoint = old.model_copy(update={"model": choices.model})
    if choices.model or choices.base_url:
        check_endpoint(endpoint)
    if choices.key_variable:
        return endpoint.model_copy(update={"key_variable": choices.key_variable, "key_file": None})
    return _with_todays_key(endpoint, config)


def _with_todays_key(endpoint: Endpoint, config: Config) -> Endpoint:
    """A run that has no key takes the one that a new run would send to the same endpoint."""
    if endpoint.base_url is None or key_for(endpoint):
        return endpoint
    usual = config.endpoint(None, endpoint.model)
    return usual if usual.base_url == endpoint.base_url and usual.key_variable else endpoint


def _changed(values: Values, changes: Mapping[str, Any]) -> Values:
    fields: dict[str, Any] = values.model_dump()
    fields |= {name: _joined(fields[name], value) for name, value in changes.items()}
    with refusing_invalid():
        return values.model_validate(fields)


def _joined(old: Any, new: Any) -> Any:
    if isinstance(new, list):
        return list(dict.fromkeys([*old, *new]))
    if isinstance(new, dict):
        return {key: value for key, value in (old | new).items() if value is not None}
    return new


def resumed(
    choices: Choices, state: RunState, request: RunState, settings: Settings, blobs: Blobs
) -> tuple[RunState, Settings]:
    """`request` is the run's step 0, and `settings` the new ones. The graph goes on as after the result's `node`."""
    _check_applies(choices, state)
    state, deed = _with_tests_settled(choices, _reopened(choices, state, settings))
    if state.job.from_scratch:
        state = _under_new_terms(choices, state, settings, blobs)
    elif _must_start_again(choices, state):
        if choices.files:
            raise InputError("Those changes start the project again as it came, so make the edit in a later fork.")
        return _started_again(choices, state, request, settings, blobs)
    if choices.files:
        state = _edited(choices.files, state, blobs)
    elif "candidates" in choices.options and state.attempts:
        state = _towards_more_drafts(choices, state)
    elif (_changes_the_request(choices) or _changes_the_sandbox(choices)) and not state.awaits_draft:
        state = _run_again(state)
    elif deed:
        state = _own_step(state, state.node, deed, conversation=state.conversation)
    return state, settings


def _with_tests_settled(choices: Choices, state: RunState) -> tuple[RunState, str]:
    """With what the user did for that, if anything."""
    deeds = []
    if choices.right:
        state = with_users_rulings(choices.right, state)
        deeds.append(f"you ruled on what is right: {', '.join(choices.right)}")
    names_a_judge = choices.model or choices.strong_model or "judge" in choices.settings.get("role_models", {})
    if names_a_judge and state.node == "validator" and unsettled_tests(state):
        state = for_another_judge(state)
        deeds.append("you named another model, so the undecided tests are judged again")
    return state, "; ".join(deeds)


def without_the_models_repair(state: RunState) -> RunState:
    """As it was before the model proposed the repair that is on its way, so that the model is asked anew."""
    repair = state.repair
    if repair is None or repair.origin != "model" or repair == state.latest.repair:
        return state
    update = {"repair": None, "project": state.attempt(repair.base).project, "iterations": state.iterations - 1}
    state = state.model_copy(update=update)
    return state.model_copy(update={"node": reentry(state)})


def attempt_to_build_on(state: RunState) -> Attempt:
    """Never a repair that has yet to be reviewed, which would otherwise pass for the user's."""
    attempt = current(state.attempts, state.options)
    step = first_unreviewed(attempt, state.suite, state.history)
    return state.attempt(step.repair.base) if step and step.repair else attempt


def project_to_edit(state: RunState) -> Project | None:
    """None before there is a draft, before the user's project has run, and before an upgrade has."""
    if state.awaits_draft or not (state.attempts or state.job.from_scratch):
        return None
    if not state.attempts:
        return state.project
    attempt = attempt_to_build_on(state)
    return None if state.job.original_must_work and attempt.number == 1 else attempt.project


def _check_applies(choices: Choices, state: RunState) -> None:
    if choices.bug and not state.job.takes_a_bug:
        raise InputError("--bug is for a run of `sage fix`; give this one a hint, with --hint.")
    if "candidates" in choices.options and not state.spec.may_compare_drafts:
        raise InputError("--candidates applies only to a new project under the adaptive strategy.")
    for name in choices.settings.keys() & {"apply", "branch"}:
        if state.job.from_scratch:
            raise InputError(f"--{name} is for a project of your own, and this run writes a new one.")
        if not state.job.delivers:
            raise InputError(f"--{name} is for a run that changes a project, and this one only checked it.")


def _reopened(choices: Choices, state: RunState, settings: Settings) -> RunState:
    if state.unfinished:
        state = state.model_copy(update=dict(state.unfinished) | {"unfinished": None})
    has_stopped = bool(state.stop_reason) or state.node in ("confirm", "knowledge", "deliver")
    update = {
        "node": reentry(state).removeprefix("__start__") if has_stopped else state.node,
        "options": new_options(choices, state.options),
        "facts": state.facts.model_copy(update={"network": settings.allow_network}),
        "status": "running",
        "stop_reason": "",
        "delivery": None,
        "spare_drafts": [] if choices else state.spare_drafts,
        "unmet": [],
        **{name: empty for name, empty in Result() if name in (*Shown.model_fields, "changed_files", "diff", "pins")},
    }
    if choices.hint:
        update["hints"] = [*state.hints, without_secrets(storable(choices.hint), keys_in_use(settings))]
    if choices:
        update["steered_at"] = state.iterations
    if state.delivery:  # what was said of that delivery may not hold for the next
        update["warnings"] = [text for text in state.warnings if text not in state.delivery.caveats]
    return state.model_copy(update=update)


def _own_step(state: RunState, node: str, deed: str, **update: object) -> RunState:
    own = {"step": state.step + 1, "node": node, "by_user": deed, "refused": False, "conversation": None}
    return state.model_copy(update=own | update)


def _must_start_again(choices: Choices, state: RunState) -> bool:
    """Attempt 1 is the standard for the user's project. Only a plain repair that was paid for is worth keeping."""
    if _changes_the_request(choices) or "python" in choices.settings or "allow_sources" in choices.settings:
        return True
    if not _changes_the_sandbox(choices):
        return False
    if state.job.excuses_old_failures or not state.attempts:
        return True
    lineage = state.history.lineage(attempt_to_build_on(state))
    return not (choices.files or any(step.origin in ("model", "user") for step in lineage))


def _started_again(
    choices: Choices, state: RunState, request: RunState, settings: Settings, blobs: Blobs
) -> tuple[RunState, Settings]:
    kept = ("step", "seconds", "usage", "options", "hints", "inputs", "folder_modes", "output_dir", "delivered_tree")
    update = {name: getattr(state, name) for name in (*kept, "may_ask", "answers")} | {
        "goal": choices.bug or state.goal,
        "project": Project(base=state.project.base, entry_point=request.project.entry_point),
        "protected": [file.path for file in state.inputs],
    }
    fresh = with_more_inputs(request.model_copy(update=update), choices.inputs, blobs, settings)
    names_a_python = "python" in choices.settings or bool(state.upgrade and state.upgrade.moves_python)
    fresh, settings = take_in_again(fresh, settings, blobs, names_a_python)
    return _own_step(fresh, "", "you changed the options, so it starts again from your files"), settings


def _under_new_terms(choices: Choices, state: RunState, settings: Settings, blobs: Blobs) -> RunState:
    """A new project keeps its plan and its tests."""
    state = with_more_inputs(state, choices.inputs, blobs, settings)
    if "python" in choices.settings:
        state.facts = state.facts.model_copy(update={"python": "", "versions": []})
    if state.plan and "command" in choices.options:
        state.criteria = criteria_for(state.plan, state.goal, state.options, state.protected)
    if state.plan and _changes_the_request(choices):
        state.criteria = distinct([*users_expectations(state.options), *state.criteria])
    state.command = checked_command(state.options)
    return state


def _towards_more_drafts(choices: Choices, state: RunState) -> RunState:
    """Drafts are compared before any repair or ruling, and under the same terms."""
    is_comparable = not (_changes_the_request(choices) or _changes_the_sandbox(choices) or state.suite.rulings)
    if is_comparable and len(state.history.drafts) == len(state.attempts):
        node = "validator" if wants_another(state.spec, state.history) else state.node
        return state.model_copy(update={"node": node})
    update = _NO_ATTEMPTS | {"project": Project(base=state.project.base), "iterations": 0, "steered_at": 0}
    suite = state.suite.model_copy(update={"rulings": []})
    return _own_step(state, "planner", "you asked for more drafts, so they start from the plan", suite=suite, **update)


def _run_again(state: RunState) -> RunState:
    deed = "you changed the options, so it runs again"
    if not state.attempts:
        return _own_step(state, "coder", deed)
    base = attempt_to_build_on(state)
    project = _on_todays_inputs(base.project, state)
    if base.is_draft:
        rulings = [ruling for ruling in state.suite.rulings if ruling.about != "repair"]  # those name an attempt
        suite = state.suite.model_copy(update={"rulings": rulings})
        return _own_step(state, "coder", deed, project=project, suite=suite, **_NO_ATTEMPTS)
    repair = Repair(origin="user", base=base.number, result=FeedbackResult(root_cause="You changed the options."))
    return _own_step(state, "coder", deed, project=project, repair=repair)


def _on_todays_inputs(project: Project, state: RunState) -> Project:
    inputs = {file.path for file in state.inputs}
    files = {path: text for path, text in project.files.items() if path not in inputs}
    return project.model_copy(update={"base": state.project.base, "files": files})


def _edited(edits: Mapping[str, str], state: RunState, bodies: Bodies) -> RunState:
    if (project := project_to_edit(state)) is None:
        raise InputError("There is no project to edit at that step; fork from a later one.")
    files = ProjectFiles(_on_todays_inputs(project, state), bodies)
    try:
        texts = {writable_path(path, files, state.spec): with_lf(storable(text)) for path, text in edits.items()}
    except ValueError as error:
        raise InputError(f"That edit cannot be made: {error}.") from error
    paths, repair = ", ".join(texts), None
    if state.attempts:
        result = FeedbackResult(root_cause=f"You edited {paths}.")
        repair = Repair(origin="user", base=attempt_to_build_on(state).number, result=result)
    project = dependencies_of(files.with_text(texts), state.spec).settled()
    return _own_step(state, "coder", f"you edited {paths}", project=project, repair=repair)


def under_options(options: Options, state: RunState, bodies: Bodies) -> RunState:
    """A plan or a first draft as another strategy or oracle takes it: with its own criteria and requirements."""
    assert state.plan is not None
    # A short plan seldom lists a package, and a strategy that trusts the plan would fail for that alone.
    has_a_short_plan = state.spec.coder.gets_short_jobs and not state.awaits_draft
    requirements = state.project.requirements if has_a_short_plan else state.plan.requirements
    plan = state.plan.model_copy(update={"requirements": list(filter(is_suggestible, requirements))})
    criteria = criteria_for(plan, state.goal, options, state.protected)
    state = state.model_copy(update={"options": options, "plan": plan, "criteria": criteria})
    state = state.model_copy(
        update={"plan": with_checked_quotes(plan, state.spec), "suite": Suite(pending=state.spec.has_tester)}
    )
    if state.awaits_draft:
        return state
    project = dependencies_of(ProjectFiles(state.project, bodies), state.spec).settled()
    return state.model_copy(update={"project": project})
