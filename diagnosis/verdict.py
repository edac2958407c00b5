"""The verdict: one pure function of the evidence. The terminal, the app, JSON and the README only word it."""

from dataclasses import dataclass
from typing import Literal

from ..judging.assurance import assurance_of, falls_short, reported_checks
from ..judging.caveats import caveats, pins_in
from ..judging.clauses import clauses_shown
from ..judging.doubts import doubts_about, signs_of_a_fault
from ..judging.gaps import gaps_in_the_code, gaps_in_the_evidence, gaps_in_the_run
from ..state.challenge import Challenge
from ..state.history import History
from ..state.run import Delivery, StopReason, Update
from ..state.shown import Assurance, Clause, Mutants, ReportedCheck, Shown, Survivor
from ..state.spec import Spec
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from .shortfalls import shortfalls


@dataclass(frozen=True)
class Verdict:
    succeeds: bool
    stop_reason: StopReason
    unmet: list[str]
    shown: Shown
    caveats: list[str]
    pins: list[str]

    def as_update(self) -> Update:
        status = "verified" if self.succeeds else "failed"
        return {
            "status": status,
            "stop_reason": self.stop_reason,
            "unmet": self.unmet,
            "pins": self.pins,
            **dict(self.shown),
        }


def verdict_on(
    delivery: Delivery, stop_reason: StopReason, files: ProjectFiles, spec: Spec, history: History, challenge: Challenge
) -> Verdict:
    """What is known against the attempt fails the run, what was not checked lowers its grade, and the rest warns."""
    attempt = history.attempt(delivery.attempt)
    doubts = doubts_about(attempt, delivery, files, spec, history) if delivery.verified else []
    left = [clause for part in spec.later_parts for clause in part.clauses]
    passes = delivery.verified and not doubts and not left
    clauses = clauses_shown(attempt, files, spec, challenge)
    gaps = list(gaps_in_the_evidence(attempt, clauses, challenge, files, spec, history))
    limits = [*gaps_in_the_run(attempt, delivery, files, spec), *gaps_in_the_code(attempt, files, spec, history)]
    gaps = [gap for gap in dict.fromkeys([*gaps, *limits]) if gap not in doubts]
    checks = reported_checks(attempt, spec)
    if timings := delivery.timings:
        outcome: Literal["passed", "failed"] = "passed" if timings.is_faster else "failed"
        checks.append(ReportedCheck(name="is faster", source="goal", outcome=outcome, reason=f"It {timings}."))
    shown = Shown(
        assurance=assurance_of(attempt, bool(gaps), spec, history) if passes else "none",
        checks=checks,
        clauses=[*clauses, *(Clause(text=text, checks=[], outcome="untested") for text in left)],
        mutants=_mutants(challenge) if challenge.attempt == attempt.number else Mutants(),
        assumptions=[*spec.plan.assumptions, *spec.plan.questions] if spec.plan else [],
        gaps=gaps if delivery.verified else [],
    )
    warnings = caveats(attempt, files, spec, history)
    if not delivery.verified:  # it has no grade to lower, and these may explain the failure
        warnings += [*limits, *delivery.install_refusals]
    elif not spec.policy.finds_hazards:  # the published method goes by the exit code alone
        warnings += signs_of_a_fault(attempt, delivery, files, spec, history)
    unmet = [*shortfalls(attempt, files, spec, history), *doubts]
    if left:
        unmet += [*delivery.next_part_failed, *(f"Not built yet: {shorten(text, 300)}" for text in left)]
        if delivery.verified:
            warnings.append(f"What is delivered passes, but has only {spec.part + 1} of {len(spec.parts)} parts.")
    elif doubts:
        stop_reason = "in_doubt"
    elif passes and falls_short(shown.assurance, spec.required):
        passes, stop_reason = False, "assurance_too_low"
        unmet = [_too_little_shown(shown.assurance, spec)]
    return Verdict(passes, stop_reason, unmet, shown, warnings, pins_in(attempt, history))


def _too_little_shown(assurance: Assurance, spec: Spec) -> str:
    sentences = [f"It passed, but its assurance is '{assurance}', and '{spec.required}' is required."]
    if spec.job.from_scratch:
        sentences.append("The project is delivered all the same.")
    elif spec.job.delivers:
        sentences.append("The result is delivered all the same, but never into your folder or onto a branch.")
    if assurance == "partial":
        return " ".join([*sentences, "Close its gaps, or accept it as it is with --require partial."])
    example = "Give an example: text that it must print (--expect-output), or a test of your own"
    if spec.job.writes_behaviour:
        example += ", or an input and its result in your words"
    return " ".join([*sentences, f"{example}. Or accept it as it is with --require ran."])


def _mutants(challenge: Challenge) -> Mutants:
    caught = sum(mutant.outcome == "caught" for mutant in challenge.mutants)
    survivors = [Survivor(where=mutant.where, change=mutant.change) for mutant in challenge.survivors]
    return Mutants(tried=caught + len(survivors), caught=caught, survivors=survivors)
