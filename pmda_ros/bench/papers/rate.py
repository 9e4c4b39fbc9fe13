"""How fast regret falls with simulations on a noisy one-step Problem, beside PM-DA-MCTS's Theorems 3 and 4."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from rich.table import Table

from pmda_ros.bench.papers.rate_problem import cusp, simple_regret
from pmda_ros.bench.runner.session import Session
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.search.engine.parallel import ParallelSearch
from pmda_ros.search.registry import PlannerSettings
from pmda_ros.search.tree.nodes import ROOT, best_edge

FIRST_SEED = 100
NOISE = 0.1
BUDGETS = (64, 256, 1024, 4096, 16384)
NOISE_FREE = "VOO, no noise"
# VOO's work grows as the square of the budget. Without noise, its regret soon reaches the resolution of a double.
LAST_BUDGET = {"VOO": 4096, NOISE_FREE: 256}
RESAMPLES = 200
NETS = {
    f"{rule}, cap {cap}": {"name": "pmda", "level_rule": rule, "cap": cap}
    for rule in ("squared", "doubling")
    for cap in (64, 4096)
}
METHODS: dict[str, dict[str, Any]] = NETS | {name: {"name": "voot", "root_quota": 0} for name in ("VOO", NOISE_FREE)}

Row = dict[str, Any]
Case = tuple[int, float]  # d, beta


def measure(method: str, dimension: int, beta: float, simulations: int, seed: int) -> Row:
    problem = cusp(dimension, beta, 0.0 if method == NOISE_FREE else NOISE, seed)
    # An exponent of 1 makes each simulation a fresh sample, as the theorems assume; the default reuses successors.
    settings = PlannerSettings(
        variant="paper", beta=beta, successor_exponent=1.0, tree_nodes=simulations + 16, **METHODS[method]
    )
    with contextlib.closing(ParallelSearch([problem], settings, seed)) as planner:
        chosen = planner.search(simulations=simulations).path.actions[0]
        tree = planner.searches[0].tree
        tried = tree.action[: tree.edges]
        return {
            "regret": simple_regret(problem, chosen),
            "max_q_regret": simple_regret(problem, tree.action[best_edge(tree, ROOT, False)]),
            "best_tried_regret": simple_regret(problem, tried[np.linalg.norm(tried - problem.peak, axis=1).argmin()]),
            "value_error": float(tree.value[ROOT]),  # the true value is 0
            "actions": tree.edges,
        }


def regret_exponent(dimension: int, beta: float) -> float:
    """Theorem 4's n ~ eps ** -(d / beta + 2), solved for eps."""
    return -beta / (dimension + 2 * beta)


def slope(budgets: Sequence[int], samples: Matrix) -> tuple[float, float]:
    """Fit log |mean| against log budget; `samples` is (seeds, budgets). The error comes from resampling the seeds."""

    def fit(seeds: Matrix) -> float:
        return float(np.polyfit(np.log(budgets), np.log(np.abs(seeds.mean(axis=0))), 1)[0])

    resampled = np.random.default_rng(0).choice(samples, (RESAMPLES, len(samples)))
    return fit(samples), float(np.std([fit(seeds) for seeds in resampled]))


def run(session: Session) -> Iterator[Table]:
    seeds, budgets = (2, BUDGETS[:2]) if session.quick else (20, BUDGETS)
    cases = list(itertools.product((1, 2) if session.quick else (1, 2, 4), (1.0, 0.5)))
    jobs = [
        {"method": method, "dimension": dimension, "beta": beta, "seed": FIRST_SEED + seed, "simulations": budget}
        for (dimension, beta), method, seed, budget in itertools.product(cases, METHODS, range(seeds), budgets)
        if budget <= LAST_BUDGET.get(method, budget)
    ]
    rows = session.rows(measure, jobs, "rate")
    _plot(session, rows, cases)
    noisy = [*NETS, "VOO"]
    regret = Table("d", "beta", "Theorem 4", *noisy, title=f"Slope of mean simple regret, ± its error; {seeds} seeds")
    value = Table("d", "beta", "Theorem 3", *noisy, title="Slope of the bias of the root's value, ± its error")
    last = Table("d", "beta", *METHODS, title="Mean simple regret at each method's last budget, ± its standard error")
    for case in cases:
        head = [f"{number:g}" for number in case]
        for table, column, theory in ((regret, "regret", regret_exponent(*case)), (value, "value_error", -0.5)):
            slopes = (slope(*_samples(rows, case, method, column)) for method in noisy)
            table.add_row(*head, f"{theory:.2f}", *(f"{fitted:.2f} ± {error:.2f}" for fitted, error in slopes))
        last.add_row(*head, *(_mean(_samples(rows, case, method, "regret")[1][:, -1]) for method in METHODS))
    yield from (regret, value, last)


def _mean(samples: Vector) -> str:
    return f"{samples.mean():.2g} ± {samples.std(ddof=1) / len(samples) ** 0.5:.1g}"


def _samples(rows: Sequence[Row], case: Case, method: str, column: str) -> tuple[list[int], Matrix]:
    own = [row for row in rows if (row["dimension"], row["beta"], row["method"]) == (*case, method)]
    budgets = sorted({row["simulations"] for row in own})
    return budgets, np.reshape([row[column] for row in own], (-1, len(budgets)))


def _plot(session: Session, rows: Sequence[Row], cases: Sequence[Case]) -> None:
    with session.figure("rate", 2, len(cases) // 2) as axes:
        for panel, case in zip(np.ravel(axes, "F"), cases, strict=True):
            for method in [*NETS, "VOO"]:
                budgets, samples = _samples(rows, case, method, "regret")
                panel.loglog(budgets, samples.mean(axis=0), label=method)
            theory = samples[:, 0].mean() * np.divide(budgets, budgets[0]) ** regret_exponent(*case)
            panel.loglog(budgets, theory, "k--", label="slope of Theorem 4")
            panel.set(title="d = {}, β = {:g}".format(*case), xlabel="simulations", ylabel="mean simple regret")
        np.ravel(axes)[0].legend()
