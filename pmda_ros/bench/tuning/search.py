"""A search for a planner's settings, with the same effort for every planner."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pmda_ros.bench.tuning.spaces import Range, search_space
from pmda_ros.errors import InputError, require_extra

BATCH = 4  # trials proposed at once; fixed, so that the result does not depend on the number of workers
RANDOM_TRIALS = 8
DIGITS = 3

Settings = dict[str, Any]  # keys of PlannerSettings; those left out keep their defaults


class Trial(NamedTuple):
    settings: Settings
    cost: float


def tune(
    planner: str, objective: Callable[[Settings], float], trials: int, seed: int = 0, variant: str = "warm"
) -> Settings:
    """Return the settings of lowest `objective`. Trial 0 is `{}`, the defaults, and it wins a tie."""
    return best_trial(run_trials(planner, lambda batch: list(map(objective, batch)), trials, seed, variant)).settings


def best_trial(trials: Sequence[Trial]) -> Trial:
    return min(trials, key=lambda trial: trial.cost)


def run_trials(
    planner: str, costs: Callable[[list[Settings]], Sequence[float]], trials: int, seed: int = 0, variant: str = "warm"
) -> list[Trial]:
    """Return every trial. `costs` judges several settings at once, so it can work in parallel; NaN is a failure.

    The same costs bring the same proposals, so a search resumes by replaying stored costs.
    """
    require_extra("tune", "optuna")
    import optuna

    if trials < 1:
        raise InputError(f"trials: should be at least 1, not {trials}")
    distributions = {key: _distribution(span) for key, span in search_space(planner, variant).items()}
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS))
    done: list[Trial] = []
    for first in range(0, trials, BATCH):
        # Defaults may depend on the problem, so they have no place in the sampler's model.
        asked = [study.ask(distributions) if number else None for number in range(first, min(first + BATCH, trials))]
        batch = [{key: _rounded(value) for key, value in each.params.items()} if each else {} for each in asked]
        for proposal, settings, cost in zip(asked, batch, costs(batch), strict=True):
            done.append(Trial(settings, math.inf if math.isnan(cost) else float(cost)))
            if proposal:
                study.tell(proposal, done[-1].cost)
    return done


def _distribution(span: Range) -> Any:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if isinstance(span.low, str):
        return CategoricalDistribution([span.low, span.high])
    return (IntDistribution if isinstance(span.low, int) else FloatDistribution)(span.low, span.high, log=span.log)


def _rounded(value: Any) -> Any:
    return float(f"{value:.{DIGITS}g}") if isinstance(value, float) else value
