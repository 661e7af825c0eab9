"""Miniature image sets, as folders and in each standard set's own format."""

import io
import pickle
import struct

import lmdb
import numpy as np
import scipy.io
from PIL import Image

from vegan.data.benchmark_sets import LSUN_SCENES

SHADES = {"dark": 50, "grey": 128, "light": 205}


def shade(level, rng, side=16):
    return Image.fromarray(rng.normal(level, 12, (side, side)).clip(0, 255).astype(np.uint8))


def shaded_folder(root, labelled=20, loose=0, seed=0):
    """Class folders, and `loose` more files of each class outside them, named after it."""
    rng = np.random.default_rng(seed)
    for name, level in SHADES.items():
        (root / name).mkdir(parents=True)
        for number in range(labelled + loose):
            folder = root / name if number < labelled else root
            shade(level, rng).save(folder / f"{name}_{number}.png")
    return root


def standard_sets(root, count=100):
    """Class c is red, or grey, at level 20·c, with a white pixel in the top right corner."""
    classes = np.arange(count) % 10

    def images(side, channels):
        pixels = np.zeros((count, side, side, channels), np.uint8)
        pixels[..., 0] = 20 * classes[:, None, None]
        pixels[:, :4, -4:] = 255
        return pixels

    def write(name, content):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)

    for name in ("MNIST", "FashionMNIST"):
        for part in ("train", "t10k"):
            pixels = struct.pack(">4i", 2051, count, 28, 28) + images(28, 1).tobytes()
            write(f"{name}/raw/{part}-images-idx3-ubyte", pixels)
            labels = struct.pack(">2i", 2049, count) + bytes(classes.tolist())
            write(f"{name}/raw/{part}-labels-idx1-ubyte", labels)
    rows = images(32, 3).transpose(0, 3, 1, 2).reshape(count, -1)
    for name in [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]:
        write(f"cifar-10-batches-py/{name}", pickle.dumps({"data": rows, "labels": list(classes)}))
    write("cifar-10-batches-py/batches.meta", pickle.dumps({"label_names": list("abcdefghij")}))
    for part in ("train", "test"):
        digits = np.where(classes == 0, 10, classes)[:, None]
        scipy.io.savemat(
            root / f"{part}_32x32.mat", {"X": images(32, 3).transpose(1, 2, 3, 0), "y": digits}
        )
        write(f"stl10_binary/{part}_y.bin", bytes((classes + 1).tolist()))
    for part in ("train", "test", "unlabeled"):
        write(f"stl10_binary/{part}_X.bin", images(96, 3).transpose(0, 3, 2, 1).tobytes())
    for number, scene in enumerate(LSUN_SCENES):
        file = io.BytesIO()
        Image.fromarray(images(40, 3)[number]).save(file, "WEBP", lossless=True)
        for part in ("train", "val"):
            with (
                lmdb.open(str(root / f"{scene}_{part}_lmdb")) as store,
                store.begin(write=True) as tx,
            ):
                for key in range(count // 10):
                    tx.put(str(key).encode(), file.getvalue())
    return root
