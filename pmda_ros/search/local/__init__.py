"""Perturbations of the nominal actions, for warm searches."""
