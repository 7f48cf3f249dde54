"""Real GPU kernels, built from Debian packages. They are never committed."""
