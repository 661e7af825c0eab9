"""This process's place in a run, and its allocator's settings."""

import ctypes
import os
import platform

RANKS = "RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID"
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def is_first() -> bool:
    """Whether this is the process that writes a run's files."""
    return all(os.environ.get(name, "0") == "0" for name in RANKS)


def launched() -> dict[str, int]:
    """Trainer options for the processes that `torchrun` started, or else for one device."""
    return {
        "devices": int(os.environ.get("LOCAL_WORLD_SIZE", 1)),
        "num_nodes": int(os.environ.get("GROUP_WORLD_SIZE", 1)),
    }


def reuse_freed_memory() -> None:
    """Keep up to 256 MiB that a step has freed, for the next.

    glibc would hand it back and fault it in again, page by page, which takes a sixth of a step.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 2**25)
        mallopt(M_TRIM_THRESHOLD, 2**28)
