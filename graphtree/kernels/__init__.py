"""The loops over rows. This is the only package that uses Numba."""
