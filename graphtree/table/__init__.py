"""Tables as arrays of floats, for fitting and predicting alike. Other layers use the names below."""

from graphtree.table.columns import (
    check_same_type,
    distinct,
    encode_column,
    encode_like,
    encode_training,
    is_among,
    warn_of_missing,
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
    is_integer,
    is_missing,
    plain,
    spelling,
    tidy_amounts,
)
