"""Black-box optimisation of test functions."""
