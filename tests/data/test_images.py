import time
from pathlib import PureWindowsPath

import numpy as np
import pytest
import torch
from PIL import Image

from tests.pictures import shade, shaded_folder
from vegan import ImageFolder, InputError, Torchvision
from vegan.data import Needs
from vegan.data.benchmark_sets import FILES
from vegan.io import images
from vegan.io.images import read_images


@pytest.mark.parametrize("name", FILES)
def test_standard_sets_keep_classes_colours_and_orientation(name, sets):
    source = Torchvision(name, sets, size=32).source
    for rows in (source.rows, source.test):
        assert rows.outputs.shape[1:] == (1 if "MNIST" in name else 3, 32, 32)
        assert rows.labels.unique().tolist() == list(range(10))
        assert rows.outputs[:, 0, -1, 0].equal(20 * rows.labels[:, 0].byte())
        assert rows.outputs[:, :, 0, -1].min() > 200


@pytest.mark.parametrize("name", FILES)
def test_a_missing_set_is_named_and_not_fetched(name, tmp_path):
    with pytest.raises(InputError, match=f"expected {tmp_path}/{FILES[name][0]}"):
        _ = Torchvision(name, tmp_path).source
    assert not any(tmp_path.iterdir())


def test_stl10s_extra_images_are_unlabelled(sets):
    assert Torchvision("STL10", sets, unlabelled=True).prepared.known.sum() == 100


def test_mixed_sizes_and_formats_give_one_picture(tmp_path):
    grey = np.full((40, 60), 100, np.uint8)
    turned = Image.Exif()
    turned[274] = 6
    Image.fromarray(grey).save(tmp_path / "wide.bmp")
    Image.fromarray(grey[:20, :20]).convert("P").save(tmp_path / "palette.gif")
    Image.fromarray(grey).convert("CMYK").save(tmp_path / "cmyk.jpg", exif=turned)
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.new("RGBA", (30, 30), (0, 0, 0, 155)).save(tmp_path / "alpha.PNG")
    pixels = read_images(sorted(tmp_path.iterdir()), 24, None)
    assert pixels.shape == (5, 1, 24, 24)
    assert (pixels.int() - 100).abs().max() <= 1


def test_files_outside_class_folders_are_unlabelled(tmp_path):
    shaded_folder(tmp_path, labelled=2, loose=3)
    (tmp_path / "notes.txt").write_text("not an image")
    data = ImageFolder(tmp_path)
    assert data.source.schema.labels[0].values == ["dark", "grey", "light"]
    assert data.prepared.known.tolist() == [False] * 9 + [True] * 6


def test_a_list_has_relative_or_absolute_files_and_blank_labels(tmp_path):
    for name in "abc":
        shade(99, np.random.default_rng(0)).save(tmp_path / f"{name}.png")
    (tmp_path / "list.csv").write_text(f"file,digit\na.png,3\n{tmp_path}/b.png,\nc.png,7\n")
    data = ImageFolder(tmp_path / "list.csv")
    data.read(class_labels=True)
    assert data.source.schema.labels[0].values == [3, 7]
    assert data.prepared.known.tolist() == [True, False, True]


def test_an_unreadable_image_is_named(tmp_path):
    cut = shaded_folder(tmp_path, labelled=40) / "grey" / "grey_7.png"
    cut.write_bytes(cut.read_bytes()[:100])
    with pytest.raises(InputError, match=r"grey_7\.png: unreadable"):
        _ = ImageFolder(tmp_path).source


@pytest.mark.parametrize("labelled", [20, 0.2])
def test_kept_labels_are_balanced_and_hidden_ones_never_reach_a_batch(labelled, sets):
    data = Torchvision("MNIST", sets, labelled=labelled)
    data.prepare(Needs(1, False, 32))
    labels = data.source.rows.labels
    assert labels[data.prepared.known, 0].long().bincount().tolist() == [2] * 10
    labels[~data.prepared.known] = 77
    for batch in data.train_dataloader():
        tensors = [batch.labels, batch.auxiliary, batch.generator_labels]
        assert torch.cat(tensors).max() < 10
        assert batch.pool.shape == batch.outputs.shape


def test_a_filled_query_keeps_its_own_encoding_and_may_have_backslashes(here):
    shaded_folder(here / "photos", labelled=2, loose=2)
    files = [path.relative_to(here) for path in sorted(here.glob("photos/**/*.png"))]
    rows = ["file,label", f"{files[0]},день", *(f"{file}," for file in files[1:])]
    (here / "list.csv").write_text("\n".join(rows), "cp1251")
    (here / "more.csv").write_text(f"file;label\n{PureWindowsPath(files[1])};ночь", "utf-8")
    data = ImageFolder("list.csv", more_labels=["more.csv"], encoding="cp1251")
    assert data.source.schema.labels[0].values == ["день", "ночь"]


def test_reading_waits_for_a_slow_disk(monkeypatch):
    fetched, ahead, red = [], [], Image.new("RGB", (16, 16), "red")

    def slow_space(shape):
        time.sleep(0.3)
        ahead.append(len(fetched))
        return np.empty(shape, np.uint8)

    monkeypatch.setattr(images, "_space", slow_space)
    monkeypatch.setattr(images, "PARTS_AHEAD", 2)
    pixels = read_images(range(500), 16, None, lambda file: fetched.append(file) or red)
    assert pixels[:, 0].min() == 255
    assert max(ahead) <= images.GLIMPSES + 2 * images.PART
