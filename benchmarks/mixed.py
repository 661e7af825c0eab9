"""Whole rows of mixed types: whether trees can tell them from real ones, or they are copies."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import QuantileTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import vegan
from benchmarks.inputs import make_mixed_table
from benchmarks.peer_models import flow_matching

Copier = Callable[[pd.DataFrame, int], pd.DataFrame]
MAX_ROWS, MAX_COMPARED = 25_000, 3000


def with_vegan(train: pd.DataFrame, seed: int) -> pd.DataFrame:
    model = vegan.fit(train, seed=seed, ids=[], trainer={"enable_progress_bar": False})
    return model.sample(rows=len(train))


def with_trees(train: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Nowok et al., 2016: each cell is a training row's, from the leaf of the cells before it."""
    rng, codes = np.random.default_rng(seed), ranks(train, train)
    donors = [rng.integers(len(train), size=len(train))]
    for place in range(1, train.shape[1]):
        number = pd.api.types.is_numeric_dtype(train.iloc[:, place])
        tree = (DecisionTreeRegressor if number else DecisionTreeClassifier)(min_samples_leaf=5)
        target = codes[:, place] if number else codes[:, place].astype(str)
        leaves = tree.fit(codes[:, :place], target).apply(codes[:, :place])
        wanted = tree.apply(np.stack([codes[rows, k] for k, rows in enumerate(donors)], 1))
        order = leaves.argsort()
        first, last = (leaves[order].searchsorted(wanted, side) for side in ("left", "right"))
        donors.append(order[rng.integers(first, last)])
    columns = zip(train, donors, strict=True)
    return pd.DataFrame({name: train[name].array.take(rows) for name, rows in columns})


def with_flow_matching(train: pd.DataFrame, seed: int) -> pd.DataFrame:
    """On normal scores and one-hots. A number goes to the training value at its quantile."""
    torch.manual_seed(seed)
    numbers = train.select_dtypes("number")
    kinds = pd.concat([train.drop(columns=numbers.columns), numbers.isna().add_suffix("?")], axis=1)
    codes = {name: pd.factorize(each, use_na_sentinel=False) for name, each in kinds.items()}
    scaler = QuantileTransformer(n_quantiles=min(1000, len(train)), output_distribution="normal")
    parts = [np.nan_to_num(scaler.fit_transform(numbers)).clip(-3, 3)]
    parts += [np.eye(len(values))[places] for places, values in codes.values()]
    rows, none = torch.tensor(np.hstack(parts)).float(), torch.zeros(len(train), 1)
    drawn = flow_matching(none, rows, none, 1)[:, 0].split([part.shape[1] for part in parts], 1)
    chosen = zip(codes.items(), drawn[1:], strict=True)
    copy = {name: values.take(part.argmax(1).numpy()) for (name, (_, values)), part in chosen}
    for name, levels in zip(numbers, torch.special.ndtr(drawn[0]).T.numpy(), strict=True):
        values = np.nanquantile(numbers[name], levels, method="nearest")
        copy[name] = np.where(copy[f"{name}?"], np.nan, values)
    return pd.DataFrame(copy)[train.columns]


def ranks(rows: pd.DataFrame, train: pd.DataFrame) -> np.ndarray:
    """Each value's share of the training values below it, and −1 for a blank."""
    columns = []
    for name, known in train.items():
        kind = float if pd.api.types.is_numeric_dtype(known) else str
        known, values = np.sort(known.dropna().to_numpy(kind)), rows[name].to_numpy(kind)
        places = (known.searchsorted(values) + known.searchsorted(values, "right")) / 2
        columns.append(np.where(rows[name].isna(), -1, places / len(known)))
    return np.stack(columns, 1)


def score(drawn: pd.DataFrame, train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    """`detect` is an AUC, where 0.5 is ideal. `copying` is 0 if ideal, and 1 for training rows."""
    ours, seen, unseen = (ranks(each, train) for each in (drawn, train, test))
    rows, real = np.vstack([ours[: len(test)], unseen]), np.arange(2 * len(test)) >= len(test)
    trees = HistGradientBoostingClassifier(early_stopping=False, random_state=0)
    near, far = (
        NearestNeighbors(n_neighbors=1).fit(each).kneighbors(ours[:MAX_COMPARED])[0]
        for each in (seen, unseen)
    )
    chance = len(train) / (len(train) + len(test))
    nearer = np.where(near == far, chance, near < far).mean()
    return {
        "detect": cross_val_score(trees, rows, real, cv=3, scoring="roc_auc").mean(),
        "copying": (nearer - chance) / (1 - chance),
    }


def compare_copies(paths: list[Path], seeds: list[int]) -> pd.DataFrame:
    """On these files, or else on a made-up table and one that scikit-learn ships."""
    tables = {path.stem: pd.read_csv(path) for path in paths} or {
        "customers": make_mixed_table(10_000),
        "diabetes": datasets.load_diabetes(as_frame=True, scaled=False).frame,
    }
    methods: dict[str, Copier] = {"vegan": with_vegan, "trees": with_trees}
    methods["flow matching"] = with_flow_matching
    runs = []
    for seed in seeds:
        for name, table in tables.items():
            rows = table.drop_duplicates().sample(frac=1, random_state=seed)[:MAX_ROWS]
            test, train = rows[: len(rows) // 5], rows[len(rows) // 5 :]
            for method, copier in methods.items():
                start = time.perf_counter()
                drawn = copier(train, seed)
                run = {"problem": name, "method": method, "seconds": time.perf_counter() - start}
                runs.append(run | score(drawn, train, test))
    return pd.DataFrame(runs)
