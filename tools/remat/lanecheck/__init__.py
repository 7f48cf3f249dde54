"""Random MIR for the lane verifier, and a score of the slices that llc makes of it."""
