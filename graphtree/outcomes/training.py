"""From what a user gave to a table to learn from."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphtree.errors import GraphtreeError
from graphtree.limits import MAX_CELLS, MAX_ROWS, check_limit
from graphtree.outcomes.outcome import Outcome, kind_of
from graphtree.table import (
    ROLES,
    Roles,
    Table,
    as_frame,
    cast_roles,
    categorical_names,
    check_complete,
    encode_training,
    name_of,
    recorded_tidying,
    target_column,
    with_tidying,
)

# A kind of outcome by its name, or one that has the user's settings, such as the control arm of an experiment.
Task = str | Outcome
_SMALLER = "Fit a sample, or pass a Dask DataFrame."


def training_table(X: Any, y: Any, task: Task, roles: Roles | None = None, categorical: Any = None) -> Table:
    """The features, target and roles, checked and encoded. Rows that weigh nothing are left out."""
    outcome = kind_of(task)() if isinstance(task, str) else task
    roles = {role: given for role, given in (roles or {}).items() if given is not None}
    for role in roles.keys() - {*ROLES, *outcome.roles}:
        raise GraphtreeError(f"A {outcome.estimator} takes no {role}.")
    frame = as_frame(X)
    rows = frame.shape[0]
    columns = frame.shape[1] - len({name for name in roles.values() if isinstance(name, str) and name in frame.names})
    if not rows:
        raise GraphtreeError(
            f"The table has no rows: 0 sample(s) (shape={frame.shape}) while a minimum of 1 is required."
        )
    if not columns:
        raise GraphtreeError(
            f"The table has no feature column: 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required."
        )
    check_limit(rows, MAX_ROWS, "rows", _SMALLER)
    check_limit(rows * columns, MAX_CELLS, "cells", _SMALLER)
    frame.check_distinct(frame.names)
    coded = categorical_names(categorical, frame)
    frame, target, design, role_columns = cast_roles(frame, target_column(y, frame), roles)
    assert target is not None
    name = "y" if target.name is None else name_of(target.name)
    check_complete(target, name)
    outcome, encoded = outcome.encode(target, role_columns, name)
    weights = design.weights
    outcome.check(encoded, len(encoded) if weights is None else float(weights.sum()), name)
    features, values = encode_training(frame, coded)
    tidying = recorded_tidying(frame)
    features = with_tidying(features, values, tidying)
    if design.frequency is not None:
        shares = np.average(np.isnan(values), axis=0, weights=design.frequency).tolist()
        features = [replace(each, gap_share=share) for each, share in zip(features, shares, strict=True)]
    return Table(
        features,
        values,
        outcome,
        name,
        encoded,
        weights,
        positional=not frame.named,
        tidying=tidying,
        row_labels=target.index,
        frequency=design.frequency,
        groups=design.groups,
        roles=design.names,
    )
