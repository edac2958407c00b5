"""Break each clause on purpose, to see whether the tests notice."""

from ..authoring.mutator import faults_by_a_model, mechanical_faults
from ..judging.clauses import clauses_shown
from ..judging.ranking import current
from ..services import Services
from ..state.challenge import Mutant
from ..state.run import RunState, Update


def challenger(state: RunState, services: Services) -> Update:
    """What the tests miss goes to the tester, once in a run."""
    spec, challenge, best = state.spec, state.challenge, current(state.attempts, state.options)
    files = services.files(best.project)
    earlier = _of_the_kept_parts(state)
    if challenge.attempt != best.number:
        by_a_model = spec.clauses and services.profile("mutator").breaks_clauses
        challenge = faults_by_a_model(services.caller, files, spec) if by_a_model else mechanical_faults(files)
    own = [mutant for mutant in challenge.mutants if mutant not in earlier]
    own = state.job.trial(best, state, services).outcomes(own)
    mutants = [*earlier, *own]
    challenge = challenge.model_copy(update={"attempt": best.number, "mutants": mutants, "turn": "nobody"})
    clauses = clauses_shown(best, files, spec, challenge)
    has_untested = any(clauses[number - 1].outcome == "untested" for number in spec.own_clauses)
    may_answer = spec.has_tester and spec.tester.breaks_clauses and spec.suite.files and not spec.suite.had_second_round
    if may_answer and (any(mutant.outcome == "survived" for mutant in own) or has_untested):
        challenge = challenge.model_copy(update={"turn": "tester"})
    return {"challenge": challenge}


def _of_the_kept_parts(state: RunState) -> list[Mutant]:
    """They are reported and never planted again, since their lines may have moved."""
    return [mutant for mutant in state.kept.challenge.mutants if mutant.clause] if state.kept else []
