"""The benchmark's statistics. The task is the unit throughout, because samples of one task are not independent."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
import scipy  # it loads scipy.stats, which takes a second, on first use

from ..state.project import Frozen

_TAIL = 0.025
_RESAMPLES = 10_000
_SEED = 0
_DIGITS = 12
"""Rates that agree to this many places are equal: in floating point, 0.6 - 0.4 is not 0.2."""


class Estimate(Frozen):
    """A mean over tasks, with its 95% interval."""

    value: float
    low: float
    high: float
    method: Literal["bootstrap", "bound"]
    """A bound stands in where every task has the same value, and resampling would claim certainty."""


class SignedRankTest(Frozen):
    statistic: float
    """The smaller of the two rank sums."""
    p_value: float
    """Two-sided and exact."""


def pass_at_k(samples: int, passed: int, k: int) -> float:
    """The chance that k of the samples, drawn without replacement, include one that passed."""
    return 1 - math.comb(samples - passed, k) / math.comb(samples, k)


def estimate(values: Sequence[float], lowest: float = 0) -> Estimate:
    """From one value for each task, each between `lowest` and 1."""
    rounded = np.sort(np.round(values, _DIGITS))
    mean = float(np.mean(values))
    if rounded[0] == rounded[-1]:
        # Clopper-Pearson's limit for the share of tasks that could differ unseen, each by as much as it can.
        unseen = 1 - _TAIL ** (1 / len(values))
        low, high = mean - unseen * (mean - lowest), mean + unseen * (1 - mean)
        return Estimate(value=_tidy(mean), low=_tidy(low), high=_tidy(high), method="bound")
    means = np.random.default_rng(_SEED).choice(rounded, (_RESAMPLES, len(rounded))).mean(axis=1)
    low, high = np.quantile(means, [_TAIL, 1 - _TAIL], method="inverted_cdf")
    return Estimate(value=_tidy(mean), low=_tidy(low), high=_tidy(high), method="bootstrap")


def signed_rank_test(differences: Sequence[float]) -> SignedRankTest:
    """Wilcoxon's test, with zeros dropped. With no difference left, p is 1."""
    nonzero = list(filter(None, map(_tidy, differences)))
    if not nonzero:
        return SignedRankTest(statistic=0, p_value=1)
    found = scipy.stats.wilcoxon(nonzero, method="exact")
    statistic, sizes = float(found.statistic), [abs(difference) for difference in nonzero]
    tied = len(set(sizes)) < len(sizes)
    return SignedRankTest(statistic=statistic, p_value=_p_given_ties(statistic, sizes) if tied else found.pvalue)


def _p_given_ties(statistic: float, sizes: Sequence[float]) -> float:
    """Counts every choice of signs. SciPy's exact table assumes no ties, its normal curve overstates significance
    when most ranks tie, as those of rates do, and its permutation method takes seconds for one comparison."""
    chances = np.zeros(round(2 * statistic) + 1)  # of each rank sum up to the statistic, in halves
    chances[0] = 1
    for rank in np.rint(2 * scipy.stats.rankdata(sizes)).astype(int):
        chances = (chances + np.pad(chances, (rank, 0))[: len(chances)]) / 2
    return min(2 * float(chances.sum()), 1)


def a12(first: Sequence[float], second: Sequence[float]) -> float:
    """Vargha and Delaney's A: the chance that a value of `first` beats one of `second`, a tie counting half."""
    signs = np.sign(np.subtract.outer(np.round(first, _DIGITS), np.round(second, _DIGITS)))
    return float(signs.mean() + 1) / 2


def _tidy(value: float) -> float:
    return round(float(value), _DIGITS) + 0.0  # adding zero turns -0.0 into 0.0
