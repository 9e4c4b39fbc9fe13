"""The planners by name, and the memory that their searches need."""

from collections.abc import Callable

import numpy as np
from pydantic import Field, field_validator

from pmda_ros.errors import InputError, unknown_name
from pmda_ros.native.stream import new_stream
from pmda_ros.search.baselines.cells import CellSearch, new_cells
from pmda_ros.search.baselines.optimistic import new_doot, new_hoot, new_poly_hoot
from pmda_ros.search.baselines.sampling import new_averager, new_predictive_sampling
from pmda_ros.search.baselines.ucb import new_pw, new_uct
from pmda_ros.search.engine.path import new_path
from pmda_ros.search.engine.state import BEST_PATH, HIGHEST_VALUE, MOST_VISITED, Search, SearchBudget
from pmda_ros.search.local.perturbation import new_perturbation
from pmda_ros.search.planners.pmda import new_pmda
from pmda_ros.search.planners.voot import new_voot
from pmda_ros.search.problem import Problem
from pmda_ros.search.settings import SearchSettings
from pmda_ros.search.tree.nodes import bytes_per_node, check_tree_memory, new_tree
from pmda_ros.table import validate

type Builder = Callable[[Problem, SearchSettings, int], Search]  # the last argument is a seed
TREES: dict[str, Builder] = {
    "pmda": new_pmda,
    "voot": new_voot,
    "uct": new_uct,
    "pw": new_pw,
    "hoot": new_hoot,
    "poly_hoot": new_poly_hoot,
    "doot": new_doot,
}
SAMPLERS: dict[str, Builder] = {
    "cem": new_averager,
    "mppi": new_averager,
    "predictive_sampling": new_predictive_sampling,
}
PLANNER_NAMES = (*TREES, *SAMPLERS)  # for any Problem
ILQR = "ilqr"  # a tree that only replays the last plan, and then leaves the whole budget to iLQR
CONTROL_PLANNERS = (*PLANNER_NAMES, ILQR)
NO_ILQR = "planner: ilqr needs a control task with a small enough model, the warm variant and the choice best_path"
CHOICES = {"best_path": BEST_PATH, "visits": MOST_VISITED, "max_q": HIGHEST_VALUE}

WARM_TREE_NODES = 256
USUAL_TREE_BYTES = 64 * 2**20


class PlannerSettings(SearchSettings):
    name: str = Field("pmda", description=f"The planner: {', '.join(CONTROL_PLANNERS)}.")

    @property
    def wants_ilqr(self) -> bool:
        """iLQR moves the origin of the actions, which only a best path survives."""
        wanted = self.name == ILQR or (self.guided and self.name in TREES)
        return wanted and self.variant != "paper" and self.choice in (None, "best_path")

    def named(self, name: str | None, usual_variant: str = "warm") -> "PlannerSettings":
        """Return the settings for another planner, or for the same one, with the variant settled."""
        changes = {"name": self.name if name is None else name, "variant": self.variant or usual_variant}
        return validate(PlannerSettings, self.model_dump(exclude_unset=True) | changes, lambda _: "planner")

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in CONTROL_PLANNERS:
            raise unknown_name("planner", name, CONTROL_PLANNERS)
        return name


def new_search(problem: Problem, settings: PlannerSettings, seed: int, worker: int = 0) -> Search:
    """Return one worker's search, compiling the planner if need be. `settings.variant` must be set."""
    depth, state_size, action_size = problem.depth, len(problem.start), len(problem.low)
    if settings.name == ILQR and not problem.refine:
        raise InputError(NO_ILQR)
    search = {**TREES, **SAMPLERS, ILQR: new_pw}[settings.name](
        problem, settings, int(new_stream(seed, worker).counter)
    )
    has_tree = settings.name not in SAMPLERS
    search.warm = settings.variant == "warm" or not has_tree
    search.greedy = search.warm and has_tree and not problem.stochastic
    if has_tree:
        usual = "visits" if problem.stochastic else "max_q" if search.rules.running_mean else "best_path"
        search.rules.choice = CHOICES[settings.choice or usual]
    search.problem, search.budget, search.point = problem, SearchBudget(), np.zeros(action_size)
    search.stream, problem.stream = new_stream(seed, worker, 1), new_stream(seed, worker, 2)
    search.tree = new_tree(_tree_nodes(search, settings), state_size, action_size)
    if isinstance(search, CellSearch):
        search.cells = new_cells(len(search.tree.value))
    search.rollout, search.best = (new_path(depth, state_size, action_size) for _ in range(2))
    search.perturbation = new_perturbation(depth, action_size, not problem.stochastic, bool(problem.refine))
    search.nominal = np.tile((problem.low + problem.high) / 2, (depth, 1))
    search.lowest, search.highest = np.zeros(depth + 1), np.zeros(depth + 1)
    for name in ("successor_scale", "successor_exponent", "drop_margin"):
        setattr(search.rules, name, getattr(settings, name))
    return search


def _tree_nodes(search: Search, settings: PlannerSettings) -> int:
    problem = search.problem
    node_bytes = bytes_per_node(len(problem.start), len(problem.low))
    small = search.greedy or not search.rules.select
    nodes = settings.tree_nodes or (WARM_TREE_NODES if small else USUAL_TREE_BYTES // node_bytes)
    # Two whole paths must fit: the best one and a rollout.
    nodes = max(nodes, 2 * problem.depth + 8)
    check_tree_memory(nodes, len(problem.start), len(problem.low))
    return nodes
