"""The search loop, its rollouts and its threads."""
