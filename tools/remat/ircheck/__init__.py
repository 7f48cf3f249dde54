"""Random IR under register pressure, through the whole of llc."""
