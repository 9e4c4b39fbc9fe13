"""How far a search trusts iLQR, and how much of its budget iLQR gets.

iLQR finds a local minimum in a few rollouts, which perturbations cannot. But where the robot bounces or chatters, any
plan is undone by the next period, and giving up a sure reduction now for a later one is a loss. The sign of that is a
last plan whose first half has to be repaired at every search, by more than the linearisation accounts for. Where only
the far end needs that, as in walking, iLQR is used sparingly: a fully converged plan is sensitive to disturbances.
"""

import math

from pmda_ros.native.basics import clip
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Record
from pmda_ros.search.engine.path import Path, return_between

TREE_ROLLOUTS = 4.0  # of each search are the tree's: without them a plan stays in its first local minimum
SHARE = 0.7  # of the rest
OTHER_WORKERS_SHARE = 0.15  # they would repeat the first one's iterations, and need only its feedback
LEAST_SPARE = 0.1  # of a search
DOUBTFUL_UPKEEP = 0.05  # at which confidence is a half
FRAGILE = 0.2  # at which the share is halved
FRUITLESS_CHARGE = 1.0  # on top of what an iteration took
MEMORY = 10  # searches, or iterations
FIRST_MU, LEAST_MU, MOST_MU = 1.0, 1e-4, 10.0
DISTRUST = 3.0  # the least regularisation at a gain ratio of 0


class IlqrSchedule(Record):
    alone: bool  # no tree shares the budget, so iLQR is trusted whatever it achieves
    fruitless: int  # simulations since the best path last improved
    share: float
    credit: float  # what is left of the share, in searches; a debt carries over
    resting: bool  # until the next search
    nominal_value: float  # of the path that is the nominal trajectory
    regularisation: float  # relative to the plan's cost
    expected: float  # the reduction that the latest backward pass expects
    spent: float  # on it, in searches
    tries: int  # of its line search so far; 0 if there is none

    last_value: float  # of the plan that the last search ended with
    first_value: float  # of the plan that this search began with,
    first_half: float  # and of its first half
    churn: float  # the share by which searches better the one, on average,
    upkeep: float  # and the other
    searches: int
    gain_ratio: float  # actual over expected reduction, on average
    iterations: int

    # As of the search's start.
    fragility: float  # the churn that the linearisation does not account for
    doubt: float  # the upkeep that the linearisation does not account for, over DOUBTFUL_UPKEEP
    confidence: float  # from 0 to 1


def new_schedule(worker: int) -> IlqrSchedule:
    share = OTHER_WORKERS_SHARE if worker else SHARE
    return IlqrSchedule(share=share, regularisation=FIRST_MU, first_half=math.nan)


@compiled
def _first_half(path: Path) -> float:
    return return_between(path, 0, (path.length + 1) // 2, 1.0) if path.value > -math.inf else math.nan


@compiled
def note_first_plan(schedule: IlqrSchedule, path: Path) -> None:
    schedule.first_value, schedule.first_half = path.value, _first_half(path)


@compiled
def begin_search(schedule: IlqrSchedule, last_best: Path, rollouts: float) -> None:
    """Prepare for a new search, which should have the steps of about so many rollouts."""
    reached = _first_half(last_best)
    upkeep = (reached - schedule.first_half) / abs(reached)
    if not math.isnan(upkeep):
        if schedule.searches:  # the first began without a plan
            churn = (last_best.value - schedule.first_value) / abs(last_best.value)
            schedule.churn += (min(1.0, churn) - schedule.churn) / MEMORY
        schedule.searches += 1
        schedule.upkeep += (clip(upkeep, -1.0, 1.0) - schedule.upkeep) / min(schedule.searches, MEMORY)
    schedule.doubt = max(schedule.upkeep, 0.0) * (1.0 - schedule.gain_ratio) / DOUBTFUL_UPKEEP
    schedule.confidence = 1.0 / (1.0 + schedule.doubt**4)
    schedule.last_value = last_best.value if schedule.searches else -math.inf
    schedule.fragility = schedule.churn * (1.0 - schedule.gain_ratio)
    spare = max(1.0 - TREE_ROLLOUTS / rollouts, LEAST_SPARE)
    schedule.credit = min(schedule.credit, 0.0) + schedule.share * schedule.confidence * spare / (
        1.0 + (schedule.fragility / FRAGILE) ** 2
    )
    schedule.resting, schedule.tries, schedule.nominal_value, schedule.first_half = False, 0, math.nan, math.nan


@compiled
def scale_regularisation(schedule: IlqrSchedule, factor: float) -> None:
    """It stays high at a low gain ratio, even while steps succeed: long ones make rough plans and keen feedback."""
    least = LEAST_MU + (0.0 if schedule.alone else DISTRUST * (1.0 - schedule.gain_ratio) ** 4)
    schedule.regularisation = clip(factor * schedule.regularisation, least, MOST_MU)


@compiled
def charge_for_nothing(schedule: IlqrSchedule) -> None:
    """Leave more to the tree: iLQR is at a local minimum, or is too slow for the budget."""
    schedule.credit -= FRUITLESS_CHARGE * schedule.spent


@compiled
def end_iteration(schedule: IlqrSchedule, reduction: float) -> None:
    """End the latest line search, whose last try gave this reduction, or 0."""
    if reduction == 0.0:
        charge_for_nothing(schedule)
    schedule.iterations += 1
    schedule.gain_ratio += (min(reduction / schedule.expected, 1.0) - schedule.gain_ratio) / min(
        schedule.iterations, MEMORY
    )
    scale_regularisation(schedule, 4.0 if reduction == 0.0 else 0.5 if schedule.tries == 1 else 1.5)
    schedule.resting, schedule.tries = reduction == 0.0, 0
