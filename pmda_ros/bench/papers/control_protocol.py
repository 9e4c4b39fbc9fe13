"""What the experiments on the paper's control problems share: contenders, sizes, jobs and summaries.

To run more, raise the numbers in SIZES. Stored rows stay valid, so added seeds cost only themselves.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from rich.table import Table

from pmda_ros.bench.papers.control_job import episode
from pmda_ros.bench.papers.problem import EPISODE_STEPS, Outlook
from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session

FIRST_SEED = 100  # lower ones are for tuning

CONTENDERS: dict[str, Row] = {
    f"{name} {variant}": {"name": name, "variant": variant}
    for variant, others in (("paper", ()), ("warm", ("voot", "cem")))
    for name in ("pmda", "uct", "pw", "hoot", "poly_hoot", *others)
}


class Size(NamedTuple):
    simulations: int
    seeds: int
    steps: int = EPISODE_STEPS


QUICK = Size(10, 2, 3)
PAPER_SIZE = Size(1000, 20)
SIZES = {"Hopper": Size(100, 5), "Walker2d": Size(100, 5), "Ant": Size(100, 5), "Humanoid": Size(100, 5)}
# Random rollouts favour a short lookahead and warm ones a long, so every planner runs with both.
ROBOT_OUTLOOKS = {
    "Hopper": (Outlook(8, 48, "none"), Outlook(12, 96, "none")),
    "Walker2d": (Outlook(8, 40, "none"), Outlook(10, 80, "none")),
    "Ant": (Outlook(2, 10, "none"),),
    "Humanoid": (Outlook(4, 24, "none"), Outlook(8, 64, "none")),
}

Results = dict[str, dict[str, list[Row]]]  # by problem, then by contender


def size_of(session: Session, environment: str) -> Size:
    return QUICK if session.quick else SIZES.get(environment, PAPER_SIZE)


def episodes(
    session: Session, environment: str, entries: Sequence[Row], size: Size, first_seed: int
) -> list[list[Row]]:
    """Return each entry's rows, one per seed. An entry holds an Outlook's fields and the planner's settings."""
    shared = {"environment": environment, "simulations": size.simulations, "steps": size.steps}
    jobs = [shared | entry | {"seed": first_seed + seed} for entry in entries for seed in range(size.seeds)]
    rows = session.rows(episode, jobs, f"{environment}, {size.simulations} simulations")
    return [rows[first : first + size.seeds] for first in range(0, len(rows), size.seeds)]


def robot_results(session: Session, environments: Iterable[str], labels: Sequence[str]) -> Results:
    """Every planner keeps its defaults."""
    results = {}
    for environment in environments:
        for outlook in ROBOT_OUTLOOKS[environment][: 1 if session.quick else None]:
            entries = [CONTENDERS[label] | outlook._asdict() for label in labels]
            rows = episodes(session, environment, entries, size_of(session, environment), FIRST_SEED)
            results[f"{environment}, {outlook.lookahead} ahead"] = dict(zip(labels, rows, strict=True))
    return results


def returns(rows: Iterable[Row]) -> list[float]:
    return [row["discounted"] for row in rows]


def mean_and_spread(values: Sequence[float]) -> str:
    return f"{np.mean(values):.1f} ± {np.std(values, ddof=1):.1f}"


def comparison(title: str, results: Results, published: dict[str, dict[str, str]]) -> Table:
    """`published` is by environment, then by contender."""
    table = Table("Problem", "Planner", "Return", "Paper", "Steps", "Seeds", "Simulations", title=title)
    for problem, contenders in results.items():
        for label, rows in contenders.items():
            table.add_row(
                problem,
                label,
                mean_and_spread(returns(rows)),
                published[rows[0]["environment"]].get(label, ""),
                f"{np.mean([row['length'] for row in rows]):.0f}",
                str(len(rows)),
                str(rows[0]["simulations"]),
            )
        table.add_section()
    return table


def plot_returns(session: Session, name: str, results: Results) -> None:
    columns = min(len(results), 3)
    with session.figure(name, -(-len(results) // columns), columns) as axes:
        for spare in np.ravel(axes)[len(results) :]:
            spare.set_axis_off()
        for panel, (problem, contenders) in zip(np.ravel(axes), results.items(), strict=False):
            for place, rows in enumerate(contenders.values()):
                panel.plot(returns(rows), [place] * len(rows), "o", alpha=0.4)
                panel.plot(np.mean(returns(rows)), place, "k|", markersize=14)
            panel.set_yticks(range(len(contenders)), list(contenders))
            panel.set(title=problem, xlabel="discounted return: seeds and mean")
            panel.invert_yaxis()
