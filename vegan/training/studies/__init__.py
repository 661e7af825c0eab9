"""Grids of runs: their cells, running them, and their results."""
