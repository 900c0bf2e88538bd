"""The model: a graph, its conditions and checks, and routing rows through it. Other layers use the names below."""

from graphtree.tree.attributes import checked_action, number, plain_copy
from graphtree.tree.checks import checked_tree
from graphtree.tree.conditions import DIVIDED_NOTE, Condition, conditions_at, path_conditions, rule_text
from graphtree.tree.edits import OWN_VALIDATION, Edit, arguments_of, edit_of, is_edit, line_of
from graphtree.tree.hand_changes import given_tree, lend_graph
from graphtree.tree.measures import Measure, record_measures
from graphtree.tree.model import ROOT, TEST_FIGURES, Attributes, Graph, Node, Records, Tree, TreeView
from graphtree.tree.monotonicity import crossed_leaves, violations
from graphtree.tree.other_categories import list_others
from graphtree.tree.predicting import Routed, Scored, find_columns, labelled_rows
from graphtree.tree.routing import RowParts, flatten, route_table, route_to_leaves, route_undivided
from graphtree.tree.single_row import (
    blended_outputs,
    classify,
    encode_cell,
    heaviest_leaf,
    leaves_reached,
    prediction_from,
    reach,
    row_cells,
)
from graphtree.tree.split import Branch, Route, Split, branches_at, threshold_text
from graphtree.tree.tally import DESIGN_FIGURES, Census, Scatter, Tally, design_attributes, recorded_tally
from graphtree.tree.wording import ShownBranch, ShownBranches, significance_words
