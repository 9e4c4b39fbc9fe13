"""Experiments on timing."""
