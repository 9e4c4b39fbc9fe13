"""A task's cost terms: checked against the model, changeable while running, and bound to an mjData."""

import copy
import dataclasses
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from pmda_ros.document import Document
from pmda_ros.errors import InputError, unknown_name
from pmda_ros.native.record import Vector
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.collision.distances import new_distances
from pmda_ros.physics.collision.sweep import new_sweep
from pmda_ros.robot.limits import Limits
from pmda_ros.table import dotted, validate
from pmda_ros.tasks.costs.functions import UserFunctions
from pmda_ros.tasks.costs.kernel import Costs
from pmda_ros.tasks.costs.sources import Component, Source, constant_target, keyframe_target, resolve
from pmda_ros.tasks.schema import NORMS, Target, Term


@dataclasses.dataclass(frozen=True)
class ResolvedTerm:
    spec: Term
    source: Source
    target: Vector | Source

    @property
    def norm(self) -> str:
        return self.spec.norm


class CostTerms:
    """Immutable: a change gives a new instance, which threads can hand over without a lock."""

    def __init__(
        self, specs: Mapping[str, Term], model: mujoco.MjModel, actuators: Actuators, document: Document
    ) -> None:
        self._model, self._actuators = model, actuators
        self.terms: dict[str, ResolvedTerm] = {}
        self._functions = UserFunctions(document.path.parent, model)
        for name, spec in specs.items():
            with document.blame("costs", name, spec.kind):
                source = resolve(spec, model, actuators)
                self._functions.add(spec)
            with document.blame("costs", name, "target"):
                self.terms[name] = ResolvedTerm(spec, source, self._target(source, spec.target))
                if isinstance(spec.target, Target):
                    self._functions.add(spec.target)
        # Fixed at the start: the planning model computes no sensors if no term reads one.
        self.reads_sensors = self._functions.read_sensors or any(source.signal.sensor for source in self.sources())

    def _target(self, source: Source, target: list[float] | Target) -> Vector | Source:
        if not isinstance(target, Target):
            return constant_target(source, target)
        if target.index and (target.keyframe is not None or target.orientation is not None):
            raise InputError("takes no index; give the term one")
        if target.keyframe is not None:
            return keyframe_target(source, self._model, target.keyframe)
        other = resolve(target, self._model, self._actuators)
        if (other.frame is None) != (source.frame is None):
            raise InputError("an orientation can only be compared with an orientation")
        if target.index is None and source.signal.index and other.full_size == source.full_size:
            other.components = [other.components[i] for i in source.signal.index]
        if len(other.components) == 1:
            other.components *= len(source.components)
        if len(other.components) != len(source.components):
            raise InputError(f"should have {len(source.components)} components, not {len(other.components)}")
        return other

    def changed(self, name: str, weight: float | None = None, target: Any = None) -> "CostTerms":
        if name not in self.terms:
            raise unknown_name("cost term", name, self.terms)
        old = self.terms[name]
        changes = {key: value for key, value in (("weight", weight), ("target", target)) if value is not None}
        spec = validate(
            Term, old.spec.model_dump(exclude_unset=True) | changes, lambda place: dotted(["costs", name, *place])
        )
        try:
            if isinstance(spec.target, Target):
                if spec.target.sensor and not self.reads_sensors:
                    raise InputError("the task's first sensor needs a restart")
                self._functions.check(spec.target)
            term = ResolvedTerm(spec, old.source, self._target(old.source, spec.target))
        except InputError as error:
            raise InputError(f"costs.{name}.target: {error}") from None
        result = copy.copy(self)
        result.terms = self.terms | {name: term}
        return result

    def sources(self) -> list[Source]:
        return [each for term in self.terms.values() for each in (term.source, term.target) if isinstance(each, Source)]

    @property
    def error_count(self) -> int:
        """One for each component of each term, and one for the penalty."""
        return sum(len(term.source.components) for term in self.terms.values()) + 1

    def bind(self, model: mujoco.MjModel, data: mujoco.MjData, limits: Limits) -> Costs:
        return _Binder(self, self._functions, model, data).bind(limits)


class _Binder:
    """Lays the terms out as the arrays of a Costs record."""

    def __init__(self, terms: CostTerms, functions: UserFunctions, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._terms, self._functions, self._model, self._data = list(terms.terms.values()), functions, model, data
        self._error_count = terms.error_count
        constants = [term.target for term in self._terms if not isinstance(term.target, Source)]
        self._constants = np.concatenate([[0.0], *constants])
        self._derived = np.zeros(sum(s.full_size for s in terms.sources() if s.components[0].field == "derived"))
        self._derived_used, self._constants_used = 0, 1
        self._rows: dict[str, list[Any]] = {
            key: [] for key in ("rotations", "clearances", "functions", "pairs", "params")
        }

    def _address(self, component: Component, derived_from: int = 0) -> int:
        if component.field == "derived":
            return int(self._derived.ctypes.data + 8 * (derived_from + component.offset))
        return int(getattr(self._data, component.field).ctypes.data + 8 * int(component.offset))

    def _place(self, source: Source, enough_at: int = 0, frame_target: tuple[int, bool] = (0, False)) -> list[int]:
        """Return the addresses of a signal's components, and schedule what it derives."""
        rows, slot, signal = self._rows, self._derived_used, source.signal
        if source.frame:
            rows["rotations"].append((slot, self._address(source.frame), *frame_target))
        elif signal.clearance:
            rows["clearances"].append(
                (slot, len(rows["pairs"]), len(rows["pairs"]) + len(source.geom_pairs), enough_at)
            )
            rows["pairs"] += source.geom_pairs
        elif signal.function:
            address = self._functions.address(signal.function)
            rows["functions"].append((slot, address, len(rows["params"]), len(rows["params"]) + len(signal.params)))
            rows["params"] += signal.params
        self._derived_used += source.full_size * (source.components[0].field == "derived")
        return [self._address(component, slot) for component in source.components]

    def _place_term(self, term: ResolvedTerm) -> tuple[list[int], list[int]]:
        source, target, zero_at = term.source, term.target, int(self._constants.ctypes.data)
        zeros = [zero_at] * len(source.components)
        if isinstance(target, Source):
            if target.frame:
                return self._place(source, frame_target=(self._address(target.frame), True)), zeros
            return self._place(source), self._place(target)
        first = zero_at + 8 * self._constants_used
        self._constants_used += len(target)
        if source.frame:
            return self._place(source, frame_target=(first, False)), zeros
        return self._place(source, first if term.norm == "at_least" else 0), [first + 8 * i for i in range(len(target))]

    def bind(self, limits: Limits) -> Costs:
        model, data, terms, rows = self._model, self._data, self._terms, self._rows
        values, targets = zip(*map(self._place_term, terms), strict=True)
        distances = new_distances(model, data, limits.forbidden, limits.margin)
        costs = Costs(
            distances=distances,
            sweep=new_sweep(model, data, distances, limits.linkage),
            **{field: getattr(data, field) for field in ("qpos", "qvel", "ctrl", "sensordata")},
            first=np.cumsum([0, *map(len, values)]),
            norm=[NORMS.index(term.norm) for term in terms],
            weight=[term.spec.weight for term in terms],
            smoothing=[term.spec.smoothing for term in terms],
            value_at=np.concatenate(values),
            target_at=np.concatenate(targets),
            comparison=[component.comparison for term in terms for component in term.source.components],
            derived=self._derived,
            **{key: np.reshape(rows[key], (-1, 4)) for key in ("rotations", "clearances", "functions")},
            quaternions=np.zeros((2, 4)),
            pairs=np.reshape(rows["pairs"], (-1, 2)),
            params=rows["params"],
            limit_at=[self._address(Component(field, index)) for field, index, *_ in limits.soft],
            limit=np.reshape([row[2:] for row in limits.soft], (-1, 3)),
            errors=np.zeros(self._error_count),
            by_term=np.zeros(len(terms)),
            square=np.zeros(len(terms)),
        )
        costs.keep_alive(self._constants, model, data, self._functions)
        return costs
