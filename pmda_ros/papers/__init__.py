"""The control problems of the PM-DA-MCTS paper, and closed-loop episodes on them."""
