"""One planner on one task: a Problem for each thread, with iLQR only if the planner uses it."""

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.mpc.ilqr.forward_pass import IlqrWarmStart, feedback_law, refine, warm_start_with_ilqr
from pmda_ros.mpc.ilqr.problem import IlqrProblem, fits_ilqr, new_ilqr
from pmda_ros.mpc.rollout.layout import copy_rows
from pmda_ros.mpc.rollout.parameterisation import Parameterisation, horizon_steps, parameterise
from pmda_ros.mpc.rollout.problem import RobotProblem
from pmda_ros.mpc.rollout.setup import fill_problem, robot_layout
from pmda_ros.mpc.rollout.step_bias import step_bias
from pmda_ros.mpc.warm_start import Origin, WarmStart, warm_start
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.native.stream import new_stream
from pmda_ros.search.engine.parallel import Outcome, ParallelSearch
from pmda_ros.search.registry import ILQR, NO_ILQR, PlannerSettings
from pmda_ros.tasks.costs.terms import CostTerms
from pmda_ros.tasks.task import Task


def _uses_ilqr(task: Task, inputs: Parameterisation, settings: PlannerSettings) -> bool:
    return settings.wants_ilqr and fits_ilqr(
        robot_layout(task, inputs, True), horizon_steps(task), task.costs.error_count
    )


def usable_settings(task: Task, planner: str | None) -> PlannerSettings:
    """Return the task's settings for a planner, or raise InputError if that cannot plan for it."""
    settings = task.spec.planner.named(planner)
    if settings.name == ILQR and not _uses_ilqr(task, parameterise(task), settings):
        raise InputError(NO_ILQR)
    return settings


class RobotSearch(ParallelSearch):
    """The caller keeps `force`, which the model lacks, and `mocap_velocity` current, in place."""

    def __init__(
        self,
        task: Task,
        settings: PlannerSettings,
        seed: int,
        threads: int,
        inputs: Parameterisation,
        force: Vector,
        mocap_velocity: Matrix,
    ) -> None:
        self.settings, self.terms, self._task, self.steps = settings, task.costs, task, horizon_steps(task)
        self.layout = layout = robot_layout(task, inputs, _uses_ilqr(task, inputs, settings))
        shape = (self.steps + 1, layout.row_size)
        self._origin = Origin(extra_force=force, bias=step_bias(task), earlier=np.zeros(shape))
        self._datas = [mujoco.MjData(task.planning_model) for _ in range(threads)]
        self.problems = [IlqrProblem() if layout.linearised else RobotProblem() for _ in range(threads)]
        self._jobs: list[WarmStart] = []
        for worker, (problem, data) in enumerate(zip(self.problems, self._datas, strict=True)):
            fill_problem(problem, task, inputs, layout, data, mocap_velocity, worker)
            problem.noise.common_seed = new_stream(seed).counter // 2
            fields = {"origin": self._origin, "problem": problem, "rows": np.zeros(shape)}
            if isinstance(problem, IlqrProblem):
                problem.ilqr = new_ilqr(task.exact_planning_model, data, problem, worker)
                problem.nominal, problem.refine = problem.ilqr.rows[1:], refine.address
                problem.actuation.feedback_law = feedback_law.address
                problem.ilqr.schedule.alone = settings.name == ILQR
                self._jobs.append(IlqrWarmStart(ilqr_problem=problem, **fields))
            else:
                self._jobs.append(WarmStart(**fields))
        self._no_offsets = np.zeros((self.problems[0].depth, layout.controls))
        super().__init__(
            self.problems, settings, seed, warm_start_with_ilqr if layout.linearised else warm_start, self._jobs
        )

    def bind(self, terms: CostTerms) -> None:
        for problem, data in zip(self.problems, self._datas, strict=True):
            problem.costs = terms.bind(self._task.planning_model, data, self._task.limits)
        self.terms = terms

    def forget_gains(self) -> None:
        for problem in self.problems:
            if isinstance(problem, IlqrProblem):
                problem.ilqr.gained_steps = 0

    def improve(
        self, source: int, earlier: Matrix, shift: float, deadline: float, steps: int
    ) -> tuple[Matrix, Outcome]:
        """Search from the mjData at `source`, `shift` steps into a trajectory. Return the new one too."""
        copy_rows(self.layout, self._origin.earlier, earlier)
        self._origin.source, self._origin.shift = source, shift
        outcome = self.search(self._no_offsets, deadline, steps)
        return self._jobs[self.chosen_worker].rows.copy(), outcome

    def explored(self, most: int) -> list[Matrix]:
        sketches = self.problems[0].sketches
        # The ring's next row may be half written.
        count = min(sketches.count, len(sketches.ring) - 1, most * self.problems[0].depth)
        rows = np.arange(sketches.count - count, sketches.count) % len(sketches.ring)
        return list(sketches.ring[rows].reshape(count, -1, 3)) if count else []
