"""Rules that name why a stack cannot use a GPU, or soon will not, and how to fix it."""
