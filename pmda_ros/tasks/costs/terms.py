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
from pmda_ros.tasks.costs.sources import constant_target, keyframe_target, resolve
from pmda_ros.tasks.schema import NORMS, Target, Term
from pmda_ros.tasks.signals.source import Binding, Component, Derivation, Source


@dataclasses.dataclass(frozen=True)
class ResolvedTerm:
    spec: Term
    source: Source
    target: Vector | Source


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
        fields = {component.field for source in self.sources() for component in source.components}
        self.reads_sensors = self._functions.read_sensors or "sensordata" in fields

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
        distances, terms = new_distances(model, data, limits.forbidden, limits.margin), list(self.terms.values())
        derivations: list[Derivation] = []
        constants: list[Vector] = []

        def addresses(part: Source | Vector, norm: str = "", target: Source | Vector | None = None) -> list[int]:
            if not isinstance(part, Source):
                constants.append(np.array(part, float))
                return [constants[-1].ctypes.data + 8 * offset for offset in range(len(part))]
            if not part.derive:
                return [component.address(data) for component in part.components]
            binding = Binding(model, data, distances, self._functions.address, part.signal, norm, target)
            derivations.append(derivation := part.derive(binding))
            derivation.values = np.zeros(part.full_size)
            return [derivation.values.ctypes.data + 8 * component.offset for component in part.components]

        values = [addresses(term.source, term.spec.norm, term.target) for term in terms]
        # An orientation is derived from its target, so it is compared with zero.
        targets = [
            addresses(np.zeros(len(term.source.components)) if term.source.frame else term.target) for term in terms
        ]
        costs = Costs(
            distances=distances,
            sweep=new_sweep(model, data, distances, limits.linkage),
            first=np.cumsum([0, *map(len, values)]),
            norm=[NORMS.index(term.spec.norm) for term in terms],
            weight=[term.spec.weight for term in terms],
            smoothing=[term.spec.smoothing for term in terms],
            value_at=np.concatenate(values),
            target_at=np.concatenate(targets),
            comparison=[component.comparison for term in terms for component in term.source.components],
            derivations=np.reshape([(each.compute, each.address) for each in derivations], (-1, 2)),
            limit_at=[Component(field, index).address(data) for field, index, *_ in limits.soft],
            limit=np.reshape([row[2:] for row in limits.soft], (-1, 3)),
            errors=np.zeros(self.error_count),
            by_term=np.zeros(len(terms)),
            square=np.zeros(len(terms)),
        )
        costs.keep_alive(constants, derivations, model, data, self._functions)
        return costs
