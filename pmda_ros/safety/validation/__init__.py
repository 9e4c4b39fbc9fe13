"""Whether a plan is safe to play, by forward simulation."""
