"""The settings that are tuned for each planner, and their ranges."""

from typing import Any, NamedTuple

from pmda_ros.errors import unknown_name


class Range(NamedTuple):
    low: Any  # an int makes the setting whole
    high: Any
    log: bool = True
    only: str = ""  # the one variant in which the setting has an effect


SAMPLER = {"sigma": Range(0.01, 2.0), "noise_ramp": Range(0.25, 8.0)}
TREE = {"drop_margin": Range(0.01, 1.0, only="warm")}
REPEATING = TREE | {"repeats": Range(0.1, 100.0), "kappa": Range(0.5, 1.0, log=False)}
SPACES = {
    "pmda": TREE
    | {
        "epsilon": Range(0.05, 1.0),
        "exploration": Range(0.001, 3.0),
        "power": Range(1.0, 128.0),
        "net_scale": Range(0.3, 10.0, only="warm"),
        "lipschitz": Range(0.01, 10.0, only="paper"),
        "cap": Range(4, 256, only="paper"),
    },
    "voot": REPEATING | {"omega": Range(0.01, 1.0), "root_quota": Range(2, 100, only="paper")},
    "cem": SAMPLER | {"population": Range(4, 256), "elites": Range(0.03, 0.5)},
    "mppi": SAMPLER | {"population": Range(4, 256), "temperature": Range(0.005, 5.0)},
    "predictive_sampling": SAMPLER,
}


def search_space(planner: str, variant: str) -> dict[str, Range]:
    if planner not in SPACES:
        raise unknown_name("planner", planner, SPACES)
    return {key: span for key, span in SPACES[planner].items() if span.only in ("", variant)}
