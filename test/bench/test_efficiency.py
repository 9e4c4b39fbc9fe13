"""Reading from a curve how many rollouts reach a cost."""

import numpy as np
import pytest

from pmda_ros.bench.efficiency.experiment import needed_rollouts


@pytest.mark.parametrize(
    ("costs", "needed"),
    [
        ([4, 3, 1], 16 * 2**0.5),
        ([1, 1, 1], 8),
        ([4, 3, 2.5], 64),
        ([1, 3, 2], 32),  # luck at a small budget does not count
        ([np.inf, 1, 1], 16),
    ],
)
def test_the_budget_from_which_on_the_cost_is_reached(costs, needed):
    assert needed_rollouts((8, 16, 32), np.array(costs, float), 2.0) == pytest.approx(needed)
