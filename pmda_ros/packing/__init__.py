"""Box packing: where to put each box, so that the carrier can still bring the rest."""
