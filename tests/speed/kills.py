"""Kill SAGE with -9 at random moments, resume it, and compare each project with an undisturbed run's.

Usage: uv run --directory tests python -m speed.kills [KILLS] [SEED]
"""

import random
import sys
import tempfile
from pathlib import Path

from support.killing import WITHOUT_TESTS, disturbed_trials


def main(kills: int = 100, seed: int = 1) -> None:
    with tempfile.TemporaryDirectory() as folder:
        trials = list(disturbed_trials(Path(folder), random.Random(seed), kills, WITHOUT_TESTS))
    print(f"{sum(trial.kills for trial in trials)} kills in {len(trials)} runs; every project matched.")
    print(f"{sum(trial.repeated_calls for trial in trials)} model calls were repeated, at most one for each kill.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
