"""The score of each pruning of a tree, on the training and the validation rows."""

import numpy as np

from graphtree.arrays import Flags, Floats
from graphtree.editing.sizes import Prunings
from graphtree.learning.node_stats import NodeStats
from graphtree.tree import Node, auc_of, classification_score
from graphtree.workbench.counted_tree import CountedTree, Json
from graphtree.workbench.messages import bad_field
from graphtree.workbench.overview import score_of_means, score_text

# Past so many leaves, the sizes plotted are a share apart.
_EVERY_SIZE, _SPACING = 40, 0.96
_FEW_SIZES = 4


class SizePlot:
    """Scores come from the figures in the leaves, so each part of a divided row is scored by itself."""

    def __init__(self, counted: CountedTree) -> None:
        self._counted = counted
        self._prunings = prunings = Prunings(counted.snapshot)
        tree = counted.tree
        recounted = counted.snapshot.stats.attributes()
        nodes = [
            tree.node(node) if tree.is_leaf(node) else Node.of(recounted[node]) for node in prunings.nodes.tolist()
        ]
        self._outputs = np.array([node.outputs for node in nodes])
        self._is_wrong = np.array([[label != node.prediction for label in tree.classes] for node in nodes])
        self._name = self._score_name()

        self._by_size: dict[int, Flags] = {}
        wanted, is_leaf = np.inf, prunings.is_leaf
        for is_leaf in prunings:
            if (size := int(is_leaf.sum())) <= max(wanted, _EVERY_SIZE):
                self._by_size[size] = is_leaf
                wanted = size * _SPACING
        self._by_size[int(is_leaf.sum())] = is_leaf

    def collapsed(self, size: int) -> list[int]:
        """The decisions to collapse for one of the sizes plotted."""
        if size not in self._by_size:
            raise bad_field("size")
        return self._prunings.collapsed(self._by_size[size])

    def chart(self) -> Json:
        sizes = sorted(self._by_size)
        name, validation_stats = self._name, self._counted.validation_stats
        training = self._scores(self._counted.snapshot.stats, sizes)
        validation = self._scores(validation_stats, sizes) if validation_stats else [None] * len(sizes)
        points = [
            {
                "size": size,
                "training": trained,
                "validation": validated,
                "text": self._counted.words.say(
                    "size_point" if validated is None else "size_point_validated",
                    leaves=self._counted.words.count("n_leaves", size),
                    training=score_text(name, trained),
                    validation=score_text(name, validated),
                ),
            }
            for size, trained, validated in zip(sizes, training, validation, strict=True)
        ]
        sign = -1 if name == "cost" else 1
        judged = [(-sign * score, size) for size, score in zip(sizes, validation, strict=True) if score is not None]
        best = min(judged)[1] if judged else None
        # One leaf's score is that of no model at all, and on the scale it would flatten those that are compared.
        first = 1 if len(sizes) > _FEW_SIZES else 0
        known = [score for score in (*training[first:], *validation[first:]) if score is not None] or [0.0]
        known += [validation[0] or 0.0] if best == 1 else []
        levels = np.linspace(min(known), max(known), 3).tolist()
        return {
            "name": self._counted.words.say(name),
            "points": points,
            "levels": [(level, score_text(name, level)) for level in levels],
            "best": best,
            "bestText": self._counted.words.say("size_best", leaves=self._counted.words.count("n_leaves", best))
            if best
            else "",
        }

    def _score_name(self) -> str:
        """The score to plot. Accuracy says nothing of a tree whose leaves all predict one class."""
        tree = self._counted.tree
        if not tree.classes:
            return "r2"
        is_one_class = len({tree.node(leaf).prediction for leaf in tree.leaves}) == 1
        if len(tree.classes) == 2 and (tree.positive is not None or is_one_class):
            return "auc"
        return "accuracy" if set(tree.costs) == {1} else "cost"

    def _scores(self, stats: NodeStats, sizes: list[int]) -> list[float | None]:
        figures = stats.array_tree.stats[[stats.place[node] for node in self._prunings.nodes.tolist()]]
        return [self._score(figures, self._by_size[size]) for size in sizes]

    def _score(self, figures: Floats, is_leaf: Flags) -> float | None:
        tree, event = self._counted.tree, self._counted.event
        root, leaves, outputs = figures[0], figures[is_leaf], self._outputs[is_leaf]
        if not tree.classes:
            return score_of_means(root, leaves, outputs[:, 0]).r2
        if self._name == "auc" and event is not None:
            place = tree.classes.index(event)
            return auc_of(outputs[:, place], leaves[:, place], leaves[:, 1 - place])
        score = classification_score((leaves * self._is_wrong[is_leaf]).sum(axis=0), float(root.sum()), tree.costs)
        return score.accuracy if score.cost is None else score.cost
