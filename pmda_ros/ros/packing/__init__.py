"""The packing nodes."""
