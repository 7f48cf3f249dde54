"""Checks of the series against LLVM main."""
