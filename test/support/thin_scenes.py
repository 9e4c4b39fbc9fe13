"""Arms that sweep a thin part towards a thin obstacle at full speed, drawn at random."""

import mujoco
import numpy as np
from task_files import write_task

from pmda_ros import load_task

PLANT_STEP = 0.0005
COMMANDS = ("velocity", "effort", "position")


def thin_task(folder, seed, **robot):
    """The straight way to the goal goes through the obstacle."""
    random = np.random.default_rng(seed)
    upper, fore = random.uniform(0.35, 0.6), random.uniform(0.25, 0.45)
    thin, wall, speed = random.uniform(0.001, 0.005), random.uniform(0.0005, 0.002), random.uniform(2.5, 5)
    part = random.choice(
        [
            f'type="capsule" size="{thin} 0.14"',
            f'type="cylinder" size="{thin} 0.15"',
            f'type="box" size="0.02 {thin} 0.15"',
            'type="mesh" mesh="blade"',
        ]
    )
    radius, turn = upper + fore, random.uniform(-0.4, 0.4)
    obstacle = random.choice(
        [
            f'type="box" size="{random.uniform(0.1, 0.35)} {wall} 0.1" pos="{radius - 0.1} 0 0.1" euler="0 0 {turn}"',
            f'type="capsule" size="{wall} 0.3" pos="{radius - 0.1} 0 0.17" euler="{turn} 1.57 0"',
            f'type="cylinder" size="0.15 {wall}" pos="{radius - 0.08} 0 0.08" euler="1.57 {turn} 0"',
        ]
    )
    # Every other arm has so little torque that it needs all of it to brake.
    weak = [f'actuatorfrcrange="-{most} {most}"' if seed % 2 else "" for most in random.uniform([8, 3], [30, 10])]
    xml = f"""
    <mujoco>
      <compiler angle="radian"/>
      <option timestep="{PLANT_STEP}" integrator="implicitfast"/>
      <asset><mesh name="blade" vertex="-0.02 0 0.15  0.02 0 0.15  0 {2 * thin} 0.15  0 0 -0.15"/></asset>
      <worldbody>
        <geom name="obstacle" {obstacle}/>
        <body pos="0 0 0.4">
          <joint name="shoulder" axis="0 0 1" range="-2.5 2.5" {weak[0]}/>
          <geom type="capsule" fromto="0 0 0 {upper} 0 0" size="0.04"/>
          <body pos="{upper} 0 0">
            <joint name="elbow" axis="0 0 1" range="-2.6 2.6" {weak[1]}/>
            <geom type="capsule" fromto="0 0 0 {fore} 0 0" size="0.03"/>
            <geom name="part" {part} pos="{fore} 0 -0.15"/>
            <site name="tool" pos="{fore} 0 -0.3"/>
          </body>
        </body>
      </worldbody>
    </mujoco>"""
    bearing, distance = random.uniform(0.15, 1.2), random.uniform(0.85, 0.98) * radius
    target = [distance * np.cos(bearing), distance * np.sin(bearing), 0.1]
    norm = {"norm": "smooth_l2", "smoothing": 0.02} if random.random() < 0.7 else {}
    costs = {
        "reach": {"position": "tool", "target": target, "weight": 10, **norm},
        "calm": {"qvel": "all", "weight": 0.01},
    }
    return load_task(
        write_task(
            folder,
            xml,
            costs=costs,
            success={"reach": 0.01},
            allow_contact=False,
            start={"qpos": {"shoulder": random.uniform(-1.5, -0.9), "elbow": random.uniform(0, 0.6)}},
            robot={"command": COMMANDS[seed % 3], "max_velocity": speed, **robot},
        )
    )


class GapWatch:
    """The least gap of a task's forbidden pairs in the states that it is shown, by MuJoCo alone."""

    def __init__(self, task):
        self.least, self._pairs = np.inf, task.limits.forbidden.tolist()

    def __call__(self, data, _=None):
        for pair in self._pairs:
            self.least = min(self.least, mujoco.mj_geomDistance(data.model, data, *pair, 0.1, None))
        return True
