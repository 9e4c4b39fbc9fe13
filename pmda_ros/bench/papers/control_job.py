"""The job of the control experiments, apart from their sizes: a change to those then keeps stored rows valid."""

from typing import Any

from pmda_ros.bench.papers.episode import play
from pmda_ros.bench.papers.problem import Outlook
from pmda_ros.bench.runner.row_file import Row
from pmda_ros.search.registry import PlannerSettings


def episode(
    environment: str, seed: int, simulations: int, steps: int, hold: int, lookahead: int, noise: Any, **settings: Any
) -> Row:
    score = play(environment, PlannerSettings(**settings), Outlook(hold, lookahead, noise), simulations, seed, steps)
    return score._asdict()
