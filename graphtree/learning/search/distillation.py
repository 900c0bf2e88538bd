"""Distillation: the table that the tree grows on, in which the teacher's outputs stand in for most of the targets.

Deep in a tree few real rows are left to choose a split by. With soft labels and synthetic rows, each choice draws
on all that the teacher knows.
"""

from dataclasses import replace

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.families import family_of
from graphtree.learning.search.teacher import Teacher
from graphtree.table import Table


def distilled_table(table: Table, teacher: Teacher, columns: Ints, observed: float) -> Table:
    """The real and synthetic rows with their soft labels, which together weigh as much as `table`.

    The own targets of the teacher's rows keep the share `observed` of their weight.
    """
    taught, sample, rng = teacher.rows, teacher.sample, teacher.rng
    copies = int(np.clip(CONFIG.synthetic_rows // len(sample), 1, CONFIG.most_copies))
    sources = np.tile(np.arange(len(sample)), copies)
    partners = _partners(sample, sources, int(teacher.family.partner_share * len(sample)), rng)
    synthetic = mixed_rows(sample, columns, sources, partners, rng)

    effective = min(len(sample), sample.totals.weight)
    share = CONFIG.synthetic_weight * min(CONFIG.plenty_of_rows / effective, 1) ** 0.5
    own = observed / (1 - share)
    # The teacher's rows come first, in its order, so that the order of the user's rows changes no random draw.
    others = np.delete(np.arange(len(table)), taught)
    values = np.concatenate([synthetic, sample.values, table.values[others]])
    outputs = np.concatenate(
        [
            teacher.predict(synthetic),
            own * teacher.family.observed + (1 - own) * teacher.held_out,
            family_of(table).observed[others],
        ]
    )
    origins = np.concatenate([taught[sources], taught, others])
    parts = np.repeat([share / copies, 1 - share, 1], [len(sources), len(taught), len(others)])
    y = outputs[:, 0].copy()
    if len(table.classes) > 2:
        least = CONFIG.least_probability
        outputs = np.where(outputs >= least, outputs, least * (least * rng.random(outputs.shape) < outputs))
        rows, labels = np.nonzero(outputs)  # A soft label of many classes is a weighted row for each.
        values, y, origins, parts = (
            values[rows],
            labels.astype(np.int16),
            origins[rows],
            parts[rows] * outputs[rows, labels],
        )
    weights, frequency = (parts if each is None else parts * each[origins] for each in (table.weights, table.frequency))
    return replace(table, values=values, y=y, weights=weights, frequency=frequency, groups=None)


def _partners(table: Table, rows: Ints, reach: int, rng: np.random.Generator) -> Ints:
    """For each row, another whose target is its own, or that of a row within `reach` of it."""
    first = np.searchsorted(table.y, table.y[np.maximum(rows - reach, 0)])
    return rng.integers(first, np.searchsorted(table.y, table.y[np.minimum(rows + reach, len(table) - 1)], "right"))


def mixed_rows(table: Table, columns: Ints, rows: Ints, partners: Ints, rng: np.random.Generator) -> Floats:
    """Synthetic rows. Each cell is the row's or its partner's, and one with an order moves to a real value nearby."""
    mixed = table.values[rows]
    for column in columns.tolist():
        levels, ranks = np.unique(table.values[:, column], return_inverse=True)
        own, other = ranks[rows], ranks[partners]
        chosen = np.where(rng.random(len(rows)) < CONFIG.swap_share, other, own)
        if table.features[column].kind != "category":
            known = np.count_nonzero(~np.isnan(levels))
            moved = np.rint(chosen + CONFIG.jitter * (own - other) * rng.standard_normal(len(rows))).astype(np.int64)
            chosen = np.where(np.maximum(own, other) < known, np.clip(moved, 0, known - 1), chosen)
        mixed[:, column] = levels[chosen]
    return mixed
