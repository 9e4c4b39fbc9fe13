"""How far a warm search goes by its Problem's linear model, and how much of its budget that gets.

The model finds the bottom of a valley in a few rollouts, which random moves cannot. But where the robot bounces or
chatters, any plan is undone by the next period, and giving up a sure saving now for a later one is a loss. The sign of
that is a last plan whose first half has to be mended at every search, by more than the model accounts for.
Where only the far end needs that, as in walking, the model is used, but sparingly: a polished plan is a brittle one.
"""

import math

from pmda_ros.native.basics import clip
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Record
from pmda_ros.search.engine.path import Path, return_between
from pmda_ros.search.problem import Problem
from pmda_ros.search.settings import PlannerSettings

TREE_ROLLOUTS = 4.0  # of each search are the tree's: without wide moves a plan stays in its first valley
SHARE = 0.7  # of the rest
OTHER_WORKERS_SHARE = 0.15  # they would repeat the first one's suggestions, and need the model only for its feedback
LEAST_SPARE = 0.1  # of a search
DOUBTFUL_UPKEEP = 0.05  # at which confidence is a half
FRAGILE = 0.2  # at which the share is halved
FRUITLESS_CHARGE = 1.0  # on top of what a suggestion took
MEMORY = 10  # searches, or suggestions
FIRST_DAMPING, LEAST_DAMPING, MOST_DAMPING = 1.0, 1e-4, 10.0
DISTRUST = 3.0  # the least damping of a model that keeps none of its promises


class Guide(Record):
    enabled: bool
    share: float
    credit: float  # what is left of the share, in searches; a debt carries over
    resting: bool  # until the next search
    adopted: float  # the value of the path that the Problem's actions count from
    damping: float  # relative to the plan's cost
    expected: float  # the saving that the latest suggestion promises
    spent: float  # on it, in searches
    tries: int  # of that suggestion so far; 0 if there is none

    last_value: float  # of the plan that the last search ended with
    first_value: float  # of the plan that this search began with,
    first_half: float  # and of its first half
    churn: float  # the share by which searches better the one, on average,
    upkeep: float  # and the other
    searches: int
    accuracy: float  # the share of their promise that suggestions keep, on average
    suggestions: int

    # As of the search's start.
    fragility: float  # the churn that the model does not account for
    doubt: float  # the upkeep that the model does not account for, over DOUBTFUL_UPKEEP
    confidence: float  # from 0 to 1; 0 without a guide


def is_guided(problem: Problem, settings: PlannerSettings) -> bool:
    """For a tree. A guide moves the origin of the actions, which only a best path survives."""
    greedy = settings.variant == "warm" and not problem.stochastic
    return bool(problem.suggest) and greedy and settings.choice in (None, "best_path")


def new_guide(enabled: bool, worker: int) -> Guide:
    share = OTHER_WORKERS_SHARE if worker else SHARE
    return Guide(enabled=enabled, share=share, damping=FIRST_DAMPING, first_half=math.nan)


@compiled
def _first_half(path: Path) -> float:
    return return_between(path, 0, (path.length + 1) // 2, 1.0) if path.value > -math.inf else math.nan


@compiled
def note_first_plan(guide: Guide, path: Path) -> None:
    guide.first_value, guide.first_half = path.value, _first_half(path)


@compiled
def renew_guide(guide: Guide, last_best: Path, rollouts: float) -> None:
    """Prepare for a new search, which should have the steps of about so many rollouts."""
    reached = _first_half(last_best)
    upkeep = (reached - guide.first_half) / abs(reached)
    if not math.isnan(upkeep):
        if guide.searches:  # the first began without a plan
            churn = (last_best.value - guide.first_value) / abs(last_best.value)
            guide.churn += (min(1.0, churn) - guide.churn) / MEMORY
        guide.searches += 1
        guide.upkeep += (clip(upkeep, -1.0, 1.0) - guide.upkeep) / min(guide.searches, MEMORY)
    guide.doubt = max(guide.upkeep, 0.0) * (1.0 - guide.accuracy) / DOUBTFUL_UPKEEP
    guide.confidence = 1.0 / (1.0 + guide.doubt**4)
    guide.last_value = last_best.value if guide.searches else -math.inf
    guide.fragility = guide.churn * (1.0 - guide.accuracy)
    spare = max(1.0 - TREE_ROLLOUTS / rollouts, LEAST_SPARE)
    guide.credit = min(guide.credit, 0.0) + guide.share * guide.confidence * spare / (
        1.0 + (guide.fragility / FRAGILE) ** 2
    )
    guide.resting, guide.tries, guide.adopted, guide.first_half = False, 0, math.nan, math.nan


@compiled
def scale_damping(guide: Guide, factor: float) -> None:
    """A poor model stays damped even while it gains: its long steps make rough plans, and its feedback is too keen."""
    least = LEAST_DAMPING + DISTRUST * (1.0 - guide.accuracy) ** 4
    guide.damping = clip(factor * guide.damping, least, MOST_DAMPING)


@compiled
def charge_for_nothing(guide: Guide) -> None:
    """Leave more to the tree: the model knows no way out of this valley, or is too slow for the budget."""
    guide.credit -= FRUITLESS_CHARGE * guide.spent


@compiled
def judge_suggestion(guide: Guide, saving: float) -> None:
    """End the latest suggestion, whose last try saved this much, or 0."""
    if saving == 0.0:
        charge_for_nothing(guide)
    guide.suggestions += 1
    guide.accuracy += (min(saving / guide.expected, 1.0) - guide.accuracy) / min(guide.suggestions, MEMORY)
    scale_damping(guide, 4.0 if saving == 0.0 else 0.5 if guide.tries == 1 else 1.5)
    guide.resting, guide.tries = saving == 0.0, 0
