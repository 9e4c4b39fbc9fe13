"""Confidence intervals of means."""

import numpy as np
import scipy.stats
from numpy.typing import ArrayLike

CONFIDENCE = 0.95


def margin(values: ArrayLike) -> float:
    """Return half the width of the interval, by Student's t."""
    return float(scipy.stats.t.ppf((1 + CONFIDENCE) / 2, np.size(values) - 1) * scipy.stats.sem(values))
