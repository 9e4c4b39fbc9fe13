"""Table 5 of the PM-DA-MCTS paper: Hopper, with one part of the planner changed at a time."""

from collections.abc import Iterator

import numpy as np
from rich.table import Table

from pmda_ros.bench.papers.control_protocol import (
    FIRST_SEED,
    QUICK,
    ROBOT_OUTLOOKS,
    Size,
    episodes,
    mean_and_spread,
    returns,
)
from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session

# The paper has 100, 500, 1000 and 2000 simulations, and 10 seeds.
SIZES = (Size(100, 5), Size(500, 5))

# The settings, and the paper's mean at 2000 simulations.
VARIANTS: dict[str, tuple[Row, float | None]] = {
    "paper: full, p = 2": ({}, 1003.6),
    "paper: UCT-style, p = 1": ({"power": 1.0}, 958.3),
    "paper: fixed epsilon": ({"level_rule": "fixed"}, 970.0),
    "paper: no epsilon bonus": ({"lipschitz": 0.0}, 969.3),
    "paper: p = 1.5": ({"power": 1.5}, 975.6),
    "paper: p = 3": ({"power": 3.0}, 974.0),
    "paper: p = 4": ({"power": 4.0}, 1006.7),
    "paper: p = 5": ({"power": 5.0}, 967.5),
    "warm: full, p = 64": ({"variant": "warm"}, None),
    "warm: p = 2": ({"variant": "warm", "power": 2.0}, None),
    "warm: p = 1": ({"variant": "warm", "power": 1.0}, None),
}


def run(session: Session) -> Iterator[Table]:
    sizes = (QUICK,) if session.quick else SIZES
    shared = {"name": "pmda", "variant": "paper"} | ROBOT_OUTLOOKS["Hopper"][0]._asdict()
    entries = [shared | settings for settings, _ in VARIANTS.values()]
    by_size = [episodes(session, "Hopper", entries, size, FIRST_SEED) for size in sizes]
    headings = (f"{size.simulations} simulations, {size.seeds} seeds" for size in sizes)
    table = Table("Variant", *headings, "Paper, 2000", title="Hopper: discounted return, mean ± standard deviation")
    with session.figure("ablation") as axes:
        for (label, (_, published)), *columns in zip(VARIANTS.items(), *by_size, strict=True):
            table.add_row(label, *(mean_and_spread(returns(rows)) for rows in columns), str(published or ""))
            means = [np.mean(returns(rows)) for rows in columns]
            axes.plot([size.simulations for size in sizes], means, "o-" if published else "s--", label=label)
        axes.set(xscale="log", xlabel="simulations", ylabel="mean discounted return", title="Hopper")
        axes.legend(fontsize="xx-small", ncols=2)
    yield table
