"""`pmda bench`: the experiments by name."""

import argparse
import importlib

from rich.console import Console
from rich.table import Table

from pmda_ros.cli.session_options import open_session
from pmda_ros.errors import InputError, unknown_name

# By name: the module in pmda_ros.bench, whose `run(session)` yields its tables as they are ready, and a description.
EXPERIMENTS = {
    "realtime": (
        "realtime.experiment",
        "steps per second, threads, lateness of plans, the node's latency and use of CPU, start-up and memory",
    ),
    "standing": ("realtime.standing", "over ROS: does the humanoid stay on its feet in real time, on two threads?"),
    "scaling": (
        "efficiency.scaling",
        "ten times the budget, horizon or action size: time against the physics, memory against the tree",
    ),
    "judo": (
        "judo.experiment",
        "cost against CPU time per plan, beside judo on two of its tasks; installs judo in the cache folder",
    ),
    "efficiency": (
        "efficiency.experiment",
        "cost against physics steps: the default planner, and tuned samplers; about 2 CPU hours",
    ),
    "efficiency_brief": (
        "efficiency.brief",
        "the same with less tuning, fewer seeds and up to 128 rollouts; about 30 CPU minutes",
    ),
    "suite": ("suite.tuning_half", "the trees, iLQR and the best sampler on eight tasks; needs dm-control"),
    "held_out": ("suite.held_out", "the same on eight tasks that no default is tuned on"),
    "packing": ("packing.rewards", "reward and boxes against simulations, for voot, doot, pw and pmda"),
    "packing_rivals": (
        "packing.rivals",
        "boxes packed by the trees, by random search and by a greedy rule; halls of up to 200 boxes",
    ),
    "control": (
        "papers.control",
        "PM-DA-MCTS's Tables 2 and 3: four small problems, Hopper, Walker2d and Ant, against the baselines",
    ),
    "humanoid": ("papers.humanoid", "its Table 4: Humanoid, against the cross-entropy method"),
    "ablation": ("papers.ablation", "its Table 5: Hopper, with one part of the planner changed at a time"),
    "functions": (
        "functions.experiment",
        "VOO against DOO, SOO, CMA-ES, GP-UCB and random search on Rastrigin, Griewank and Shekel",
    ),
    "rate": (
        "papers.rate",
        "regret against simulations on a noisy one-step problem, beside the slopes of the theorems",
    ),
    "stops": ("safety.stops", "over ROS: how soon each fault stops an arm, and how far it still travels"),
    "soak": (
        "safety.soak",
        "over ROS, for 21 minutes: the memory of planner and guard, and the share of late commands",
    ),
    "user_costs": (
        "efficiency.user_costs",
        "a cost function against the same cost as terms: time per step, and control",
    ),
}


def main(arguments: argparse.Namespace) -> int:
    console = Console()
    if arguments.list:
        listing = Table.grid(padding=(0, 2))
        for name, (_, description) in EXPERIMENTS.items():
            listing.add_row(name, description)
        console.print(listing)
        return 0
    if arguments.name is None:
        raise InputError("name an experiment; `pmda bench --list` shows them")
    if arguments.name not in EXPERIMENTS:
        raise unknown_name("experiment", arguments.name, EXPERIMENTS)
    experiment = importlib.import_module(f"pmda_ros.bench.{EXPERIMENTS[arguments.name][0]}")
    with open_session(arguments, arguments.name + "-quick" * arguments.quick, arguments.quick) as session:
        for table in experiment.run(session):
            session.add_table(table)
            console.print(table)
    Console(stderr=True).out(f"The results are in {session.folder}", highlight=False)
    return 0
