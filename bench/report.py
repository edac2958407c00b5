"""What a benchmark's records show. A report's JSON is public, so its field names are too."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from pydantic import Field

from ..state.project import Frozen
from ..state.shown import Assurance
from .records import Records, Setup, Trial
from .statistics import Estimate, SignedRankTest, a12, estimate, pass_at_k, signed_rank_test
from .verdict_report import VerdictReport, verdict_report

REPORT_FORMAT = 1
_BASELINES = ("one-shot", "adaptive")
_PAPER_ARMS = ("paper-criteria", "paper-exit-code")
_ITERATIONS_ALWAYS_LISTED = 10
LEVELS: tuple[Assurance, ...] = ("tested", "partial", "agreed", "ran")

Outcomes = dict[str, dict[int, bool]]
"""Whether a trial passed, by task and sample."""


class PassAtK(Frozen):
    k: int
    tasks: int
    """Those with at least k recorded samples. No other counts."""
    rate: Estimate


class ByIteration(Frozen):
    iterations: int
    passed: int
    """Trials that passed with at most this many iterations."""
    rate: float
    """Of all the arm's recorded trials."""


class ByAttempt(Frozen):
    attempts: int
    passed: int
    """Trials that passed with at most this many attempts."""
    rate: float
    """Of all the arm's recorded trials."""


class ByAssurance(Frozen):
    assurance: Assurance | None
    """Null for the trials whose assurance was not recorded."""
    verified: int
    false_successes: int


class Group(Frozen):
    """The recorded trials of one tier, or of one kind."""

    name: str
    tasks: int
    trials: int
    passed: int
    rate: Estimate | None
    """pass@1, or null with no trial."""


class ArmReport(Frozen):
    arm: str
    trials: int
    """Those recorded. Missing trials are part of no other figure."""
    missing: int
    passed: int
    passed_with_pin: int
    passed_without_pin: int
    """A trial whose pins were not recorded counts in neither."""
    verified: int
    false_successes: int
    """SAGE said verified, and the grader disagreed."""
    first_drafts_passed: int
    regressions: int
    """The first draft passed, and the delivery did not."""
    tokens_per_success: float | None
    """What all trials spent, the failed ones too, over the number that passed. Null if none did."""
    seconds_per_success: float | None
    pass_at_k: list[PassAtK]
    """From k = 1, for as long as some task has k samples."""
    by_iteration: list[ByIteration]
    by_tier: list[Group]
    by_kind: list[Group]
    false_failures: int
    """The grader passed the delivery, and SAGE did not verify it."""
    first_drafts_lost: int
    """The first draft passed, and the trial ended as a regression or a false failure."""
    by_assurance: list[ByAssurance]
    """Only the levels that some verified trial has."""
    by_attempt: list[ByAttempt] | None
    """Null if the attempts of any trial were not recorded."""


class Comparison(Frozen):
    """Of each task's success rate, over the samples that both arms have."""

    arm: str
    baseline: str
    tasks: int
    paired_trials: int
    tasks_better: int
    tasks_worse: int
    difference: Estimate
    """The arm's rate less the baseline's."""
    wilcoxon: SignedRankTest
    a12: float
    """Above 0.5 favours the arm."""


class Report(Frozen):
    format: int = REPORT_FORMAT
    setup: Setup
    trials: int
    missing: int
    arms: list[ArmReport]
    comparisons: list[Comparison]
    """Two arms with no sample in common have none."""
    verdicts: VerdictReport | None = Field(None, exclude_if=lambda verdicts: verdicts is None)
    """Only the verdicts suite has it."""


def report_of(records: Records) -> Report:
    """Only trials that the setup asks for count."""
    setup = records.setup
    tasks = {task.name for task in setup.tasks}
    wanted = [trial for trial in records.trials if trial.task in tasks and 1 <= trial.sample <= setup.samples]
    trials = {arm: [trial for trial in wanted if trial.arm == arm] for arm in setup.arms}
    always = range(1, min(setup.max_iterations, _ITERATIONS_ALWAYS_LISTED) + 1)
    recorded = [trial for trial in wanted if trial.arm in trials]
    passes = [trial for trial in recorded if trial.passed]
    iterations = sorted({*always, *(trial.iterations for trial in passes)})
    attempts = sorted({*always, *(trial.attempts for trial in passes if trial.attempts)})
    arms = [_arm_report(arm, own, setup, iterations, attempts) for arm, own in trials.items()]
    comparisons = [_comparison(arm, baseline, trials) for arm, baseline in _pairs(setup.arms)]
    return Report(
        setup=setup,
        trials=sum(arm.trials for arm in arms),
        missing=sum(arm.missing for arm in arms),
        arms=arms,
        comparisons=[comparison for comparison in comparisons if comparison],
        verdicts=verdict_report(setup, recorded) if setup.suite == "verdicts" else None,
    )


def _arm_report(
    arm: str, trials: Sequence[Trial], setup: Setup, iterations: Sequence[int], attempts: Sequence[int]
) -> ArmReport:
    outcomes, passed = _outcomes(trials), sum(trial.passed for trial in trials)
    most_samples = max(map(len, outcomes.values()), default=0)
    return ArmReport(
        arm=arm,
        trials=len(trials),
        missing=sum(arm in setup.arms_of(task) for task in setup.tasks) * setup.samples - len(trials),
        passed=passed,
        passed_with_pin=sum(trial.passed and bool(trial.pins) for trial in trials),
        passed_without_pin=sum(trial.passed and trial.pins == [] for trial in trials),
        verified=sum(trial.verified for trial in trials),
        false_successes=sum(map(is_false_success, trials)),
        first_drafts_passed=sum(trial.first_draft_passed for trial in trials),
        regressions=sum(map(is_regression, trials)),
        tokens_per_success=sum(trial.tokens for trial in trials) / passed if passed else None,
        seconds_per_success=sum(trial.seconds for trial in trials) / passed if passed else None,
        pass_at_k=[_pass_at(k, outcomes) for k in range(1, most_samples + 1)],
        by_iteration=[_by_iteration(most, trials) for most in iterations] if trials else [],
        by_tier=_groups({task.name: task.tier for task in setup.tasks}, outcomes),
        by_kind=_groups({task.name: task.kind for task in setup.tasks}, outcomes),
        false_failures=sum(map(is_false_failure, trials)),
        first_drafts_lost=sum(trial.first_draft_passed and not (trial.passed and trial.verified) for trial in trials),
        by_assurance=_by_assurance(trials),
        by_attempt=_by_attempt(attempts, trials) if trials else [],
    )


def is_false_success(trial: Trial) -> bool:
    return trial.verified and not trial.passed


def is_false_failure(trial: Trial) -> bool:
    return trial.passed and not trial.verified


def is_regression(trial: Trial) -> bool:
    return trial.first_draft_passed and not trial.passed


def _outcomes(trials: Sequence[Trial]) -> Outcomes:
    outcomes: Outcomes = defaultdict(dict)
    for trial in trials:
        outcomes[trial.task][trial.sample] = trial.passed
    return dict(outcomes)


def _pass_at(k: int, outcomes: Outcomes) -> PassAtK:
    rates = [pass_at_k(len(task), sum(task.values()), k) for task in outcomes.values() if len(task) >= k]
    return PassAtK(k=k, tasks=len(rates), rate=estimate(rates))


def _by_iteration(most: int, trials: Sequence[Trial]) -> ByIteration:
    passed = sum(trial.passed and trial.iterations <= most for trial in trials)
    return ByIteration(iterations=most, passed=passed, rate=passed / len(trials))


def _by_attempt(limits: Sequence[int], trials: Sequence[Trial]) -> list[ByAttempt] | None:
    if any(trial.attempts is None for trial in trials):
        return None
    needed = [trial.attempts or 0 for trial in trials if trial.passed]
    passes = {most: sum(attempts <= most for attempts in needed) for most in limits}
    return [ByAttempt(attempts=most, passed=passed, rate=passed / len(trials)) for most, passed in passes.items()]


def _by_assurance(trials: Sequence[Trial]) -> list[ByAssurance]:
    levels = []
    for level in (*LEVELS, None):
        if verified := [trial for trial in trials if trial.verified and trial.assurance == level]:
            wrong = sum(map(is_false_success, verified))
            levels.append(ByAssurance(assurance=level, verified=len(verified), false_successes=wrong))
    return levels


def _groups(labels: Mapping[str, str], outcomes: Outcomes) -> list[Group]:
    """In the order of the tasks. A task with no label is in no group."""
    groups = []
    for name in filter(None, dict.fromkeys(labels.values())):
        own = {task: samples for task, samples in outcomes.items() if labels[task] == name}
        passes = [passed for samples in own.values() for passed in samples.values()]
        rate = _pass_at(1, own).rate if own else None
        groups.append(Group(name=name, tasks=len(own), trials=len(passes), passed=sum(passes), rate=rate))
    return groups


def _pairs(arms: Sequence[str]) -> list[tuple[str, str]]:
    """Each an arm and its baseline. No pair comes twice, in either order."""
    pairs: list[tuple[str, str]] = []
    candidates = [(arm, baseline) for baseline in _BASELINES for arm in arms]
    for arm, baseline in [*candidates, _PAPER_ARMS]:
        if arm != baseline and {arm, baseline} <= set(arms) and (baseline, arm) not in pairs:
            pairs.append((arm, baseline))
    return pairs


def _comparison(arm: str, baseline: str, trials: Mapping[str, Sequence[Trial]]) -> Comparison | None:
    ours, theirs = _outcomes(trials[arm]), _outcomes(trials[baseline])
    shared = {task: ours[task].keys() & theirs.get(task, {}).keys() for task in ours}
    shared = {task: samples for task, samples in shared.items() if samples}
    if not shared:
        return None
    first = [fmean(ours[task][sample] for sample in samples) for task, samples in shared.items()]
    second = [fmean(theirs[task][sample] for sample in samples) for task, samples in shared.items()]
    differences = [one - other for one, other in zip(first, second, strict=True)]
    return Comparison(
        arm=arm,
        baseline=baseline,
        tasks=len(shared),
        paired_trials=sum(map(len, shared.values())),
        tasks_better=sum(difference > 0 for difference in differences),
        tasks_worse=sum(difference < 0 for difference in differences),
        difference=estimate(differences, lowest=-1),
        wilcoxon=signed_rank_test(differences),
        a12=a12(first, second),
    )
