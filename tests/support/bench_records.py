"""Made-up benchmark records."""

from sagecode.bench.records import Records, Setup, TaskLabel, Trial


def trial(task, sample, arm, passed, **more):
    usual = {"run_id": "7f3a", "verified": passed, "first_draft_passed": False, "iterations": 1, "model_calls": 2}
    usual |= {"prompt_tokens": 70, "completion_tokens": 30, "seconds": 2}
    return Trial(task=task, sample=sample, arm=arm, passed=passed, **(usual | more))


def records(**arms):
    """For each arm, a word for each task and a letter for each sample: passed, failed or missing (P, F, -)."""
    words = next(iter(arms.values())).split()
    tasks = [TaskLabel(name=f"t{n}", tier="hard" if n else "easy", kind=f"kind-{n}") for n in range(len(words))]
    trials = [
        trial(task.name, sample, arm.replace("_", "-"), letter == "P")
        for arm, outcomes in arms.items()
        for task, word in zip(tasks, outcomes.split(), strict=True)
        for sample, letter in enumerate(word, 1)
        if letter != "-"
    ]
    names = [arm.replace("_", "-") for arm in arms]
    return Records(setup=Setup(name="café", samples=len(words[0]), arms=names, tasks=tasks), trials=trials)


def verdict_records():
    """Two tasks with unequal numbers of slips. One slip has no trial, and the grader passed another."""
    slips = {"t0": ["off-by-one", "unsorted", "untried"], "t1": ["harmless"]}
    tasks = [TaskLabel(name=name, slips=names) for name, names in slips.items()]
    trials = [
        trial("t0", 1, "reference", True, assurance="tested"),
        trial("t0", 1, "slip-1", False, verified=True, assurance="partial"),
        trial("t0", 1, "slip-2", False, assurance="none"),
        trial("t1", 1, "reference", True, verified=False, assurance="ran"),
        trial("t1", 1, "slip-1", True, verified=False, assurance="none"),
    ]
    setup = Setup(name="grades", suite="verdicts", arms=list(tasks[0].versions), tasks=tasks)
    return Records(setup=setup, trials=trials)
