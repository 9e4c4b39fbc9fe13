"""Commands, and the interfaces that carry them."""
