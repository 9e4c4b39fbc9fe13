"""From readings to a state that can be believed."""
