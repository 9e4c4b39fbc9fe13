"""The control experiments of the PM-DA-MCTS paper."""
