"""The planner's report on /diagnostics."""

import json
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from pmda_ros.estimation.state import RobotState
from pmda_ros.mpc.controller import Controller
from pmda_ros.ros.planner.setup import PlannerSetup
from pmda_ros.runtime.control_loop import ControlLoop
from pmda_ros.runtime.supervisor import Mode
from pmda_ros.runtime.threads import LoopThreads
from pmda_ros.sim.episode import PlanRow
from pmda_ros.tasks.costs.evaluator import CostEvaluator
from pmda_ros.tasks.task import Task

REPORT_PERIOD = 0.1  # seconds
LEVELS = {
    Mode.RUNNING: DiagnosticStatus.OK,
    Mode.WAITING: DiagnosticStatus.WARN,
    Mode.STOPPED: DiagnosticStatus.ERROR,
}


class Reporter:
    """Sums up the plans since the last report. It keeps only totals, so memory does not grow."""

    def __init__(self, task: Task, state: RobotState, controller: Controller) -> None:
        self._evaluator = CostEvaluator(task, controller.objective)
        self._state, self._controller = state, controller
        self._data = task.start(None)
        self._plans = self._misses = 0

    def report(self, threads: LoopThreads, setup: PlannerSetup) -> DiagnosticStatus:
        loop, objective = threads.loop, self._controller.objective
        mode, reason = loop.status
        values = {
            "mode": mode.value,
            "reason": reason,
            "planner": setup.planner,
            "deadline_ms": round(1000 * loop.budget.deadline, 3),
            "dry_run": setup.settings.dry_run,
            "commands": threads.commands.turns,
            "late_commands": threads.commands.late_turns,
            "cost_changes": json.dumps(objective.changes),
            **self._timing([loop.finished_plans.popleft() for _ in range(len(loop.finished_plans))]),
            "recent_latencies_ms": [round(1000 * loop.latencies.popleft(), 2) for _ in range(len(loop.latencies))],
            "cpu_seconds": round(time.process_time(), 4),
            "search_cpu_seconds": round(self._controller.cpu_seconds[0], 4),
            **self._progress(loop),
        }
        if goal := objective.goal:
            values["goal"] = objective.terms.terms[goal].spec.model_dump(exclude_none=True)["target"]
        return DiagnosticStatus(
            level=LEVELS[mode],
            message=f"{mode.value}: {reason}" if reason else mode.value,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )

    def _timing(self, rows: list[PlanRow]) -> dict[str, Any]:
        self._plans += len(rows)
        self._misses += sum(row.missed for row in rows)
        recent = [[round(row.elapsed, 6), int(row.simulations), int(row.steps), bool(row.missed)] for row in rows]
        values = {"plans": self._plans, "deadline_misses": self._misses, "recent_plans": json.dumps(recent)}
        if rows:
            values["plan_ms_max"] = round(1000 * max(row.elapsed for row in rows), 3)
            values["simulations_per_plan"] = sum(row.simulations for row in rows) // len(rows)
            values["steps_per_plan"] = sum(row.steps for row in rows) // len(rows)
        return values

    def _progress(self, loop: ControlLoop) -> dict[str, Any]:
        ages = {f"state_age_ms.{name}": round(1000 * age, 1) for name, age in self._state.ages().items()}
        if self._state.missing():
            return ages
        self._state.write(self._data)
        if loop.ctrl is not None:
            self._data.ctrl[:] = loop.ctrl
        reading = self._evaluator.read(self._data)
        return {
            "state_age_ms": round(1000 * self._state.age(), 1),
            **ages,
            "goal_reached": bool(reading.reached),
            **{f"cost.{name}": f"{cost:.6g}" for name, cost in zip(self._evaluator.names, reading.costs, strict=True)},
        }
