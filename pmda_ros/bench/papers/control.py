"""Tables 2 and 3 of the PM-DA-MCTS paper."""

from collections.abc import Iterator, Sequence

import numpy as np
from rich.table import Table

from pmda_ros.bench.papers.classic import CLASSIC
from pmda_ros.bench.papers.control_protocol import (
    CONTENDERS,
    FIRST_SEED,
    Results,
    comparison,
    episodes,
    mean_and_spread,
    plot_returns,
    returns,
    robot_results,
    size_of,
)
from pmda_ros.bench.papers.optimum import CarValues, follow
from pmda_ros.bench.papers.problem import DYNAMICS_NOISE, Outlook
from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session

PUBLISHED = {
    environment: dict(zip(("pmda paper", "uct paper", "pw paper", "hoot paper", "poly_hoot paper"), row, strict=True))
    for environment, row in {
        "CartPole": ("77.4 ± 1.9", "65.5 ± 9.5", "53.0 ± 22.5", "38.5 ± 0.8", "37.8 ± 0.9"),
        "Pendulum": ("1359 ± 115", "1157 ± 74", "1447 ± 0.4", "1360 ± 149", "1279 ± 126"),
        "MountainCar": ("50.5 ± 0.0", "-0.02 ± 0.00", "-0.02 ± 0.00", "-0.01 ± 0.00", "40.5 ± 0.0"),
        "Acrobot": ("77.9 ± 0.0", "77.9 ± 0.0", "70.7 ± 27.4", "77.9 ± 0.0", "77.9 ± 0.0"),
        "Hopper": ("662 ± 87", "490 ± 70", "535 ± 75", "545 ± 131", "544 ± 94"),
        "Walker2d": ("249.6 ± 0.9", "131.8 ± 14.6", "118.9 ± 71.6", "144.2 ± 24.3", ""),
        "Ant": ("199.2 ± 6.6", "120.4 ± 15.3", "139.9 ± 16.1", "158.0 ± 29.5", ""),
    }.items()
}

# Tuning: each planner takes the best of these outlooks, then the best of its default and two other settings.
OUTLOOKS = (
    Outlook(1, 150, "sampled"),
    Outlook(1, 20, "sampled"),
    Outlook(3, 30, "none"),
    Outlook(3, 30, "scenarios"),
    Outlook(25, 100, "scenarios"),
)
TUNING_SEEDS = 3
RIVAL_SETTINGS = {"voot": ("omega", (0.2, 0.9)), "cem": ("sigma", (0.5, 1.0))}
USUAL_RIVAL_SETTINGS = ("exploration", (0.03, 1.0))
GRID_POINTS = 401


def _best_of_each(session: Session, environment: str, groups: Sequence[Sequence[Row]]) -> list[Row]:
    """The groups are of one size; the first candidate wins a tie."""
    size = size_of(session, environment)._replace(seeds=1 if session.quick else TUNING_SEEDS)
    rows = episodes(session, environment, [candidate for group in groups for candidate in group], size, first_seed=0)
    means = np.reshape([np.mean(returns(each)) for each in rows], (len(groups), -1))
    return [group[best] for group, best in zip(groups, means.argmax(axis=1), strict=True)]


def _with_rival_settings(entry: Row) -> list[Row]:
    key, values = RIVAL_SETTINGS.get(entry["name"], USUAL_RIVAL_SETTINGS)
    return [entry, *(entry | {key: value} for value in values)]


def _tuned(session: Session, environment: str) -> list[Row]:
    outlooks = OUTLOOKS[:1] if session.quick else OUTLOOKS
    groups = [[contender | outlook._asdict() for outlook in outlooks] for contender in CONTENDERS.values()]
    entries = _best_of_each(session, environment, groups)
    return _best_of_each(session, environment, [_with_rival_settings(entry) for entry in entries])


def car_limits(points: int, seeds: int) -> Row:
    car, chosen = CLASSIC["MountainCar"], range(FIRST_SEED, FIRST_SEED + seeds)
    starts, values = np.array([car.first_state(seed) for seed in chosen]), CarValues(car.dynamics_noise, points)
    adrift = CarValues(np.full(2, DYNAMICS_NOISE), points // 2, pushes=(0.0,))
    return {
        "bound": values.expected_returns(starts).tolist(),
        "followed": [follow(values, seed) for seed in chosen],
        "adrift": adrift.expected_returns(starts).tolist(),
    }


def _limits_table(session: Session) -> Table:
    job = {"points": 41 if session.quick else GRID_POINTS, "seeds": size_of(session, "MountainCar").seeds}
    (limits,) = session.rows(car_limits, [job], "dynamic programming")
    table = Table("Controller", "Return", title="MountainCar by dynamic programming, from the same first states")
    table.add_row("Bound on the expected return of any", mean_and_spread(limits["bound"]))
    table.add_row("The bound's own policy, in the planners' episodes", mean_and_spread(limits["followed"]))
    table.add_row("No engine, if the speed's noise were 0.01", mean_and_spread(limits["adrift"]))
    return table


def run(session: Session) -> Iterator[Table]:
    results: Results = {}
    choices = Table("Planner", *CLASSIC, title="Chosen by tuning: hold, lookahead, noise and any setting")
    entries = {name: _tuned(session, name) for name in CLASSIC}
    for (label, contender), *tuned in zip(CONTENDERS.items(), *entries.values(), strict=True):
        choices.add_row(label, *(" ".join(str(each[key]) for key in each if key not in contender) for each in tuned))
    yield choices
    for name in CLASSIC:
        rows = episodes(session, name, entries[name], size_of(session, name), FIRST_SEED)
        results[name] = dict(zip(CONTENDERS, rows, strict=True))
    yield comparison("Small problems: discounted return, mean ± standard deviation", results, PUBLISHED)
    yield _limits_table(session)
    robots = robot_results(session, ("Hopper", "Walker2d", "Ant"), [*CONTENDERS])
    plot_returns(session, "control", results | robots)
    yield comparison("MuJoCo: discounted return, mean ± standard deviation", robots, PUBLISHED)
