"""Tables as arrays of floats, for fitting and predicting alike. Other layers use the names below."""

from graphtree.table.columns import (
    check_same_type,
    distinct,
    encode_column,
    encode_like,
    encode_training,
    is_among,
    warn_of_gaps,
    warn_of_unseen,
)
from graphtree.table.float32 import is_float32
from graphtree.table.frames import Frame, as_column, as_frame, is_lazy, name_of
from graphtree.table.retyping import retyped
from graphtree.table.roles import ROLES, Cast, Design, Roles, amounts_of, cast_roles, group_codes, recast_roles
from graphtree.table.schema import FLAGS, PROFILE, Feature, Kind, find_column, marked_numbers
from graphtree.table.tidying import record_tidying, recorded_tidying, tidying_attributes, with_tidying
from graphtree.table.training import (
    Table,
    Totals,
    categorical_names,
    check_complete,
    check_spread,
    class_target,
    declared_order,
    regression_target,
    target_column,
)
from graphtree.table.values import (
    DAY,
    SECOND,
    Value,
    check_writable,
    date_number,
    date_text,
    in_order,
    is_missing,
    per_weight,
    plain,
    spelling,
    tidy_amounts,
)

__all__ = [
    "DAY",
    "FLAGS",
    "PROFILE",
    "ROLES",
    "SECOND",
    "Cast",
    "Design",
    "Feature",
    "Frame",
    "Kind",
    "Roles",
    "Table",
    "Totals",
    "Value",
    "amounts_of",
    "as_column",
    "as_frame",
    "cast_roles",
    "categorical_names",
    "check_complete",
    "check_same_type",
    "check_spread",
    "check_writable",
    "class_target",
    "date_number",
    "date_text",
    "declared_order",
    "distinct",
    "encode_column",
    "encode_like",
    "encode_training",
    "find_column",
    "group_codes",
    "in_order",
    "is_among",
    "is_float32",
    "is_lazy",
    "is_missing",
    "marked_numbers",
    "name_of",
    "per_weight",
    "plain",
    "recast_roles",
    "record_tidying",
    "recorded_tidying",
    "regression_target",
    "retyped",
    "spelling",
    "target_column",
    "tidy_amounts",
    "tidying_attributes",
    "warn_of_gaps",
    "warn_of_unseen",
    "with_tidying",
]


def __getattr__(name: str) -> object:  # SHIM: these are in graphtree.outcomes
    if name not in ("training_table", "Task"):
        raise AttributeError(name)
    return getattr(__import__("importlib").import_module("graphtree.outcomes"), name)
