"""Scripts that fetch, patch, build and measure LLVM for this series."""
