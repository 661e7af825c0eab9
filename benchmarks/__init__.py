"""Each module runs with `python -m benchmarks.NAME`, and prints a table, then one line of JSON."""
