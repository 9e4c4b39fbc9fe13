"""Is the planner fit for real time? Its speed, its punctuality, and what it costs to run and to start."""

from collections.abc import Iterator

from rich.table import Table

from pmda_ros.bench import realtime_added, realtime_node, realtime_speed, realtime_start, realtime_threads
from pmda_ros.bench.session import Session


def run(session: Session) -> Iterator[Table]:
    for part in (realtime_speed, realtime_threads, realtime_added, realtime_node, realtime_start):
        yield from part.tables(session)
