"""Random MIR, judged lane by lane."""
