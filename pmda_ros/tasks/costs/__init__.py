"""Cost terms, from their names to their compiled sum."""
