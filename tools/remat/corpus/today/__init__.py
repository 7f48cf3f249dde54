"""Today's kernels: vLLM's in Triton, ggml's and rocSOLVER's. Each file is for one CPU."""
