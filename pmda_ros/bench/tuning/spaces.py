"""The settings that are tuned for each planner, and their ranges."""

from typing import Any, NamedTuple

from pmda_ros.errors import InputError, unknown_name
from pmda_ros.search.registry import ILQR, PLANNER_NAMES, TREES


class Range(NamedTuple):
    low: Any  # an int makes the setting whole; two names are a choice between them
    high: Any
    log: bool = True
    only: str = ""  # the one variant in which the setting has an effect


SAMPLER = {"sigma": Range(0.01, 2.0), "noise_ramp": Range(0.25, 8.0)}
TREE = {"drop_margin": Range(0.01, 1.0, only="warm")}
BONUS = TREE | {"exploration": Range(0.001, 3.0)}
CELLS = {"cell_bonus": Range(0.003, 3.0), "cell_point": Range("centre", "random")}
WARM_REPEATS = {"repeats": Range(0.1, 100.0, only="warm")}
REPEATING = TREE | {
    "repeats": Range(0.1, 100.0),
    "kappa": Range(0.5, 1.0, log=False),
    "root_quota": Range(2, 100, only="paper"),
}
NETS = {
    "epsilon": Range(0.05, 1.0),
    "net_scale": Range(0.3, 10.0, only="warm"),
    "lipschitz": Range(0.01, 10.0, only="paper"),
    "cap": Range(4, 256, only="paper"),
}
SPACES = {
    "pmda": BONUS | NETS | {"power": Range(1.0, 128.0)},
    "voot": REPEATING | {"omega": Range(0.01, 1.0)},
    "uct": BONUS | WARM_REPEATS | {"divisions": Range(1, 32), "cap": Range(4, 256)},
    "pw": BONUS | {"action_scale": Range(0.3, 10.0), "action_exponent": Range(0.1, 0.9, log=False)},
    "hoot": BONUS | WARM_REPEATS | CELLS,
    "poly_hoot": BONUS | WARM_REPEATS | CELLS | {"cell_levels": Range(2, 40), "power": Range(1.0, 16.0)},
    "doot": REPEATING | CELLS,
    "cem": SAMPLER | {"population": Range(4, 256), "elites": Range(0.03, 0.5)},
    "mppi": SAMPLER | {"population": Range(4, 256), "temperature": Range(0.005, 5.0)},
    "predictive_sampling": SAMPLER,
}


def search_space(planner: str, variant: str) -> dict[str, Range]:
    if planner == ILQR:
        raise InputError("planner: ilqr has no settings to tune")
    if planner not in PLANNER_NAMES:
        raise unknown_name("planner", planner, PLANNER_NAMES)
    space = SPACES.get(planner, TREE if planner in TREES else SAMPLER)
    return {key: span for key, span in space.items() if span.only in ("", variant)}
