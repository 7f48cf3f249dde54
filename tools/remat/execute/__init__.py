"""Runs kernels on the emulator."""
