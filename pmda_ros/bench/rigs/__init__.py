"""Probes and fault injection on real nodes, for experiments and tests."""
