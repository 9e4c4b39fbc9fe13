"""The deadline holds, on a clock that the work itself moves."""

import json
import subprocess
import sys

import controlled_clock
import pytest
from controlled_clock import DEADLINE, PACKING_DEADLINE, PLANS, STEP_SECONDS

from pmda_ros.mpc.controller import DEADLINE_SHARE

MOST_LATE = 4 * STEP_SECONDS  # a small model reads the clock at every fourth step


def test_plans_use_their_time_and_end_by_the_deadline():
    results = json.loads(subprocess.check_output([sys.executable, controlled_clock.__file__]))
    rollout = results["rollout"]
    for case, seconds in results["cases"].items():
        # A planner that replays its choice keeps back more time than that takes.
        assert DEADLINE - rollout < min(seconds) <= max(seconds) <= DEADLINE + MOST_LATE, case
    # A thread that starts late still finishes one rollout.
    assert max(results["two_threads"]) <= DEADLINE + rollout + 2 * MOST_LATE
    assert results["by_default"] == pytest.approx([DEADLINE_SHARE] * PLANS, abs=0.01)
    assert PACKING_DEADLINE / 2 < results["packing"] <= PACKING_DEADLINE
    assert (results["misses_with_time"], results["misses_without"]) == (0, PLANS)
