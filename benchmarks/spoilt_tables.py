"""A known law of mixed rows, with sound and spoilt samplers of it, for checking the judge."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch

from vegan.columns.schema import Schema
from vegan.judging.report.page import Finding
from vegan.judging.tables import Fold, Trial, table_findings, weigh

LABELS, NUMBERS = ["age", "plan"], ["spend", "visits", "rating"]
TOWNS = np.array(["Nab", "Nor", "Sel", "Sud", "Wes", "Wyk"])
# From labels, the training rows and a source of randomness to a row for each label.
Sampler = Callable[[pd.DataFrame, pd.DataFrame, np.random.Generator], pd.DataFrame]


def real_rows(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    labels = {"age": rng.uniform(18, 80, rows).round(2), "plan": rng.choice(["free", "paid"], rows)}
    return law(pd.DataFrame(labels), rng)


def law(labels: pd.DataFrame, rng: np.random.Generator, spread: float = 1) -> pd.DataFrame:
    rows, paid = len(labels), labels.plan.to_numpy() == "paid"
    keen, own = spread * rng.normal(size=rows), spread * rng.normal(size=(3, rows))
    town, age = TOWNS[rng.integers(5, size=rows) + paid], labels.age.to_numpy()
    return labels.assign(
        spend=(60 + 15 * np.sin(age / 9) + 12 * paid + 8 * keen + 4 * own[0]).round(2),
        visits=(30 + age / 4 + 4 * keen + 2 * own[1]).round(),
        rating=(5 - keen + 0.6 * own[2]).round(1),
        town=town,
        region=[name[0] for name in town],
        pays_by=rng.choice(["card", "cash", "cheque"], rows, p=[0.6, 0.3, 0.1]),
    )


def apart(*names: str) -> Sampler:
    """Each of these columns is right by itself, but comes from another draw."""
    return lambda labels, _, rng: law(labels, rng).assign(**{n: law(labels, rng)[n] for n in names})


def replayed(
    labels: pd.DataFrame, train: pd.DataFrame, rng: np.random.Generator, blur: float = 0
) -> pd.DataFrame:
    """The outputs of the training row with the nearest labels."""
    asked = labels.reset_index().sort_values("age")
    rows = pd.merge_asof(asked, train.sort_values("age"), on="age", by="plan", direction="nearest")
    rows = rows.set_index("index").sort_index()
    return rows.assign(spend=(rows.spend + blur * rng.normal(size=len(rows))).round(2))


def ignoring(labels: pd.DataFrame, _: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return real_rows(len(labels), rng).assign(**labels)


def held_out(labels: pd.DataFrame, _: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Real rows that nothing trained on: from a large pool, the one nearest to each label."""
    nearby = labels.assign(age=labels.age + rng.normal(0, 0.5, len(labels)))
    return replayed(nearby, real_rows(50_000, rng), rng).assign(**labels)


def changed(change: Callable[[pd.DataFrame], pd.DataFrame]) -> Sampler:
    return lambda labels, _, rng: change(law(labels, rng))


SOUND: dict[str, Sampler] = {
    "the true law": lambda x, _, rng: law(x, rng),
    "held-out real rows": held_out,
}
# Each with words that the findings must use of it.
SPOILT: dict[str, tuple[Sampler, str]] = {
    "numbers shuffled": (apart(*NUMBERS), "move together unlike"),
    "one category shuffled": (apart("region"), "no training row has, such as town"),
    "training rows replayed": (replayed, "copy training rows"),
    "replayed, with noise": (
        lambda *given: replayed(*given, blur=1),
        "lie nearer to rows that trained",
    ),
    "spread halved": (lambda x, _, rng: law(x, rng, 0.5), "too narrow"),
    "spread shrunk by a quarter": (lambda x, _, rng: law(x, rng, 0.75), "too narrow"),
    "spread doubled": (lambda x, _, rng: law(x, rng, 2), "too wide"),
    "labels ignored": (ignoring, "worse than a linear model"),
    "a class dropped": (changed(lambda rows: rows.replace("cheque", "card")), "pays_by = cheque"),
    "one column shifted": (
        changed(lambda rows: rows.assign(visits=rows.visits + 4)),
        "away is visits",
    ),
    "one column rounded to tens": (
        changed(lambda rows: rows.round({"spend": -1})),
        "away is spend",
    ),
}


def judged(sampler: Sampler, seed: int, rows: int = 2500) -> list[Finding]:
    """A fifth of the rows are held out, as by default."""
    rng = np.random.default_rng(seed)
    table = real_rows(rows, rng)
    test, train = table[: rows // 5], table[rows // 5 :]
    schema = Schema.infer(table, LABELS, list(table.columns.drop(LABELS)))

    def draw(given, n, purpose, blanks):
        labels = {
            name: schema.columns[name].typed(given[name].numpy().repeat(n)) for name in LABELS
        }
        return schema.read_values(sampler(pd.DataFrame(labels), train, rng))

    folds = [
        Fold(schema.read_values(train), schema.read_values(test), torch.arange(len(test)), draw)
    ]
    return table_findings(weigh(Trial(schema, folds, folds, folds)))
