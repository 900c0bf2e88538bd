"""Checking a graph that the learner did not build. The result is a complete tree, or an error that names the node."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral
from typing import Any

import networkx as nx
import numpy as np

from graphtree.errors import GraphtreeError, GraphtreeTypeError, Hint, listing, prefixing_errors, unknown
from graphtree.language import find_language
from graphtree.limits import MAX_CLASSES, MAX_NODE_COUNTS, MAX_NODES, check_limit
from graphtree.outcomes import Outcome, find_class, find_positive, kind_of
from graphtree.table import ROLES, Feature, Value, in_order, is_integer
from graphtree.text import exact, with_article
from graphtree.tree.attributes import (
    LARGEST,
    SLACK,
    checked_action,
    extras,
    flag,
    is_number,
    is_sequence,
    number,
    plain_copy,
    scalar,
    scalars,
)
from graphtree.tree.edits import Edit, is_edit, line_of
from graphtree.tree.given_columns import Columns, checked_bound, checked_category
from graphtree.tree.measures import add_up, drop_measures, measures_of
from graphtree.tree.model import ROOT, TEST_FIGURES, Attributes, Graph, Node, Records, Tree
from graphtree.tree.split import Branch
from graphtree.tree.tally import DESIGN_FIGURES

NodesByName = dict[Hashable, Attributes]
Edges = dict[Hashable, Attributes]  # by child
_GRAPH_KEYS = frozenset(
    {"target", "task", "classes", "class_order", "costs", "positive", "roles", "outcome", "measures"}
    | {"features", "positional", "left_out", "algorithm", "criterion", "cp", "monotonic_cst"}
    | {"language", "edits", "edit_calls"}
)
_SMALLER = "Use a smaller tree."


def checked_tree(graph: Any, task: str | None = None, chosen: Mapping[str, Any] | None = None) -> Tree:
    """A tree that shares nothing with `graph`, with what the graph leaves out filled in.

    `task` is what the caller needs. Without it the graph says, or else its predictions do. `chosen` has
    the `positive` and `control` of a tree that was written by hand and names none.
    """
    if not isinstance(graph, nx.DiGraph) or graph.is_multigraph():
        raise GraphtreeTypeError(f"A tree is a networkx.DiGraph or a nested dict, not a {type(graph).__name__}.")
    check_limit(len(graph), MAX_NODES, "nodes", _SMALLER)
    given: NodesByName = dict(graph.nodes(data=True))
    children: dict[Hashable, Edges] = dict(graph.adjacency())
    root = _root(children)

    with prefixing_errors("The graph"):
        columns = Columns(graph.graph.get("features"))
    tested = _tested_columns(given, children, root, columns)
    features, described = columns.finish()
    with prefixing_errors("The graph"):
        task = _task(graph.graph, task, [given[name] for name in given if name not in tested])
        declared = graph.graph.get("classes")
        labels = [] if declared is None else scalars(declared, "`classes`")
    classes = Classes(_classes(labels, given) if task == "classification" else [])
    with prefixing_errors("The graph"):
        attributes = _graph_attributes(graph.graph, task, classes, described)
    if chosen and attributes["algorithm"] is None:
        if len(classes.labels) > 1:
            attributes["positive"] = find_positive(attributes.get("positive", chosen["positive"]), classes.labels)
        elif not classes.labels:
            attributes.setdefault("outcome", plain_copy(dict(chosen), "outcome"))

    with prefixing_errors("The graph"):
        outcome = kind_of(task).of_graph(attributes, {})
        measures = measures_of(plain_copy(graph.graph.get("measures"), "measures"), outcome)
    attributes |= {"measures": {each.name: each.definition for each in measures}} if measures else {}

    nodes: NodesByName = {}
    branches: dict[Hashable, Edges] = {}
    try:
        for name, node in given.items():
            nodes[name] = _checked_node(node, tested.get(name), classes, outcome)
        for name, column in tested.items():
            branches[name] = _checked_branches(features[column], children[name], nodes)
    except GraphtreeError as error:
        raise _at(name, error) from None
    _pin_relabelled(nodes.values(), outcome)
    assembled = _assembled(attributes, nodes, branches, root)
    if not add_up(assembled, measures):
        drop_measures(assembled, "the nodes' sums do not add up")
    return Tree.of(assembled)


def _at(name: Hashable, error: GraphtreeError) -> GraphtreeError:
    return GraphtreeError(f"Node {name!r}: {error}")


def _root(children: Mapping[Hashable, Edges]) -> Hashable:
    if not children:
        raise GraphtreeError("The graph has no nodes.")
    parents: dict[Hashable, Hashable] = {}
    for name, below in children.items():
        for child in below:
            if child in parents:
                raise GraphtreeError(
                    f"Node {child!r} has two parents, {parents[child]!r} and {name!r}. In a tree, branches "
                    "neither meet again nor form a cycle: give each branch a node of its own."
                )
            parents[child] = name
    roots = [name for name in children if name not in parents]
    if len(roots) > 1:
        raise GraphtreeError(
            f"The graph has more than one root: no edge leads to nodes {listing(roots)}. Join or remove the extra ones."
        )
    reached = set(_preorder(children, roots[0]) if roots else ())
    if len(reached) < len(children):
        # Every node that is left has a parent, so going up from one must come round.
        name = next(name for name in children if name not in reached)
        while name not in reached:
            reached.add(name)
            name = parents[name]
        raise GraphtreeError(f"Node {name!r} is on a cycle: following its edges leads back to it.")
    return roots[0]


def _preorder(children: Mapping[Hashable, Edges], root: Hashable) -> list[Hashable]:
    order, stack = [], [root]
    while stack:
        order.append(stack.pop())
        stack += reversed(list(children.get(order[-1], ())))
    return order


def _tested_columns(
    given: NodesByName, children: Mapping[Hashable, Edges], root: Hashable, columns: Columns
) -> dict[Hashable, str]:
    """Each decision's column. A node without children is a leaf, whatever else it says."""
    tested = {}
    try:
        for name in _preorder(children, root):
            if not children[name]:
                if given[name].get("prediction") is None:
                    raise GraphtreeError("it has no branches, so it is a leaf and needs a `prediction`.")
            elif given[name].get("feature") is None:
                raise GraphtreeError("it has branches, so it needs a `feature`: the column that it tests.")
            else:
                tested[name] = columns.note(given[name]["feature"], list(children[name].values()))
    except GraphtreeError as error:
        raise _at(name, error) from None
    return tested


def _task(attributes: Attributes, wanted: str | None, leaves: list[Attributes]) -> str:
    stated = _text(attributes, "task")
    if stated is None and attributes.get("classes") is not None:
        stated = "classification"
    if stated is None:
        predictions = [leaf["prediction"] for leaf in leaves]
        means = all(map(is_number, predictions)) and not all(isinstance(p, Integral) for p in predictions)
        return wanted or ("regression" if means else "classification")
    estimator = kind_of(stated).estimator
    if wanted not in (None, stated):
        raise GraphtreeError(f"it is {with_article(stated)} tree. Give it to {with_article(estimator)}.")
    return stated


def _classes(declared: list[Value], nodes: NodesByName) -> list[Value]:
    if len(set(declared)) < len(declared):
        raise GraphtreeError(f"The graph: `classes` has a class twice: {listing(declared)}.")
    found: set[Value] = set()
    for name, node in {} if declared else nodes.items():
        try:
            if node.get("prediction") is not None:
                found.add(scalar(node["prediction"], "`prediction`"))
            for key in ("counts", "probabilities"):
                if isinstance(node.get(key), Mapping):
                    found.update(scalar(label, f"each key of `{key}`") for label in node[key])
        except GraphtreeError as error:
            raise _at(name, error) from None
    labels = declared or in_order(found)
    check_limit(len(labels), MAX_CLASSES, "classes", Hint.USE_REGRESSION)
    check_limit(len(labels) * len(nodes), MAX_NODE_COUNTS, "class counts", _SMALLER)
    return labels


def _graph_attributes(given: Attributes, task: str, classes: Classes, features: list[Attributes]) -> Attributes:
    costs = given.get("costs")
    left_out, order = given.get("left_out"), given.get("class_order")
    target = _text(given, "target")
    optional = {
        "positive": find_positive(given.get("positive"), classes.labels),
        "monotonic_cst": _monotonic(given.get("monotonic_cst"), [entry["name"] for entry in features]),
        "language": None if (code := _text(given, "language")) is None else find_language(code).code,
        "cp": None if given.get("cp") is None else number(given["cp"], "`cp`", 0),
        "edit_calls": _edits(given),
        "class_order": None if order is None else [classes.find(each, "") for each in scalars(order, "`class_order`")],
        "roles": _roles(given.get("roles"), task),
        "outcome": plain_copy(given.get("outcome"), "outcome"),
    }
    if costs is not None:
        if not classes.labels:
            raise GraphtreeError(f"{with_article(task)} tree has no `costs`.")
        # Wider than the `costs` parameter allows, as "balanced" costs are ratios of weights.
        costs = classes.numbers(costs, "`costs`", 1e-200, 1e200, absent=1)
        costs = {label: float(cost) for label, cost in costs.items()}
    return {
        "target": "y" if target is None else target,
        "task": task,
        "classes": classes.labels or None,
        "costs": costs,
        "algorithm": _text(given, "algorithm"),
        "criterion": _text(given, "criterion"),
        "features": features,
        "positional": flag(given.get("positional"), "`positional`"),
        "left_out": [] if left_out is None else [str(name) for name in scalars(left_out, "`left_out`")],
        **{name: value for name, value in optional.items() if value is not None},
    } | extras(given, _GRAPH_KEYS)


def _monotonic(given: Any, names: list[str]) -> dict[str, int] | None:
    if given is None:
        return None
    directions = plain_copy(given, "monotonic_cst")
    if not isinstance(directions, dict) or any(direction not in (1, -1) for direction in directions.values()):
        raise GraphtreeError(f"`monotonic_cst` must be a dict with 1 or -1 for each of its columns, not {given!r:.60}.")
    for name in directions:
        if name not in names:
            raise unknown("column in `monotonic_cst`", name, names)
    return {name: int(direction) for name, direction in directions.items()}


def _edits(given: Attributes) -> list[Edit] | None:
    """The calls that the lines of `edits` describe. A line that describes none is kept as text."""
    lines, calls = (plain_copy(given.get(name), name) for name in ("edits", "edit_calls"))
    if lines is not None and not (isinstance(lines, list) and all(isinstance(line, str) for line in lines)):
        raise GraphtreeError(f"`edits` must be a list of lines of text, not {lines!r:.60}.")
    if calls is not None and not (isinstance(calls, list) and all(map(is_edit, calls))):
        raise GraphtreeError(f"each of `edit_calls` must have a `method`, `args` and `options`: {calls!r:.60}.")
    if lines is None or (calls is not None and lines == [*map(line_of, calls)]):
        return None if lines is None else calls
    known = {line_of(call): call for call in calls or ()}
    return [known.get(line, {"line": line}) for line in lines]


def _roles(given: Any, task: str) -> dict[str, str | None] | None:
    roles = plain_copy(given, "roles")
    known = (*ROLES, *kind_of(task).roles)
    if roles is not None and not (
        isinstance(roles, dict) and all(role in known and isinstance(name, str | None) for role, name in roles.items())
    ):
        raise GraphtreeError(f"`roles` must give a column's name, or None, for any of {listing(known)}: {given!r:.60}.")
    return roles or None


def _text(attributes: Attributes, name: str) -> str | None:
    return None if attributes.get(name) is None else str(scalar(attributes[name], f"`{name}`"))


def _assembled(attributes: Attributes, nodes: NodesByName, branches: Mapping[Hashable, Edges], root: Hashable) -> Graph:
    order = _preorder(branches, root)
    if all(map(_is_id, order)) and root == ROOT:
        ids = {name: int(name) for name in order}  # type: ignore[call-overload]
    else:
        ids = {name: position for position, name in enumerate(order)}
    edges = [(ids[name], ids[child], edge) for name, below in branches.items() for child, edge in below.items()]
    return Records(attributes, [(ids[name], nodes[name]) for name in order], [*edges]).to_graph()


def _is_id(name: Any) -> bool:
    """An integer that JavaScript and NumPy both hold exactly."""
    return is_integer(name) and 0 <= int(name) < 2**53


_FIGURES = (
    "gain",
    "rows",
    "impurity",
    "counts",
    "probabilities",
    "mean",
    "sums",
    "curve",
    *DESIGN_FIGURES,
    *TEST_FIGURES,
)
_LEAST = {"rows": 0, "impurity": -LARGEST, "mean": -LARGEST} | dict.fromkeys(DESIGN_FIGURES[:-1], 0)
_OF_SPLITS = {"gain": (-LARGEST, LARGEST)} | dict.fromkeys(TEST_FIGURES, (0, LARGEST)) | {"p_value": (0, 1)}
_NODE_KEYS = frozenset({"kind", "label", "feature", "prediction", "pinned", "forced", "action", "measures", *_FIGURES})


class Classes:
    """A tree's classes, of which a regression tree has none."""

    def __init__(self, labels: list[Value]) -> None:
        self.labels = labels
        self._own = {label: label for label in labels}

    def find(self, given: Any, what: str) -> Value:
        label = scalar(given, what)
        if label not in self._own:
            try:
                self._own[label] = find_class(label, self.labels)
            except GraphtreeError as error:
                raise GraphtreeError(f"{error} To use a new class, add it to the graph's `classes`.") from None
        return self._own[label]

    def numbers(
        self, given: Any, what: str, least: float = 0, most: float = LARGEST, absent: float = 0
    ) -> dict[Value, float]:
        """A number for every class, in their order."""
        if not isinstance(given, dict | Mapping):
            raise GraphtreeError(f"{what} must be a dict with a number for each class, not {given!r:.60}.")
        if list(given) == self.labels and all(
            type(size) in (int, float) and least <= size <= most for size in given.values()
        ):
            return dict(zip(self.labels, given.values(), strict=True))
        return dict.fromkeys(self.labels, absent) | {
            self.find(label, f"each key of {what}"): number(size, f"each of {what}", least, most)
            for label, size in given.items()
        }

    def only(self, prediction: Value) -> dict[Value, float]:
        return {label: float(label == prediction) for label in self.labels}


def _checked_node(given: Attributes, column: str | None, classes: Classes, outcome: Outcome) -> Attributes:
    """A decision on `column`, or a leaf if that is None."""
    prediction = given.get("prediction")
    if prediction is not None and classes.labels:
        prediction = classes.find(prediction, "`prediction`")
    elif prediction is not None:
        prediction = float(number(prediction, f"the `prediction` of {with_article(outcome.task)} tree"))
        prediction = prediction if outcome.is_native else outcome.checked_prediction(prediction)
    if column is None:
        node: Attributes = {"kind": "leaf", "label": outcome.label(prediction)}  # type: ignore[arg-type]
    else:
        node = {"kind": "decision", "label": column, "feature": column}
        node |= {
            name: number(given[name], f"`{name}`", *_OF_SPLITS[name])
            for name in _OF_SPLITS
            if given.get(name) is not None
        }
    if prediction is not None:
        node["prediction"] = prediction
    node |= _figures(given, classes, outcome)
    if classes.labels:
        _add_probabilities(node, given, classes)
    by_hand = "pinned" if column is None else "forced"
    if by_hand in given and flag(given[by_hand], f"`{by_hand}`"):
        node[by_hand] = True
    if (action := checked_action(given.get("action"))) is not None:
        if column is not None:
            raise GraphtreeError("it is a decision, and only a leaf has an `action`. Move that to its leaves.")
        node["action"] = action
    if (sums := given.get("measures")) is not None:
        if not isinstance(sums, Mapping) or not all(map(is_sequence, sums.values())):
            raise GraphtreeError(f"`measures` must be a dict with a list of sums for each, not {sums!r:.60}.")
        node["measures"] = {name: [number(each, "each of `measures`") for each in own] for name, own in sums.items()}
    node.update(extras(given, _NODE_KEYS))
    return node


def _figures(given: Attributes, classes: Classes, outcome: Outcome) -> Attributes:
    """What a node records of its rows."""
    figures: Attributes = {
        name: number(given[name], f"`{name}`", least) for name, least in _LEAST.items() if given.get(name) is not None
    }
    if not classes.labels and (given.get("counts") is not None or given.get("probabilities") is not None):
        raise GraphtreeError(f"{with_article(outcome.task)} tree has no `counts` or `probabilities`.")
    if given.get("counts") is not None:
        figures["counts"] = classes.numbers(given["counts"], "`counts`")
    if (sums := given.get("sums")) is not None:
        if outcome.is_native or not isinstance(sums, Mapping) or set(sums) != set(outcome.SUMS):
            raise GraphtreeError(f"its `sums` are not those of {with_article(outcome.task)} tree.")
        figures["sums"] = {name: number(sums[name], "each of `sums`") for name in outcome.SUMS}
    if given.get("curve") is not None:
        figures["curve"] = outcome.checked_curve(plain_copy(given["curve"], "curve"))
    if (unweighted := given.get("unweighted")) is not None:
        if not isinstance(unweighted, Mapping) or "unweighted" in unweighted:
            raise GraphtreeError(f"`unweighted` must be a dict of the node's figures, not {unweighted!r:.60}.")
        figures["unweighted"] = _figures(dict(unweighted), classes, outcome)
    return figures


def _add_probabilities(node: Attributes, given: Attributes, classes: Classes) -> None:
    counted = sum(node.get("counts", {}).values())
    if "counts" in node:
        node.setdefault("rows", number(counted, "the sum of `counts`"))
    if given.get("probabilities") is not None:
        shares = classes.numbers(given["probabilities"], "`probabilities`", 0, 1, absent=0.0)
        if abs((total := sum(shares.values())) - 1) > SLACK:
            raise GraphtreeError(f"its `probabilities` must sum to 1, but sum to {total:.7g}.")
        node["probabilities"] = shares
    elif counted:
        node["probabilities"] = {label: count / counted for label, count in node["counts"].items()}
    elif node["kind"] == "leaf":
        node["probabilities"] = classes.only(node["prediction"])


def _pin_relabelled(nodes: Iterable[Attributes], outcome: Outcome) -> None:
    """A leaf that predicts against its probabilities was relabelled."""
    leaves = [node for node in nodes if node["kind"] == "leaf" and "probabilities" in node]
    probabilities = np.array([list(leaf["probabilities"].values()) for leaf in leaves], np.float64)
    expected = outcome.predictions(outcome.decide(probabilities.reshape(-1, outcome.width)))
    for leaf, label in zip(leaves, expected.tolist(), strict=True):
        if leaf["prediction"] != label:
            leaf["pinned"] = True
            if leaf["probabilities"][label] == 1:  # Unless its counts say the same, that was only its old label.
                _add_probabilities(leaf, {}, Classes(outcome.classes))


_EDGE_KEYS = frozenset({"values", "low", "high", "missing_share", "label"})


def _checked_branches(feature: Feature, given: Edges, nodes: Mapping[Hashable, Attributes]) -> Edges:
    """Each child's complete edge, in the order shown. `nodes` have been checked."""
    if len(given) < 2:
        raise GraphtreeError("a decision needs at least two branches. Add one, or make the node a leaf.")
    edges: Edges = {}
    for child, edge in given.items():
        try:
            edges[child] = checked = _condition(feature, edge)
            if (share := edge.get("missing_share")) is not None:
                share = float(number(share, "`missing_share`", 0, 1))
            checked["missing_share"] = share
            checked["label"] = Branch.from_edge(feature, checked).label
            checked.update(extras(edge, _EDGE_KEYS))
        except GraphtreeError as error:
            raise GraphtreeError(f"the edge to node {child!r}: {error}") from None
    unlisted = [child for child, edge in edges.items() if edge.get("values") == []]
    if len(unlisted) > 1:
        raise GraphtreeError(f"the edges to nodes {unlisted[0]!r} and {unlisted[1]!r} both have `values=[]`.")
    if feature.has_categories:
        _check_listed_once(edges)
    else:
        edges = {child: edges[child] for child in _upward(feature, edges) + unlisted}
    _complete_shares(edges, unlisted, nodes)
    return edges


def _condition(feature: Feature, edge: Attributes) -> Attributes:
    low, high, values = edge.get("low"), edge.get("high"), edge.get("values")
    if values is not None:
        if low is not None or high is not None:
            raise GraphtreeError("it has both `values` and an interval. Keep one.")
        values = scalars(values, "`values`")
        if values and not feature.has_categories:
            raise GraphtreeError(
                f"it has `values`, but column {feature.name!r} holds {feature.kind}s. Give `low` and `high`."
            )
        return {"values": list(dict.fromkeys(checked_category(feature, value) for value in values))}
    if "low" not in edge and "high" not in edge:
        raise GraphtreeError("it has no condition. Give it `values`, or `low` and `high`.")
    if feature.has_categories:
        raise GraphtreeError(f"it has an interval, but column {feature.name!r} holds categories. Give `values`.")
    return {
        "low": None if low is None else feature.decode(checked_bound(feature, low, "`low` (None leaves it open)")),
        "high": None if high is None else feature.decode(checked_bound(feature, high, "`high` (None leaves it open)")),
    }


def _check_listed_once(edges: Edges) -> None:
    taken: dict[Value, Hashable] = {}
    for child, edge in edges.items():
        for value in edge["values"]:
            if (other := taken.setdefault(value, child)) is not child:
                raise GraphtreeError(f"{value!r} is on the edges to both node {other!r} and node {child!r}.")


def _upward(feature: Feature, edges: Edges) -> list[Hashable]:
    """The children that have intervals, which must cover every value once."""
    branches = {child: Branch.from_edge(feature, edge) for child, edge in edges.items()}
    intervals = [(*branch.interval, child) for child, branch in branches.items() if branch.interval]
    intervals.sort(key=lambda interval: interval[:2])
    covered, last = -math.inf, None
    for low, high, child in intervals:
        if low >= high:
            raise GraphtreeError(f"the edge to node {child!r} takes nothing: `low` must be below `high`.")
        if low < covered:
            raise GraphtreeError(f"the intervals on the edges to nodes {last!r} and {child!r} overlap.")
        if low > covered:
            raise _gap(feature, covered, low)
        covered, last = high, child
    if covered < math.inf:
        raise _gap(feature, covered, math.inf)
    return [child for *_, child in intervals]


def _gap(feature: Feature, low: float, high: float) -> GraphtreeError:
    ends = [f"{sign} {exact(feature.decode(end))}" for sign, end in ((">", low), ("≤", high)) if math.isfinite(end)]
    return GraphtreeError(f"its intervals leave a gap: no edge takes {feature.name!r} {' and '.join(ends)}.")


def _complete_shares(edges: Edges, unlisted: list[Hashable], nodes: Mapping[Hashable, Attributes]) -> None:
    """What the given shares leave goes to the edge that lists nothing, or else by rows, or else equally."""
    unset = [child for child, edge in edges.items() if edge["missing_share"] is None]
    total = sum(edge["missing_share"] or 0 for edge in edges.values())
    if total > 1 + SLACK or (total < 1 - SLACK and not unset):
        raise GraphtreeError(f"the `missing_share` of its edges must sum to 1, but sums to {total:.7g}.")
    if unset:
        if unlisted and unlisted[0] in unset:
            weights = [float(child in unlisted) for child in unset]
        else:
            weights = np.array([Node.of(nodes[child]).mass for child in unset], np.float64).tolist()
        if not sum(weights) > 0:
            weights = [1.0] * len(unset)
        rest, whole = 1 - total if total < 1 - SLACK else 0.0, sum(weights)
        for child, weight in zip(unset, weights, strict=True):
            edges[child]["missing_share"] = rest * (weight / whole)
    shares = [edge["missing_share"] for edge in edges.values()]
    total = sum(shares)
    if abs(total - 1) > 1e-12:
        shares = [share / total for share in shares]
    # Routing takes a share of 1 to mean that the row is not divided.
    if 1 in shares or shares.count(0) == len(shares) - 1:
        most = max(shares)
        shares = [float(share == most) for share in shares]
    for edge, share in zip(edges.values(), shares, strict=True):
        edge["missing_share"] = share
