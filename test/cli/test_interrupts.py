"""Ctrl-C, and closing from another thread. Each search has an hour or more, so one that goes on never passes."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from pmda_ros import Controller, Packer, PlanningError, load_packing, load_task
from pmda_ros.packing.dispatch import Dispatcher, DispatchLimits, Mode

pytestmark = pytest.mark.slow

HOUR, PATIENCE = 3600, 240
ENDLESS = 10**15

# Runs `pmda`, and presses Ctrl-C at the first Python call of a function. Its caller drops exceptions, as the
# initialisation of a C extension or a callback of LLVM may.
PRESS_AT = """
import contextlib, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
module, function = sys.argv.pop(1).split(":")
def press(frame, *_):
    if frame.f_code.co_name == function and frame.f_globals.get("__name__") == module:
        with contextlib.suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        sys.settrace(None)
sys.settrace(press)
from pmda_ros.cli.main import main
sys.exit(main())
"""
# The mutex is taken twice, so that the main thread stays in C as it does in the compiler.
NODE_STUCK = """
import ctypes
from pmda_ros.ros.common.signals import ExitRequest
mutex, lock = ctypes.create_string_buffer(128), ctypes.CDLL(None).pthread_mutex_lock
with ExitRequest().interrupting():
    print(lock(mutex), flush=True)
    lock(mutex)
"""


def wait_until(condition):
    give_up = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.002)


def under_way(owner):
    """Return a test of whether a Controller's or a Packer's first search has begun."""
    return lambda: owner._planner.searches[0].budget.simulations > 1


def interrupt(work, when):
    def press():
        wait_until(when)
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=press, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("budget", [{"deadline": HOUR}, {"steps": ENDLESS}], ids=["deadline", "steps"])
@pytest.mark.parametrize("planner", ["pmda", "cem"])
def test_ctrl_c_ends_a_search_and_the_controller_plans_on(planner, budget, threads):
    task = load_task("cartpole")
    data = task.start(0)
    with Controller(task, planner, threads=threads) as controller:
        interrupt(lambda: controller.plan(data, **budget), under_way(controller))
        plan = controller.plan(data, steps=2000)
    assert 1500 < plan.steps <= 2000
    assert np.isfinite(plan.action(0.1)).all()


def test_ctrl_c_ends_a_packing_plan_and_the_packer_plans_on():
    with Packer(load_packing("packing"), threads=2) as packer:
        interrupt(lambda: packer.plan(simulations=ENDLESS), under_way(packer))
        assert packer.plan(simulations=20).simulations == 20


def test_a_second_thread_is_refused_and_closing_ends_the_first():
    task = load_task("cartpole")
    with ThreadPoolExecutor(1) as pool, Controller(task, threads=1) as controller:
        first = pool.submit(controller.plan, task.start(0), HOUR)
        wait_until(under_way(controller))
        with pytest.raises(RuntimeError, match=r"another thread is in Controller\.plan"):
            controller.plan(task.start(0), steps=200)
    with pytest.raises(PlanningError, match="closed"):
        first.result()


def test_the_packing_nodes_search_ends_with_the_node():
    task, sent = load_packing("packing"), []
    with Packer(task, threads=1) as packer:
        dispatcher = Dispatcher(packer, DispatchLimits(None, ENDLESS, HOUR, HOUR, 0.01), sent.append)

        def is_planning():
            dispatcher.see_carrier(task.start, 0.0, 0.0)
            dispatcher.see_boxes(task.first_poses)
            dispatcher.update(heard=True)
            return dispatcher.mode is Mode.PLANNING

        wait_until(is_planning)
        wait_until(under_way(packer))
        with pytest.raises(RuntimeError, match=r"another thread is in Packer\.plan"):
            packer.plan(simulations=1)
        dispatcher.close()
        assert not [thread for thread in threading.enumerate() if thread.name.startswith("packing")]


@pytest.mark.parametrize(
    ("moment", "command"),
    [
        ("numpy:<module>", "run cartpole"),
        ("pydantic:<module>", "--help"),
        ("pmda_ros.native.cache:load_overload", f"run cartpole --deadline {HOUR}"),
    ],
)
def test_ctrl_c_ends_a_command_in_silence(moment, command):
    arguments = [sys.executable, "-c", PRESS_AT, moment, *command.split()]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (-signal.SIGINT, "", "")


def test_a_signal_ends_a_node_that_is_stuck_in_a_library():
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", NODE_STUCK], stdout=pipe, stderr=pipe, text=True) as node:
        try:
            node.stdout.readline()
            wait_until(lambda: psutil.Process(node.pid).status() == psutil.STATUS_SLEEPING)
            node.terminate()
            assert (node.communicate(timeout=PATIENCE)[1], node.returncode) == ("", 0)
        finally:
            node.kill()
