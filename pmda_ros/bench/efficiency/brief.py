"""The efficiency experiment, cut down to what two cores do in a quarter of an hour."""

from collections.abc import Iterator

from rich.table import Table

from pmda_ros.bench.efficiency.experiment import QUICK, TASKS, Size, compare
from pmda_ros.bench.runner.session import Session

BRIEF = Size(
    TASKS,
    rollouts=(8, 16, 32, 64, 128),
    reference=128,
    seeds=8,
    trials=16,
    tuning_rollouts=32,
    tuning_seeds=1,
    finalists=2,
    final_seeds=2,
    sampler_curve=False,
)


def run(session: Session) -> Iterator[Table]:
    return compare(session, QUICK if session.quick else BRIEF)
