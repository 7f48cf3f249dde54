"""Kernels of current programs: vLLM, flash-attn, ggml, rocSOLVER and LAMMPS. Each file is for one CPU."""
