"""PM-DA-MCTS and VOOT."""
