"""Running the tests against planted faults."""

import json
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ..kinds.kind import DRIVERS
from ..state.attempt import Attempt
from ..state.challenge import Challenge, Mutant
from ..state.check import Check
from ..state.paths import file_of, function_of
from ..state.spec import Spec
from ..threads import in_background
from ..workspace.files import ProjectFiles
from .acceptance import PYTEST_OPTIONS, TIME_LIMITS_FOR_ALL, Acceptance
from .assurance import is_proven
from .clauses import checks_by_clause
from .monitor import Monitor

_MOST_AT_ONCE = 8

Outcomes = dict[Mutant, str]


def wants_a_challenge(best: Attempt, challenge: Challenge, spec: Spec) -> bool:
    """Where no check could have failed there is no test to try, and the grade says so already."""
    is_tested = spec.job.writes_behaviour and spec.policy.has_tester and best.passed and is_proven(best, spec)
    is_due = challenge.attempt != best.number or challenge.turn != "nobody"
    return is_tested and is_due and spec.policy.plants_faults


@dataclass(frozen=True)
class Trial:
    """An attempt that passed, and the checks that it passed."""

    attempt: Attempt
    files: ProjectFiles
    monitor: Monitor
    likeliest: ProjectFiles | None = None
    """The project with only those of the user's tests that are worth trying first."""
    seconds: float | None = None
    """For all runs of the user's checks."""

    def outcomes(self, mutants: Sequence[Mutant]) -> list[Mutant]:
        """Those that are caught already stay so. The generated tests go first, since one process starts them all."""
        open_ones = [mutant for mutant in mutants if mutant.outcome != "caught"]
        found = dict.fromkeys(open_ones, "survived")
        found |= self._side_by_side(self._by_generated_tests, [one for one in open_ones if self._tests_for(one)])
        if self._has_the_users_checks:
            left = [mutant for mutant in open_ones if found[mutant] == "survived"]
            found |= self._side_by_side(self._by_the_users_checks, left)
        return [Mutant.model_validate(dict(one) | {"outcome": found.get(one, one.outcome)}) for one in mutants]

    def _side_by_side(self, run: Callable[[list[Mutant]], Outcomes], mutants: list[Mutant]) -> Outcomes:
        cores = len(os.sched_getaffinity(0)) if self.monitor.may_run_twice_at_once(self.attempt) else 1
        lanes = min(cores, _MOST_AT_ONCE, len(mutants))
        others = [in_background(partial(run, mutants[lane::lanes])) for lane in range(1, lanes)]
        found = run(mutants[::lanes]) if mutants else {}
        return found | {mutant: outcome for other in others for mutant, outcome in other.result().items()}

    @cached_property
    def _by_clause(self) -> list[list[Check]]:
        return checks_by_clause(self.attempt, self.files, self.monitor.spec)

    def _tests_for(self, mutant: Mutant) -> list[str]:
        """Its clause's own, the latest file's first: the first test to fail ends the run."""
        checks = self._by_clause[mutant.clause - 1] if mutant.clause else self.attempt.checks
        tests = [check for check in checks if check.criterion.kind == "test" and check.criterion.binding]
        failed = {function_of(check.name) for check in tests if not check.met}
        names = dict.fromkeys(function_of(check.name) for check in tests if check.strength != "empty")
        newest_first = list(reversed(self.monitor.spec.suite.files))
        place = {path: index for index, path in enumerate(newest_first)}
        return sorted((name for name in names if name not in failed), key=lambda name: place.get(file_of(name), 0))

    def _by_generated_tests(self, mutants: list[Mutant]) -> Outcomes:
        executor = self.monitor.executor
        acceptance, seconds = Acceptance.of(self.files, self.monitor.spec, executor), executor.settings.timeout
        handed = {f"fault-{index}": self._with(mutant, self.files)[mutant.path] for index, mutant in enumerate(mutants)}
        faults = [
            {"path": mutant.path, "body": body, "tests": self._tests_for(mutant)}
            for body, mutant in zip(handed, mutants, strict=True)
        ]
        order = {
            "faults": faults,
            "options": [*PYTEST_OPTIONS, "--exitfirst", "--assert=plain", "--tb=no"],
            # A fault may make a loop endless, which a test also notices.
            "seconds": 3 * (self.attempt.test_seconds or seconds) + 5,
            "seconds_for_all": seconds * TIME_LIMITS_FOR_ALL,
        }
        program = replace(
            acceptance.program(),
            driver=[str(DRIVERS / "sage_mutants.py")],
            handed=handed | {"faults.json": json.dumps(order).encode()},
            seconds=2 * seconds * TIME_LIMITS_FOR_ALL,
        )
        printed = executor.execute(program, acceptance.environment(self.attempt.environment)).stdout
        outcomes = dict(line.partition(" ")[::2] for line in printed.splitlines())
        return {mutant: outcomes.get(body, "not run") for body, mutant in zip(handed, mutants, strict=True)}

    @property
    def _has_the_users_checks(self) -> bool:
        """Their own tests or expected output. A live program is not run for this."""
        theirs = [check for check in self.attempt.checks if check.criterion.kind in ("tests", "output")]
        return not self.attempt.live and any(
            check.strength == "proof" or self.monitor.spec.job.change_is_given for check in theirs
        )

    def _by_the_users_checks(self, mutants: list[Mutant]) -> Outcomes:
        deadline = time.monotonic() + (self.seconds or self.monitor.executor.settings.timeout * TIME_LIMITS_FOR_ALL)
        found = dict.fromkeys(mutants, "not run")
        for files in [*self._first_to_try, self.files]:
            for mutant in mutants:
                if found[mutant] == "caught" or time.monotonic() > deadline:
                    continue
                if not self._passes(self._with(mutant, files)):
                    found[mutant] = "caught"
                elif files is self.files:
                    found[mutant] = "survived"
        return found

    @cached_property
    def _first_to_try(self) -> list[ProjectFiles]:
        return [self.likeliest] if self.likeliest is not None and self._passes(self.likeliest) else []

    def _passes(self, files: ProjectFiles) -> bool:
        """The first test to fail ends the run, and so does a loop that a fault has made endless."""
        executor, ran = self.monitor.executor, self.attempt.execution
        passing = ran.tests.having("passed") if ran and ran.tests else set()
        patience = {"timeout": 4 * (ran.seconds if ran else 0) + 10, "timeout_is_given": True}
        settings = executor.settings.model_copy(update=patience)
        executor = replace(executor, settings=settings, until_one_fails={*passing, *map(file_of, passing)})
        return replace(self.monitor, executor=executor).run(files, self.attempt.environment, "off").passed

    def _with(self, mutant: Mutant, files: ProjectFiles) -> ProjectFiles:
        return files.with_text({mutant.path: mutant.applied_to(files.text(mutant.path))})
