"""The planners' settings."""

from typing import Literal

from pydantic import Field

from pmda_ros.table import Table


class SearchSettings(Table):
    name: str = ""
    variant: Literal["warm", "paper"] | None = Field(
        None, description="`warm` searches near the last plan; `paper` is as published. Default: `warm` for control."
    )
    choice: Literal["best_path", "visits", "max_q"] | None = Field(
        None,
        description="How a tree's plan is chosen. Default: `visits` under noise, `max_q` for `pmda` as published, "
        "else `best_path`.",
    )
    tree_nodes: int | None = Field(
        None, ge=16, le=10**7, description="Nodes in each thread's tree. Default: 256 when warm, else up to 64 MB."
    )
    drop_margin: float = Field(
        0.1,
        ge=0,
        le=1,
        description="Warm: a rollout is pruned once it trails the best plan by this share of that plan's "
        "remaining cost, or by a power of it if guided. 1 never prunes a winner.",
    )
    guided: bool = Field(True, description="Warm: refine the best plan of a tree by iLQR.")
    successor_scale: float = Field(1.0, gt=0, description="Under noise an action has k N^alpha successors: k.")
    successor_exponent: float = Field(0.5, ge=0, le=1, description="Under noise: alpha.")

    epsilon: float = Field(0.5, ge=1e-3, le=1, description="pmda: the first net's spacing, eps_1.")
    beta: float = Field(1.0, gt=0, le=1, description="pmda, hoot, poly_hoot, doot: the Hölder exponent.")
    lipschitz: float = Field(1.0, ge=0, description="pmda: the Hölder constant L.")
    power: float | None = Field(
        None,
        ge=1,
        le=1000,
        description="pmda, poly_hoot: p of the power mean. Default: 2 for `pmda`, or 64 when warm without noise; "
        "1 for `poly_hoot`.",
    )
    exploration: float | None = Field(
        None,
        ge=0,
        description="pmda, uct, pw, hoot, poly_hoot: C of the bonus, relative to the range of returns seen. "
        "Default: 0.3 for `pmda` and `poly_hoot`, else 0.5; 0 for `pmda`, `uct` and `pw` when warm without noise.",
    )
    visits_exponent: float = Field(0.25, ge=0, le=1, description="pmda, poly_hoot: the bonus grows as N to this power.")
    count_exponent: float = Field(0.5, gt=0, le=1, description="pmda, poly_hoot: the bonus falls as n to this power.")
    cap: int = Field(64, ge=2, le=65536, description="pmda as published, uct: the most points in one net.")
    level_rule: Literal["squared", "doubling", "fixed"] = Field(
        "squared", description="pmda as published: refine when n > size², at each doubling of n, or never."
    )
    net_scale: float | None = Field(
        None, gt=0, le=100, description="pmda, warm: k of a net's 1 + k n^(d/(d+2β)) points. Default: 3; 1 under noise."
    )

    omega: float | None = Field(
        None,
        ge=0,
        le=1,
        description="voot: the share of exploring draws. Default: 0.1; when warm 0.5, or 0.8 if guided.",
    )
    repeats: float | None = Field(
        None,
        ge=0,
        le=1000,
        description="voot, doot: N_r, visits per new action. Default: 5, or 0.3 when warm without noise, "
        "where the other baseline trees but `pw` use it too.",
    )
    kappa: float = Field(0.99, gt=0, le=1, description="voot, doot: N_r decays by this factor per level.")
    root_quota: int = Field(
        10, ge=0, le=10**6, description="voot, doot as published: feasible actions before the root moves down; 0 never."
    )

    divisions: int = Field(8, ge=1, le=1000, description="uct: the grid's steps per axis; fewer if `cap` demands it.")
    action_scale: float | None = Field(
        None, gt=0, le=100, description="pw: k of a node's k N^alpha actions. Default: 1, or 3 when warm without noise."
    )
    action_exponent: float = Field(0.5, ge=0, le=1, description="pw: alpha of a node's k N^alpha actions.")
    cell_bonus: float = Field(
        1.0,
        ge=0,
        le=100,
        description="hoot, poly_hoot, doot: a cell's bound gains this times its width^β, relative to the range of "
        "returns seen.",
    )
    cell_point: Literal["centre", "random"] = Field(
        "random", description="hoot, poly_hoot, doot: the action that stands for a cell."
    )
    cell_levels: int = Field(10, ge=1, le=200, description="poly_hoot: the most times that the action box is halved.")

    sigma: float = Field(0.2, gt=0, le=2, description="Samplers: the noise, in half-widths of the action range.")
    noise_ramp: float = Field(1.0, ge=0.1, le=10, description="Samplers: the last knot's noise over the first's.")
    population: int = Field(32, ge=2, le=2048, description="cem, mppi: samples between updates of the mean.")
    elites: float = Field(0.15, gt=0, le=1, description="cem: the share of the samples that the next are fitted to.")
    temperature: float = Field(
        0.2, gt=0, le=100, description="mppi: λ, as a share of the median sample's cost above the best one's."
    )
