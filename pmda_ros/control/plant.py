"""The released name of `pmda_ros.sim.plant`."""

from pmda_ros.sim.plant import Plant, PlantSettings

__all__ = ["Plant", "PlantSettings"]
