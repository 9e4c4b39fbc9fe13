"""The planner's decisions: when to plan, and whether to play the plan or the stop."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

import mujoco
import numpy as np

from pmda_ros.commands.command import Command
from pmda_ros.estimation.activations import Activations
from pmda_ros.estimation.readings import Lateness
from pmda_ros.estimation.state import RobotState
from pmda_ros.mpc.controller import Controller
from pmda_ros.mpc.plan import Plan, SentCommands
from pmda_ros.native.record import Matrix
from pmda_ros.runtime.supervisor import AWAITING_START, CommandChannel, Mode, Status, Supervisor
from pmda_ros.safety.commander import Commander
from pmda_ros.safety.guarded_command import longest_silence
from pmda_ros.safety.monitors.tracking import UNANSWERED, TrackingMonitor
from pmda_ros.safety.validation.contact_check import UnsafeCommandError
from pmda_ros.safety.validation.validator import CommandValidator, NoRoomToBrakeError
from pmda_ros.sim.episode import LATE_SECONDS, PlanRow
from pmda_ros.tasks.task import Task

MOST_UNREPORTED_PLANS = 1000
CHECKING_SECONDS = 0.0025  # that are left for the checks between a search and the next
DRY_RUN_MOVE = 0.02  # rad or m by which the robot may move before a dry run starts its plan afresh
LONGEST_CATCH_UP = 0.1  # seconds at full speed by which the setpoints may trail a plan, whose way alone was checked


class Budget(NamedTuple):
    deadline: float  # seconds
    steps: int | None = None  # if given, it ends the search in place of the deadline

    def shortened(self, behind: float, period: float) -> Self:
        overrun = self.deadline + behind + CHECKING_SECONDS - period if self.deadline < period else 0.0
        return self._replace(deadline=self.deadline - max(0.0, min(overrun, behind, self.deadline / 2)))


class LoopSettings(NamedTuple):
    command_period: float
    following_timeout: float
    await_start: bool = False
    was_stopped: bool = False


class ControlLoop:
    """One thread calls `replan` and another `command`, each once a period.

    `announce` gets each change of status. Without a channel it is a dry run.
    """

    def __init__(
        self,
        task: Task,
        controller: Controller,
        state: RobotState,
        budget: Budget,
        settings: LoopSettings,
        channel: CommandChannel | None,
        announce: Callable[[Status], None],
    ) -> None:
        self.budget = budget
        self.ctrl: np.ndarray | None = None  # the last one sent
        self.finished_plans: deque[PlanRow] = deque(maxlen=MOST_UNREPORTED_PLANS)
        self.latencies: deque[float] = deque(maxlen=MOST_UNREPORTED_PLANS)  # from a plan's state to its first command
        self._task, self._controller, self._state, self._channel = task, controller, state, channel
        self._command_period = period = settings.command_period
        self._commander, self._activations = Commander(task.robot, state, period), Activations(task)
        self._history, self._check = self._commander.history, CommandValidator(task, period)
        self._tracking = TrackingMonitor(task, settings.following_timeout)
        self._supervisor = Supervisor(state, channel, settings.await_start, announce, settings.was_stopped)
        self._planning_data, self._checking_data = task.start(None), task.start(None)
        self._dry_run_pose = self._planning_data.qpos.copy()
        self._explored: list[Matrix] = []
        self._explored_wanted = self._closing = False
        self._newest: tuple[Plan, int] | None = None  # with the count of interruptions before it
        self._unplayed: float | None = None  # the time of its state, until it has given a command
        self._resets = state.clock.resets
        self._search_seconds = budget.deadline
        self._lock = threading.Lock()  # no motion command may follow a stop
        self._awake = state.clock.steady()

    @property
    def status(self) -> Status:
        return self._supervisor.status

    @property
    def halted(self) -> bool:
        return self._supervisor.halted

    def stop(self, reason: str) -> None:
        """Send the stop command from now on."""
        with self._lock:
            self._supervisor.interrupt(Status(Mode.STOPPED, reason))
            self._send_stop()

    def resume(self) -> str:
        """Return why it is refused, or nothing."""
        with self._lock:
            self._watch()
            return self._supervisor.resume()

    def start(self) -> str:
        """Return why it is refused, or nothing."""
        with self._lock:
            self._watch()
            return self._supervisor.start()

    def paths(self) -> tuple[Matrix, list[Matrix]]:
        """Return the playing plan's path, and the explored ones of the search that followed the last call."""
        plan, self._explored_wanted = self._plan(), True
        return (plan.path, self._explored) if plan else (np.empty((0, 3)), [])

    def close(self, wait: Callable[[float], None]) -> None:
        """End on a stop that may be held for ever. To brake, state must arrive during `wait`."""
        with self._lock:
            self._closing, self._newest = True, None
            if self._channel and self._supervisor.commanded:
                self._cover()
                if self._channel.is_open():
                    self._commander.finish(self._emit, wait)
                else:
                    self._send_stop()

    def replan(self, next_command: Callable[[float], float], behind: float = 0.0) -> None:
        """`next_command` gives the first time of a command after another time, both on the steady clock.

        A turn that begins `behind` its time searches for less, or the next would be late too.
        """
        with self._halting_on_faults():
            self._replan(next_command, self.budget.shortened(behind, self._task.spec.period))

    def command(self) -> None:
        with self._halting_on_faults():
            self._command()

    @contextmanager
    def _halting_on_faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as fault:  # whatever went wrong, the robot must stop
            with self._lock:
                self._halt(f"planner fault: {str(fault) or repr(fault)}")

    def _halt(self, reason: str) -> None:
        self._supervisor.interrupt(Status(Mode.STOPPED, reason))

    def _plan(self) -> Plan | None:
        newest = self._newest
        return newest[0] if newest and newest[1] == self._supervisor.interruptions else None

    def _replan(self, next_command: Callable[[float], float], budget: Budget) -> None:
        data, clock = self._planning_data, self._state.clock
        with self._lock:
            if self._closing:
                return
            self._watch()
            if self._state.missing():
                return
            interruptions, planning = self._supervisor.interruptions, self._supervisor.may_plan
            last_time = data.time
            self._state.write(data)
            if self._plan() is None:
                self._controller.reset()
                self._tracking.reset()
                planning &= not (self._commander.braking or self._state.unchecked())  # a first plan starts from rest
            else:
                data.time = max(data.time, last_time)  # the controller would take a jittery stamp for a reset
        sent = self._history.snapshot()
        self._activations.write(data, sent)  # they move on during a stop too
        if not planning:
            return
        began = clock.steady()
        expected = self._search_seconds if budget.steps else budget.deadline
        first_command = next_command(began + expected + LATE_SECONDS)
        delay = max(self._effect_time() - data.time, 0.0) + first_command - began if self._channel else 0.0
        if not self._channel:
            self._stand_still(data)
        deadline = None if budget.steps else budget.deadline
        plan = self._controller.plan(data, deadline, budget.steps, delay, sent, self._state.mocap_velocities())
        self._search_seconds = elapsed = clock.steady() - began
        missed = elapsed > self.budget.deadline + LATE_SECONDS
        self.finished_plans.append(PlanRow(elapsed, plan.simulations, plan.steps, missed))
        self._adopt(plan, interruptions, sent)
        if self._explored_wanted:
            self._explored_wanted, self._explored = False, self._controller.explored()

    def _stand_still(self, data: mujoco.MjData) -> None:
        """No plan of a dry run is played, so time stands still: each search refines the last."""
        data.time = 0.0
        if np.abs(data.qpos - self._dry_run_pose).max(initial=0.0) > DRY_RUN_MOVE:
            self._dry_run_pose[:] = data.qpos
            self._controller.reset()

    def _adopt(self, plan: Plan, interruptions: int, sent: SentCommands) -> None:
        data = self._planning_data
        with self._lock:
            if self._closing or interruptions != self._supervisor.interruptions:
                return
            if self._channel and not self._cleared(plan, plan.start, data, sent):
                return
            self._newest, self._unplayed = (plan, interruptions), data.time
            self._supervisor.run()
        if self._channel and (fault := self._disobedience(sent)):
            with self._lock:
                if interruptions == self._supervisor.interruptions:
                    self._halt(fault)

    def _disobedience(self, sent: SentCommands) -> str:
        state = self._state
        fault = self._tracking.fault(self._planning_data, sent, self._controller.compensation)
        state.unanswered = fault.startswith(UNANSWERED)
        if delay := state.possible_delay():
            state.lateness = self._tracking.delay_probe.result(delay)
            if state.lateness is Lateness.DELAY:
                return f"stale state: the readings are {delay:.2f} s late, as their stamps say"
        return fault

    def _cleared(self, plan: Plan, moment: float, data: mujoco.MjData, sent: SentCommands) -> bool:
        try:
            force, velocity = self._controller.compensation, self._state.mocap_velocities()
            self._check.look_ahead(plan, moment, data, sent, force, velocity)
        except NoRoomToBrakeError as refusal:
            self._supervisor.interrupt(Status(Mode.WAITING, f"braking to plan afresh: {refusal}"))
            return False
        except UnsafeCommandError as refusal:
            self._halt(f"a command was refused: {refusal}")
            return False
        return True

    def _command(self) -> None:
        with self._lock:
            if self._closing:
                return
            self._watch()
            plan = self._plan()
            command = self._motion(plan) if plan and self._channel else None
            self._watch_self()  # the process may have been frozen since
            self._awake = self._state.clock.steady()
            if command and self._plan():
                self._emit(self._commander.move(command))
            elif self._supervisor.commanded or self.status.mode is Mode.STOPPED or self.status == AWAITING_START:
                self._send_stop()

    def _motion(self, plan: Plan) -> Command | None:
        effect = self._effect_time()
        moment = effect + self._command_period / 2
        if effect > plan.end:
            self._halt("the plan ran out before the next was ready")
            return None
        if fault := self._commander.objection():
            self._halt(fault)
            return None
        ctrl = plan.mean_action(effect, self._command_period)
        if not np.isfinite(ctrl).all():
            self._halt("a command was refused: the plan is not finite")
            return None
        if self._commander.moving and self._commander.gate.seconds_behind(ctrl) > LONGEST_CATCH_UP:
            self._supervisor.interrupt(Status(Mode.WAITING, "the commands fell behind the plan"))
            return None
        if not self._check.covers(plan, effect):  # the next plan is late
            data = self._checking_data
            self._state.write(data)
            data.act[:] = self._planning_data.act
            if not self._cleared(plan, effect, data, self._history.snapshot()):
                return None
        if self._unplayed is not None and moment >= plan.start:
            self.latencies.append(self._state.clock.now() - self._unplayed)
            self._unplayed = None
        return Command(ctrl, lambda later: plan.action(moment + later))

    def _watch(self) -> None:
        self._watch_self()
        if self._resets != self._state.clock.resets:
            self._resets = self._state.clock.resets
            self._history.clear()
            self._supervisor.interrupt(Status(Mode.WAITING, "the clock was reset"))
        self._supervisor.watch()

    def _watch_self(self) -> None:
        """After a freeze, the queued state looks fresh and a simulated clock looks paused; neither can be trusted."""
        held_up = self._state.clock.steady() - self._awake - self._command_period
        if self._commander.moving and held_up > longest_silence(self._state.timeout, self._command_period):
            self._halt(f"the planner was held up for {held_up:.2f} s")

    def _cover(self) -> None:
        if self._channel and (relayed := self._channel.take_over()) is not None:
            self._commander.take_over(relayed)

    def _send_stop(self) -> None:
        self._cover()
        if self._channel and self._channel.is_open():
            self._emit(self._commander.stop())
        elif self._channel and self._commander.moving:  # a channel that has just closed is still owed the motion's end
            self._emit(self._commander.stop(lasting=True))

    def _emit(self, command: Command | None) -> None:
        assert self._channel is not None
        self._channel.send(command)
        self._supervisor.commanded = True
        if command:
            self.ctrl = command.ctrl

    def _effect_time(self) -> float:
        """Return when a command that is sent now will act. Plans and the history are indexed by this."""
        return self._state.clock.now() + self._task.spec.robot.lag
