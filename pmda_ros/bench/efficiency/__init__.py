"""Cost, time and memory against the budget."""
