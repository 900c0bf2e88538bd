"""What the nodes predict, and their figures."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from graphtree.errors import GraphtreeError
from graphtree.table.values import Value
from graphtree.tree.attributes import LARGEST, SLACK, extras, flag, number, scalar
from graphtree.tree.conditions import leaf_label
from graphtree.tree.decisions import least_costly
from graphtree.tree.model import Attributes, find_class

_FIGURES = ("gain", "rows", "impurity", "counts", "probabilities")
_KNOWN = frozenset({"kind", "label", "feature", "prediction", "pinned", "forced", *_FIGURES})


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


def checked_node(given: Attributes, column: str | None, classes: Classes) -> Attributes:
    """A decision on `column`, or a leaf if that is None."""
    prediction = given.get("prediction")
    if prediction is not None and classes.labels:
        prediction = classes.find(prediction, "`prediction`")
    elif prediction is not None:
        prediction = float(number(prediction, "the `prediction` of a regression tree"))
    if column is None:
        node: Attributes = {"kind": "leaf", "label": leaf_label(prediction, not classes.labels)}  # type: ignore[arg-type]
    else:
        node = {"kind": "decision", "label": column, "feature": column}
        if given.get("gain") is not None:
            node["gain"] = number(given["gain"], "`gain`")
    if prediction is not None:
        node["prediction"] = prediction
    if given.get("rows") is not None:
        node["rows"] = number(given["rows"], "`rows`", 0)
    if given.get("impurity") is not None:
        node["impurity"] = number(given["impurity"], "`impurity`")
    if classes.labels:
        _add_class_figures(node, given, classes)
    elif given.get("counts") is not None or given.get("probabilities") is not None:
        raise GraphtreeError("a regression tree has no `counts` or `probabilities`.")
    by_hand = "pinned" if column is None else "forced"
    if by_hand in given and flag(given[by_hand], f"`{by_hand}`"):
        node[by_hand] = True
    node.update(extras(given, _KNOWN))
    return node


def _add_class_figures(node: Attributes, given: Attributes, classes: Classes) -> None:
    counted = 0.0
    if given.get("counts") is not None:
        node["counts"] = classes.numbers(given["counts"], "`counts`")
        counted = sum(node["counts"].values())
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


def pin_relabelled(nodes: Iterable[Attributes], classes: Classes, costs: list[float]) -> None:
    """A leaf that predicts against its probabilities was relabelled, and counts wholly for its label."""
    leaves = [node for node in nodes if node["kind"] == "leaf"]
    probabilities = np.array([list(leaf["probabilities"].values()) for leaf in leaves], np.float64)
    for leaf, position in zip(leaves, least_costly(probabilities, costs).tolist(), strict=True):
        if leaf.get("pinned") or leaf["prediction"] != classes.labels[position]:
            leaf["pinned"], leaf["probabilities"] = True, classes.only(leaf["prediction"])
