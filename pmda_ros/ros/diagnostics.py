"""The planner's report on /diagnostics, and how to read its plans back."""

import json
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from pmda_ros.control.episode import PlanRow
from pmda_ros.control.realtime import Mode, RealTimeLoop
from pmda_ros.control.state import RobotState
from pmda_ros.tasks.meter import Meter
from pmda_ros.tasks.task import Task

REPORT_PERIOD = 0.1  # seconds
LEVELS = {
    Mode.RUNNING: DiagnosticStatus.OK,
    Mode.WAITING: DiagnosticStatus.WARN,
    Mode.STOPPED: DiagnosticStatus.ERROR,
}


class Reporter:
    """Sums up the plans since the last report. It keeps only totals, so memory does not grow."""

    def __init__(self, task: Task, state: RobotState) -> None:
        self.meter = Meter(task)
        self._state = state
        self._data = task.start(None)
        self._plans = self._misses = 0

    def report(self, loop: RealTimeLoop, planner: str) -> DiagnosticStatus:
        mode, reason = loop.status
        values = {
            "mode": mode.value,
            "reason": reason,
            "planner": planner,
            "deadline_ms": round(1000 * loop.budget.deadline, 3),
            **self._timing([loop.finished_plans.popleft() for _ in range(len(loop.finished_plans))]),
            **self._progress(loop),
        }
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

    def _progress(self, loop: RealTimeLoop) -> dict[str, Any]:
        if self._state.missing():
            return {}
        self._state.write(self._data)
        if loop.ctrl is not None:
            self._data.ctrl[:] = loop.ctrl
        reading = self.meter.read(self._data)
        return {
            "state_age_ms": round(1000 * self._state.age(), 1),
            "goal_reached": bool(reading.reached),
            **{f"cost.{name}": f"{cost:.6g}" for name, cost in zip(self.meter.names, reading.costs, strict=True)},
        }


def read_plans(status: DiagnosticStatus) -> tuple[str, list[PlanRow]] | None:
    """Return the planner's name and its recent plans, if this is a planner's report."""
    values = {pair.key: pair.value for pair in status.values}
    try:
        return values["planner"], [PlanRow(*row) for row in json.loads(values["recent_plans"])]
    except (KeyError, TypeError, ValueError):
        return None
