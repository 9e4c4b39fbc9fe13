"""Is the planner fit for real time? Its speed, its punctuality, and what it costs to run and to start."""

from collections.abc import Iterator

from rich.table import Table

from pmda_ros.bench.realtime import node, overhead, speed, start, threads
from pmda_ros.bench.runner.session import Session


def run(session: Session) -> Iterator[Table]:
    for part in (speed, threads, overhead, node, start):
        yield from part.tables(session)
