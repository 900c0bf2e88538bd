"""The model: a graph, its conditions and checks, and routing rows through it. Other layers use the names below."""

from graphtree.tree.attributes import number, plain_copy
from graphtree.tree.checks import checked_tree
from graphtree.tree.conditions import (
    DIVIDED_NOTE,
    Condition,
    conditions_at,
    leaf_label,
    path_conditions,
    rule_text,
)
from graphtree.tree.costs import TIE, favouring, least_costly
from graphtree.tree.hand_changes import given_tree, lend_graph
from graphtree.tree.model import ROOT, Attributes, Graph, Node, Records, Tree, TreeView, find_class, find_positive
from graphtree.tree.monotonicity import crossed_leaves, violations
from graphtree.tree.other_categories import list_others
from graphtree.tree.predicting import Routed, class_array, find_columns, labelled_rows
from graphtree.tree.routing import RowParts, flatten, ranges, route_to_leaves, route_undivided
from graphtree.tree.scores import (
    Score,
    auc_of,
    classification_score,
    ks_of,
    log_loss_of,
    psi_of,
    regression_score,
    roc_curve,
    score_of,
)
from graphtree.tree.single_row import (
    blended_outputs,
    classify,
    encode_cell,
    leaves_reached,
    prediction_from,
    reach,
    row_cells,
)
from graphtree.tree.split import Branch, Split, branches_at, threshold_text
from graphtree.tree.wording import ShownBranch, ShownBranches

__all__ = [
    "DIVIDED_NOTE",
    "ROOT",
    "TIE",
    "Attributes",
    "Branch",
    "Condition",
    "Graph",
    "Node",
    "Records",
    "Routed",
    "RowParts",
    "Score",
    "ShownBranch",
    "ShownBranches",
    "Split",
    "Tree",
    "TreeView",
    "auc_of",
    "blended_outputs",
    "branches_at",
    "checked_tree",
    "class_array",
    "classification_score",
    "classify",
    "conditions_at",
    "crossed_leaves",
    "encode_cell",
    "favouring",
    "find_class",
    "find_columns",
    "find_positive",
    "flatten",
    "given_tree",
    "ks_of",
    "labelled_rows",
    "leaf_label",
    "least_costly",
    "leaves_reached",
    "lend_graph",
    "list_others",
    "log_loss_of",
    "number",
    "path_conditions",
    "plain_copy",
    "prediction_from",
    "psi_of",
    "ranges",
    "reach",
    "regression_score",
    "roc_curve",
    "route_to_leaves",
    "route_undivided",
    "row_cells",
    "rule_text",
    "score_of",
    "threshold_text",
    "violations",
]
