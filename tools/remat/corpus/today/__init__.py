"""Today's kernels: vLLM's and flash-attn's in Triton, ggml's, rocSOLVER's and LAMMPS's. Each file is for one CPU."""
