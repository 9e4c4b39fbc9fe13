"""iLQR's iterations, between the simulations of the tree: the feedback law, the line search and the warm start."""

import math

from pmda_ros.mpc.ilqr.backward_pass import backward_pass
from pmda_ros.mpc.ilqr.jacobians import relinearise, shift_jacobians
from pmda_ros.mpc.ilqr.problem import IlqrProblem
from pmda_ros.mpc.ilqr.schedule import (
    begin_search,
    charge_for_nothing,
    end_iteration,
    note_first_plan,
    scale_regularisation,
)
from pmda_ros.mpc.rollout.layout import last_action, row_vector
from pmda_ros.mpc.rollout.state_vector import subtract_vectors
from pmda_ros.mpc.warm_start import WarmStart, begin_or_end, gather_trajectory
from pmda_ros.native.algebra import dot
from pmda_ros.native.basics import copy, fill, monotonic
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import Vector
from pmda_ros.search.engine.path import is_better
from pmda_ros.search.engine.rollout import begin_rollout, follow_best, keep_if_best, roll_out
from pmda_ros.search.engine.state import Search, call_hook
from pmda_ros.search.problem import OK, out_of_time
from pmda_ros.search.tree.descent import reset_tree

LINEARISING_SHARE = 0.2  # of a search: the most that one iteration spends on Jacobians
WORTHWHILE = 1e-3  # of the cost
WORTHWHILE_FRAGILITY = 0.2  # no reduction lasts that is small beside what each period undoes
WRECKED = 1.5  # times the last plan's cost
PATIENCE = 0.4  # of a search: so long a wrecked plan does not become the nominal, and rollouts steer towards the last
TRIES, SHRINK = 3, 0.35  # of the line search: alpha = SHRINK ** try
MOST_FRUITLESS = 30  # tries in a row, in which the regularisation can cross its whole range


class IlqrWarmStart(WarmStart):
    ilqr_problem: IlqrProblem  # the same as `problem`


@Callback
def feedback_law(problem: IlqrProblem, step: int, row: Vector, alpha: float) -> int:
    """alpha k + K (x' - x)."""
    ilqr, layout, deviation = problem.ilqr, problem.layout, problem.ilqr.deviation
    if step >= ilqr.gained_steps:
        return 0
    nominal = row_vector(layout, problem.nominal[step])
    subtract_vectors(problem.simulation, row_vector(layout, row), nominal, deviation, len(deviation) - 1)
    deviation[-1] = alpha
    for control in range(layout.controls):
        problem.actuation.correction[control] = dot(
            ilqr.gains[step * layout.controls + control], deviation, len(deviation)
        )
    return 1


@compiled
def _share_since(search: Search, steps: int, began: float) -> float:
    """Return the share of the budget that has gone since a count of steps and a time."""
    of_time = (monotonic() - began) / (search.budget.deadline - search.budget.began)
    return min(max((search.problem.steps - steps) / search.budget.step_limit, of_time), 1.0)


@compiled
def _set_nominal(problem: IlqrProblem, search: Search) -> bool:
    """Make the best path the nominal trajectory, and its actions zero. Return false if it is not fit for that."""
    schedule, best = problem.ilqr.schedule, search.best
    if best.length < problem.depth or best.status != OK:
        return False
    wrecked = math.isnan(schedule.nominal_value) and best.value < WRECKED * schedule.last_value
    if wrecked and _share_since(search, 0, search.budget.began) < PATIENCE:
        return False
    if schedule.nominal_value != best.value:
        schedule.nominal_value, schedule.tries, problem.actuation.steers = best.value, 0, True
        gather_trajectory(problem, best, problem.ilqr.rows)
        for depth in range(problem.depth):
            fill(best.actions[depth], 0.0)
            fill(last_action(problem.layout, best.states[depth + 1]), 0.0)
        follow_best(search)
        reset_tree(search)
    return True


@compiled
def _begin_iteration(problem: IlqrProblem, search: Search) -> bool:
    """Relinearise and pass backwards. Return whether the expected reduction is worth a line search."""
    schedule, simulation, budget, cost = (
        problem.ilqr.schedule,
        problem.simulation,
        search.budget,
        abs(search.best.value),
    )
    # Two tries must still fit.
    steps = min(problem.steps + int(LINEARISING_SHARE * budget.step_limit), problem.step_limit - 2 * budget.first_steps)
    until = monotonic() + LINEARISING_SHARE * (budget.deadline - budget.began)
    schedule.resting, schedule.expected = True, 0.0  # in case MuJoCo raises an error
    if cost > 0.0 and not simulation.stepping:
        simulation.stepping = True
        complete = relinearise(problem.ilqr.jacobians, problem, cost, steps, until)
        simulation.stepping = False
        schedule.expected = backward_pass(problem, cost, schedule.regularisation) if complete else 0.0
    schedule.resting = not schedule.expected > max(WORTHWHILE, WORTHWHILE_FRAGILITY * schedule.fragility) * cost
    if schedule.resting and not out_of_time(problem):
        scale_regularisation(schedule, 0.5)
    return not schedule.resting


@compiled
def _try_step(problem: IlqrProblem, search: Search) -> None:
    """Make one try of the line search under way, or of a new one."""
    schedule, perturbation, rollout, best = problem.ilqr.schedule, search.perturbation, search.rollout, search.best
    steps, began = problem.steps, monotonic()
    begin_rollout(search)
    if schedule.tries == 0:
        schedule.spent = 0.0
    if schedule.tries > 0 or _begin_iteration(problem, search):
        perturbation.active, perturbation.queued = True, False
        perturbation.alpha, perturbation.feedback = SHRINK**schedule.tries, 1.0
        perturbation.strictness = -math.log10(schedule.confidence)
        for depth in range(problem.depth):
            fill(perturbation.offset[depth], 0.0)
        schedule.tries += 1
        roll_out(search)
        perturbation.active = False
    spent = _share_since(search, steps, began)
    schedule.spent += spent
    schedule.credit -= spent
    if is_better(rollout, best):
        end_iteration(schedule, rollout.value - best.value)
        keep_if_best(search)
    elif out_of_time(problem):
        charge_for_nothing(schedule)
    elif schedule.tries >= TRIES:
        end_iteration(schedule, 0.0)


@Callback
def refine(problem: IlqrProblem, search: Search) -> None:
    """One simulation: iLQR's while it has credit, else the tree's."""
    schedule, before = problem.ilqr.schedule, search.best.value
    if schedule.alone:
        schedule.credit, schedule.confidence, schedule.fragility, schedule.last_value = 1.0, 1.0, 0.0, -math.inf
        schedule.resting = False
    fits = problem.step_limit - problem.steps > search.budget.first_steps
    if (
        _set_nominal(problem, search)
        and fits
        and (schedule.tries > 0 or (schedule.credit > 0.0 and not schedule.resting))
    ):
        _try_step(problem, search)
    elif not schedule.alone or search.budget.simulations == 0:
        call_hook(search.rules.iterate, search)
    schedule.fruitless = 0 if search.best.value > before else schedule.fruitless + 1
    if schedule.alone and schedule.fruitless >= MOST_FRUITLESS:
        search.budget.simulation_limit = 0  # converged
    if search.budget.simulations == 0:
        note_first_plan(schedule, search.rollout)


@Callback
def warm_start_with_ilqr(job: IlqrWarmStart, search: Search) -> None:
    """Also shift the Jacobians and the gains with the plan."""
    begin_or_end(job, search)
    if search.budget.finished:
        return
    ilqr, controls, first_steps = job.ilqr_problem.ilqr, job.problem.layout.controls, search.budget.first_steps
    whole = shift_jacobians(ilqr.jacobians, job.origin.shift)
    ilqr.gained_steps = max(ilqr.gained_steps - whole, 0)
    for row in range(ilqr.gained_steps * controls):
        copy(ilqr.gains[row], ilqr.gains[row + whole * controls])
    begin_search(ilqr.schedule, search.best, job.problem.steps / first_steps if first_steps else math.inf)
    search.perturbation.confidence, search.perturbation.doubt = ilqr.schedule.confidence, ilqr.schedule.doubt
