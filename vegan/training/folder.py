"""A run's folder."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from vegan.errors import InputError
from vegan.io.files import write_text
from vegan.io.model_file import FILE_NAME


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def unused(cls, path: Path | None) -> Self:
        """`path` if nothing is there, or by default the first free one of runs/1, runs/2, ..."""
        if path is None:
            numbered = (Path("runs", str(number)) for number in itertools.count(1))
            return cls(next(filter(_claim, numbered)))
        if path.exists() and (path.is_file() or any(path.iterdir())):
            raise InputError(
                f"{path}: is not empty, and a run never overwrites another; choose a new --run_dir"
            )
        return cls(path)

    def release(self) -> None:
        """Give the folder back if it has stayed empty."""
        with suppress(OSError):
            self.path.rmdir()

    def saved_config(self) -> Path:
        if not self.config.is_file():
            raise InputError(f"{self.config}: no such file; name a folder that `vegan fit` made")
        return self.config

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def model(self) -> Path:
        return self.path / FILE_NAME

    @property
    def metrics(self) -> Path:
        return self.path / "metrics.json"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoints" / "last.ckpt"

    @contextmanager
    def in_use(self, config: str, resumed: bool) -> Iterator[None]:
        """Hold the folder against any other run. The system frees it if this one is killed."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"{self.path}: another fit is still running here") from None
        try:
            with self._recording(config, resumed):
                yield
        finally:
            lock.release()
            Path(lock.lock_file).unlink(missing_ok=True)

    @contextmanager
    def _recording(self, config: str, resumed: bool) -> Iterator[None]:
        """Record the config. A run that fails before its first checkpoint leaves nothing behind."""
        if resumed and self.config.exists():
            for leftover in self.path.rglob(".*.partial"):  # of a process that was killed
                leftover.unlink()
            earlier = self.config.read_text("utf-8")
            write_text(self.config, config)
            try:
                yield
            except InputError:  # options that were refused must not bar the next resume
                write_text(self.config, earlier)
                raise
            for stale in (self.metrics, self.path / "report.html"):
                stale.unlink(missing_ok=True)
            return
        # Of two runs that claim one empty folder, the later fails here.
        self.config.touch(exist_ok=False)
        try:
            write_text(self.config, config)
            yield
        except BaseException:
            if not any(self.path.rglob("*.ckpt")):
                for made in ("logs", "previews", "wandb"):
                    shutil.rmtree(self.path / made, ignore_errors=True)
                self.config.unlink()
            raise


def _claim(path: Path) -> bool:
    """Making the folder reserves it, so runs that start together get one each."""
    path.parent.mkdir(exist_ok=True)
    try:
        path.mkdir()
    except FileExistsError:
        return False
    return True
