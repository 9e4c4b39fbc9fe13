"""The half that no default may be tuned on. Run it only to report."""

from collections.abc import Iterator

from rich.table import Table

from pmda_ros.bench.runner.session import Session
from pmda_ros.bench.suite.tuning_half import SIZE, compare

TASKS = ("walker2d", "pusher", "finger", "pendulum", "swimmer", "double_pendulum", "fish", "point_mass")


def run(session: Session) -> Iterator[Table]:
    return compare(session, SIZE._replace(tasks=dict.fromkeys(TASKS, 0.0)))
