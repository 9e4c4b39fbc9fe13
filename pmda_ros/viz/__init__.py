"""The viewer, videos and plots."""
