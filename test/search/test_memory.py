"""A search's memory is fixed when it starts."""

import gc
import mmap
import tracemalloc
from pathlib import Path

import pytest
from small_problems import course, planner_for

from pmda_ros import Controller, load_task
from pmda_ros.search.registry import PLANNER_NAMES


def resident_bytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


@pytest.mark.parametrize("name", PLANNER_NAMES)
def test_memory_does_not_grow_with_the_simulations(name):
    planner = planner_for(course, name)
    planner.search(simulations=2000)
    before = resident_bytes()
    assert planner.search(simulations=200_000).simulations == 200_000
    assert resident_bytes() - before < 2**20


def test_memory_does_not_grow_with_the_plans():
    task = load_task("cartpole")
    data, held = task.start(0), []
    with Controller(task, threads=1) as controller:
        tracemalloc.start()
        for _ in range(2):
            for _ in range(300):
                data.time += task.spec.period
                controller.plan(data, steps=100, delay=0.03)
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
    assert held[1] - held[0] < 50_000  # keeping each plan would take 600 KB
