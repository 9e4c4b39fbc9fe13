"""Table 4 of the PM-DA-MCTS paper: 17 actions, against the cross-entropy method."""

from collections.abc import Iterator

from rich.table import Table

from pmda_ros.bench.papers.control_protocol import comparison, plot_returns, robot_results
from pmda_ros.bench.runner.session import Session

PUBLISHED = {"Humanoid": {"pmda paper": "228.1 ± 1.8", "cem warm": "219.5 ± 25.5"}}


def run(session: Session) -> Iterator[Table]:
    results = robot_results(session, ["Humanoid"], ["pmda paper", "pmda warm", "voot warm", "cem warm"])
    plot_returns(session, "humanoid", results)
    yield comparison("Humanoid: discounted return, mean ± standard deviation", results, PUBLISHED)
