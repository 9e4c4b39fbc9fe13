"""The command gate, stops, and the logic of the guard."""
