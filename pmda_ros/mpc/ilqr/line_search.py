"""Trials of what the Problem's linear model suggests, between those of the tree."""

import math

from pmda_ros.mpc.ilqr.schedule import charge_for_nothing, judge_suggestion, scale_damping
from pmda_ros.native.basics import monotonic
from pmda_ros.native.jit import by_address, compiled
from pmda_ros.search.engine.path import Path, is_better
from pmda_ros.search.engine.rollout import begin_trial, keep_if_best, recentre, roll_out
from pmda_ros.search.engine.state import Search
from pmda_ros.search.local.perturbation import begin_suggested_move
from pmda_ros.search.problem import OK, Problem, call_suggest, out_of_time
from pmda_ros.search.tree.descent import replant

SURVEY_SHARE = 0.2  # of a search: the most that one suggestion spends on renewing the model
WORTHWHILE = 1e-3  # of the cost
WORTHWHILE_FRAGILITY = 0.2  # no saving lasts that is small beside what each period undoes
WRECKED = 1.5  # times the last plan's cost
PATIENCE = 0.4  # of a search: so long a wrecked plan is not adopted, and moves still steer towards the last
TRIES, SHRINK = 3, 0.35  # a suggestion that fails is tried shorter


@by_address
def call_adopt(address: int, problem: Problem, path: Path) -> None:
    """Make a whole path the one that actions count from, and set its own to zero."""
    raise NotImplementedError


@compiled
def _share_since(search: Search, steps: int, began: float) -> float:
    """Return the share of the budget that has gone since a count of steps and a time."""
    of_time = (monotonic() - began) / (search.deadline - search.began)
    return min(max((search.problem.steps - steps) / search.step_limit, of_time), 1.0)


@compiled
def follow_best(search: Search) -> bool:
    """Have the Problem adopt the best path. Return false if there is no guide, or no path fit for that."""
    guide, best, problem = search.guide, search.best, search.problem
    if not guide.enabled or best.length < problem.depth or best.status != OK:
        return False
    wrecked = math.isnan(guide.adopted) and best.value < WRECKED * guide.last_value
    if wrecked and _share_since(search, 0, search.began) < PATIENCE:
        return False
    if guide.adopted != best.value:
        guide.adopted, guide.tries = best.value, 0
        call_adopt(problem.adopt, problem, best)
        recentre(search)
        replant(search)
    return True


@compiled
def wants_refining(search: Search) -> bool:
    guide, problem = search.guide, search.problem
    fits = problem.step_limit - problem.steps > search.first_steps
    return fits and (guide.tries > 0 or (guide.credit > 0.0 and not guide.resting))


@compiled
def _suggest(search: Search) -> bool:
    guide, problem, cost = search.guide, search.problem, abs(search.best.value)
    # Two tries must still fit.
    problem.survey_steps = min(
        problem.steps + int(SURVEY_SHARE * search.step_limit), problem.step_limit - 2 * search.first_steps
    )
    problem.survey_until = monotonic() + SURVEY_SHARE * (search.deadline - search.began)
    guide.resting = True  # in case MuJoCo raises an error
    guide.expected = call_suggest(problem.suggest, problem, cost, guide.damping)
    guide.resting = not guide.expected > max(WORTHWHILE, WORTHWHILE_FRAGILITY * guide.fragility) * cost
    if guide.resting and not out_of_time(problem):
        scale_damping(guide, 0.5)
    return not guide.resting


@compiled
def refine(search: Search) -> None:
    """Make one try of the latest suggestion, or of a new one if that promises enough."""
    guide, problem, trial, best = search.guide, search.problem, search.trial, search.best
    steps, began = problem.steps, monotonic()
    begin_trial(search)
    if guide.tries == 0:
        guide.spent = 0.0
    if guide.tries > 0 or _suggest(search):
        begin_suggested_move(search.moves, SHRINK**guide.tries)
        guide.tries += 1
        roll_out(search)
        search.moves.active = False
    spent = _share_since(search, steps, began)
    guide.spent += spent
    guide.credit -= spent
    if is_better(trial, best):
        judge_suggestion(guide, trial.value - best.value)
        keep_if_best(search)
    elif out_of_time(problem):
        charge_for_nothing(guide)
    elif guide.tries >= TRIES:
        judge_suggestion(guide, 0.0)
