"""What a launcher has told this process, before any trainer exists."""

import os

RANKS = "RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID"


def is_first() -> bool:
    """Whether this is the process that writes a run's files."""
    return all(os.environ.get(name, "0") == "0" for name in RANKS)


def launched() -> dict[str, int]:
    """Trainer options for the processes that `torchrun` started, or else for one device."""
    return {
        "devices": int(os.environ.get("LOCAL_WORLD_SIZE", 1)),
        "num_nodes": int(os.environ.get("GROUP_WORLD_SIZE", 1)),
    }
