"""Runs a command, and prints its seconds and peak megabytes.

A child's peak starts at its parent's size, so the parent must be as small as this.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(time.perf_counter() - start, peak)
    sys.exit(status)
