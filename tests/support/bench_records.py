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
