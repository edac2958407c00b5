"""Write the acceptance tests, before any code. For a change, at least one should fail on the project as it is."""

from contextlib import suppress
from dataclasses import replace

from ..authoring.function_tests import function_suite
from ..authoring.tester import more_tests, second_round_prompt, tests_prompt, update_prompt, written_suite
from ..judging.acceptance import with_acceptance
from ..judging.clauses import clauses_shown
from ..judging.disputes import Dispute, graded
from ..judging.layout import folder_for_tests
from ..judging.ranking import current
from ..judging.validation import tested
from ..llm.caller import NO_ANSWER, OutOfTokens
from ..services import Services
from ..source.testcases import case_name, cases_in, differing_cases
from ..state.attempt import Attempt
from ..state.paths import file_of
from ..state.project import Project
from ..state.run import RunState, Update
from ..state.suite import NO_TESTER, Suite
from ..workspace.files import ProjectFiles
from ..workspace.suites import coders_tests
from .judge import judge_for
from .sandbox import installing_for_tests

_NONE_FAILS = "All your tests pass on the project as it is. Write one that fails on it because of the request."


def tester(state: RunState, services: Services) -> Update:
    with installing_for_tests(state, services):
        return _write_tests(state, services)


def _write_tests(state: RunState, services: Services) -> Update:
    given = services.files(Project(base=state.project.base, entry_point=state.project.entry_point))
    if state.challenge.turn == "tester":
        return _second_round(given, state, services)
    if not state.suite.pending:
        return _update_old_tests(given, state, services)
    is_short = state.job.from_scratch and services.profile("tester").gets_short_jobs
    has_functions = bool(state.spec.functions)
    if is_short and not has_functions and "tester" not in services.settings.role_models:
        return {"suite": Suite(), "warnings": state.warned(NO_TESTER)}
    prompt = tests_prompt(state.spec, given)
    try:
        if is_short and has_functions:
            suite = function_suite(services.caller, state.spec, folder_for_tests(given))
        else:
            suite = written_suite(services.caller, prompt, given, state.spec)
    except NO_ANSWER as error:
        # The kept parts' tests must not vouch for a part that has none.
        if state.kept or (isinstance(error, OutOfTokens) and (state.awaits_draft or state.attempts)):
            raise  # nothing else could be paid for either, and a larger budget should bring the tests
        warning = f"The tester gave no usable reply, so there are no acceptance tests. {error}".strip()
        return {"suite": Suite(folder=folder_for_tests(given)), "warnings": state.warned(warning)}
    if not state.job.changes_behaviour:
        with_the_kept = state.suite.model_copy(update={"pending": False, "files": state.suite.files | suite.files})
        return {"suite": with_the_kept if state.kept else suite}
    original = _on_the_original(suite, given, state, services)
    may_all_pass = suite.proposals or (state.plan and state.plan.keeps_behaviour)
    if not (may_all_pass or _fails_a_test(original)):
        with suppress(*NO_ANSWER):
            suite = written_suite(services.caller, prompt.plus(_NONE_FAILS), given, state.spec)
            original = _on_the_original(suite, given, state, services)
    update: Update = {"suite": suite, "attempts": [original]}
    if not (may_all_pass or suite.proposals or _fails_a_test(original)):
        update["warnings"] = state.warned("The tester wrote no test that fails on the project as it came.")
    return update


def _second_round(given: ProjectFiles, state: RunState, services: Services) -> Update:
    """The attempt that passed is graded again, so a new test that it fails opens a dispute like any other."""
    best, added = current(state.attempts, state.options), {}
    files = services.files(best.project)
    clauses = clauses_shown(best, files, state.spec, state.challenge)
    untested = [number for number, clause in enumerate(clauses, 1) if clause.outcome == "untested"]
    with suppress(*NO_ANSWER):
        prompt = second_round_prompt(state.spec, given, untested, state.challenge.survivors)
        taken = given.with_text(coders_tests(files, state.options))
        added = more_tests(services.caller, prompt, taken, state.spec)
    suite = state.suite.model_copy(update={"files": state.suite.files | added, "had_second_round": True})
    challenge = state.challenge.model_copy(update={"turn": "challenger" if added else "nobody"})
    state = state.model_copy(update={"suite": suite, "attempts": list(state.attempts)})
    if added and state.job.changes_behaviour:
        state.attempts[0] = _on_the_original(suite, given, state, services)
    if added:
        monitor = services.monitor(state)
        state.attempts[best.number - 1] = graded(tested(best.untested(), files, monitor), state.spec, state.history)
    return {"suite": suite, "challenge": challenge, "attempts": state.attempts}


def _on_the_original(suite: Suite, files: ProjectFiles, state: RunState, services: Services) -> Attempt:
    spec = replace(state.spec, suite=suite)
    return graded(with_acceptance(state.attempt(1).untested(), files, spec, services.executor), spec, state.history)


def _fails_a_test(attempt: Attempt) -> bool:
    """One that needs the network counts, since asking again would not bring it."""
    unrun = [check for check in attempt.checks if check.needs_network]
    return any(check.criterion.kind == "test" for check in [*attempt.unmet, *unrun])


def _update_old_tests(given: ProjectFiles, state: RunState, services: Services) -> Update:
    """An old test that gets no update stays as it is. With any update, the attempt that broke it runs again."""
    suite, proposals = state.suite, {}
    with suppress(*NO_ANSWER):
        proposals = written_suite(services.caller, update_prompt(state.spec, given), given, state.spec).proposals
    wanted = [test for test in suite.outdated if test not in suite.proposals]
    updates = {test: proposals[test] for test in wanted if test in proposals and _is_new(test, proposals[test], suite)}
    unheard = {test: text for test, text in proposals.items() if not case_name(test) or file_of(test) in wanted}
    suite = _with_accepted(unheard, state, services)
    shared = [test for test in suite.updated if test in unheard and suite.proposals[test] == unheard[test]]
    for test in wanted:
        if test in updates or test in shared or not (ruling := suite.ruling(test)) or ruling.outcome == "upheld":
            continue
        path = file_of(test)
        if shared and path in given and case_name(test) in cases_in(given.text(path)):
            updates[test] = given.text(path)  # its own lines stay
        else:
            kept = {"outcome": "upheld", "by": "nobody", "reason": "The tester gave no update.", "step": state.step + 1}
            suite = suite.with_ruling(ruling.model_copy(update=kept))
    update: Update = {"suite": suite.model_copy(update={"proposals": suite.proposals | updates})}
    if updates or shared:
        update |= {"project": state.latest.project, "repair": state.latest.repair}
    return update


def _with_accepted(proposals: dict[str, str], state: RunState, services: Services) -> Suite:
    """What tests share reaches further than the tests that were ruled on, so it needs a ruling of its own."""
    suite = state.suite
    if not proposals:
        return suite
    spec = replace(state.spec, suite=suite.model_copy(update={"proposals": suite.proposals | proposals}))
    disputes = [Dispute("old test", test, source="user") for test in proposals]
    for ruling in judge_for(state, services).rule(disputes, spec, state.history):
        if ruling.outcome == "withdrawn" or ruling.check not in suite.updated:
            proposed = suite.proposals | {ruling.check: proposals[ruling.check]}
            suite = suite.model_copy(update={"proposals": proposed}).with_ruling(ruling)
    return suite


def _is_new(test: str, proposal: str, suite: Suite) -> bool:
    return case_name(test) in differing_cases(suite.turned_down.get(test, ""), proposal)
