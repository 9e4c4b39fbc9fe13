"""VOO against DOO, SOO, CMA-ES, GP-UCB and random search on shifted test functions."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from rich.table import Table

from pmda_ros.bench.functions.problems import instance
from pmda_ros.bench.functions.rivals import OPTIMISERS, values_seen
from pmda_ros.bench.runner.session import Session

FIRST_SEED = 100
BUDGETS = {
    "rastrigin": {3: 500, 10: 1000, 20: 1000},
    "griewank": {3: 500, 10: 500, 20: 500},
    "shekel": {3: 500, 10: 1000, 20: 5000},
}
LONG_RUN = 1000  # PyXAB's DOO looks at every leaf before each cut, so it gets few seeds beyond this budget
CHECKPOINTS = (12, 25, 50, 100, 150, 250, 500, 1000, 2000, 5000)
# Each rival's one setting, chosen for each function on seeds below 100. VOO keeps the default of `maximize`.
SETTINGS: dict[str, dict[str, float]] = {
    "rastrigin": {"VOO": 0.1, "DOO": 10, "SOO": 6, "CMA-ES": 5, "GP-UCB": 2, "random": 0},
    "griewank": {"VOO": 0.1, "DOO": 0.1, "SOO": 12, "CMA-ES": 5, "GP-UCB": 0.5, "random": 0},
    "shekel": {"VOO": 0.1, "DOO": 1e-08, "SOO": 9, "CMA-ES": 5, "GP-UCB": 2, "random": 0},
}

Row = dict[str, Any]


def regrets(function: str, dimension: int, optimiser: str, setting: float, budget: int, seed: int) -> Row:
    """Return the simple regret at each checkpoint within the budget."""
    f, maximum = instance(function, dimension, seed)
    best = np.maximum.accumulate(values_seen(optimiser, setting, f, dimension, budget, seed))
    return {f"regret_{count}": max(0.0, maximum - float(best[count - 1])) for count in CHECKPOINTS if count <= budget}


def run(session: Session) -> Iterator[Table]:
    # GP-UCB's work grows with the cube of the evaluations, so it gets a short run and few seeds.
    seeds, short_seeds, short_budget = (2, 1, 12) if session.quick else (20, 5, 150)
    cases = {
        (function, dimension): 50 if session.quick else budget
        for function, budgets in BUDGETS.items()
        for dimension, budget in budgets.items()
    }
    jobs = [
        {
            "function": function,
            "dimension": dimension,
            "optimiser": optimiser,
            "setting": SETTINGS[function][optimiser],
            "budget": short_budget if optimiser == "GP-UCB" else budget,
            "seed": FIRST_SEED + seed,
        }
        for (function, dimension), budget in cases.items()
        for optimiser in OPTIMISERS
        for seed in range(short_seeds if optimiser == "GP-UCB" or (optimiser == "DOO" and budget > LONG_RUN) else seeds)
    ]
    rows = session.rows(regrets, jobs, "functions")
    _plot(session, rows, list(cases))
    yield _table(
        f"{seeds} seeds (DOO beyond {LONG_RUN} evaluations: {short_seeds})",
        rows,
        cases,
        [name for name in OPTIMISERS if name != "GP-UCB"],
    )
    shared = [row for row in rows if row["seed"] < FIRST_SEED + short_seeds]
    yield _table(f"GP-UCB's {short_seeds} seeds", shared, dict.fromkeys(cases, short_budget), list(OPTIMISERS))


def _quartiles(rows: Sequence[Row], case: tuple[str, int], optimiser: str, count: int) -> list[float]:
    """Empty if the optimiser stopped before that many evaluations."""
    own = [row for row in rows if (row["function"], row["dimension"], row["optimiser"]) == (*case, optimiser)]
    found = [row[f"regret_{count}"] for row in own if row["budget"] >= count]
    return list(np.percentile(found, [25, 50, 75])) if found else []


def _table(title: str, rows: Sequence[Row], cases: dict[tuple[str, int], int], optimisers: Sequence[str]) -> Table:
    table = Table("function", "d", "evaluations", *optimisers, title=f"Simple regret, median (quartiles); {title}")
    for case, count in cases.items():
        cells = ("{1:.3g} ({0:.3g} to {2:.3g})".format(*_quartiles(rows, case, name, count)) for name in optimisers)
        table.add_row(*map(str, (*case, count)), *cells)
    return table


def _plot(session: Session, rows: Sequence[Row], cases: Sequence[tuple[str, int]]) -> None:
    with session.figure("functions", len(BUDGETS), len(cases) // len(BUDGETS)) as axes:
        for panel, case in zip(np.ravel(axes), cases, strict=True):
            for name in OPTIMISERS:
                curve = {count: found for count in CHECKPOINTS if (found := _quartiles(rows, case, name, count))}
                lower, median, upper = np.transpose(list(curve.values()))
                panel.loglog(list(curve), median, label=name)
                panel.fill_between(list(curve), lower, upper, alpha=0.15)
            panel.set(title="{}, d = {}".format(*case), xlabel="evaluations", ylabel="simple regret")
        np.ravel(axes)[0].legend()
