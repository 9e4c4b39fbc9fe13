"""iLQR, which refines the best path of a warm tree search."""
