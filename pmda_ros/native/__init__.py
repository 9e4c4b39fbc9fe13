"""What compiled code stands on: the compiler options and cache, records, the clock and random numbers."""
