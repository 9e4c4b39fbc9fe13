"""Experiments on stops and long runs."""
