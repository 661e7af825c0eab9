"""Randomness derived from counters, so that no generator state needs saving."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

import torch


def derive(*keys: object) -> int:
    """A seed that depends on the keys alone, such as a run's seed, a purpose and a step."""
    return int.from_bytes(hashlib.blake2b(repr(keys).encode(), digest_size=7).digest())


def of_rank(seed: int, rank: int) -> int:
    """A seed for each process of a run. The first keeps the run's own."""
    return derive(seed, "rank", rank) if rank else seed


def stream(*keys: object) -> torch.Generator:
    return torch.Generator().manual_seed(derive(*keys))


@contextmanager
def seeded(*keys: object, device: torch.device | None = None) -> Iterator[None]:
    """Fix torch's global noise inside the block, and put the caller's back afterwards."""
    device = device or torch.device("cpu")
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        # On a CPU, skip `manual_seed`'s slow visit to other devices.
        seed = torch.default_generator.manual_seed if device.type == "cpu" else torch.manual_seed
        seed(derive(*keys))
        yield
