"""Each module lists its records as `OPS`."""
