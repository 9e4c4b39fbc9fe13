"""The comparison with judo."""
