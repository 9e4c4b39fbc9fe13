"""From the last plan into a worker's search, and from that search to the next plan."""

import math

from pmda_ros.mpc.ilqr.backward_pass import GuidedProblem, carry_gains
from pmda_ros.mpc.rollout.trajectory import begin_plan, gather_trace
from pmda_ros.native.jit import Callback
from pmda_ros.native.record import Matrix, Record
from pmda_ros.search.engine.state import Search

SCENARIO_STRIDE = 64  # a seed for each level


class Start(Record):
    source: int  # the mjData to start from
    earlier: Matrix  # the rows of the plan to carry on
    shift: float  # steps into them


class Handover(Record):
    start: Start
    problem: GuidedProblem
    rows: Matrix  # of the worker's best plan


@Callback
def hand_over(handover: Handover, search: Search) -> None:
    problem, start = handover.problem, handover.start
    if not search.finished:
        problem.scenario += SCENARIO_STRIDE
        begin_plan(problem, start.source, start.earlier, start.shift, search.warm)
        if problem.suggest:
            carry_gains(problem, start.shift)
    elif search.best.value > -math.inf:
        gather_trace(problem, search.best, handover.rows)
