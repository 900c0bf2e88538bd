"""The score of each pruning of a tree, on the training and the validation rows."""

import numpy as np

from graphtree.arrays import Flags
from graphtree.editing.sizes import Prunings
from graphtree.queries.sample import Sample
from graphtree.tree import Node
from graphtree.workbench.counted_tree import CountedTree, Json
from graphtree.workbench.messages import bad_field
from graphtree.workbench.overview import score_text, training_scores

# Past so many leaves, the sizes plotted are a share apart.
_EVERY_SIZE, _SPACING = 40, 0.96
_FEW_SIZES = 4


class SizePlot:
    """The header's leading score, as it would be at each size. Arrays are by node, in preorder."""

    def __init__(self, counted: CountedTree) -> None:
        self._counted = counted
        self._prunings = prunings = Prunings(counted.snapshot)
        tree, recounted = counted.tree, counted.snapshot.stats.attributes()
        self._nodes = prunings.nodes.tolist()
        nodes = [tree.node(node) if tree.is_leaf(node) else Node.of(recounted[node]) for node in self._nodes]
        self._outputs = np.array([node.outputs for node in nodes])
        self._guesses = counted.outcome.guesses([node.prediction for node in nodes])
        self._score = next(iter(training_scores(counted)))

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
        words, sample, statistic = self._counted.words, self._counted.sample, self._score
        sizes = sorted(self._by_size)
        prunings = [self._by_size[size] for size in sizes]
        training = self._training(prunings)
        validation = self._validation(sample, prunings) if sample else [None] * len(sizes)
        points = [
            {
                "size": size,
                "training": trained,
                "validation": validated,
                "text": words.say(
                    "size_point" if validated is None else "size_point_validated",
                    leaves=words.count("n_leaves", size),
                    training=score_text(statistic, trained),
                    validation=score_text(statistic, validated),
                ),
            }
            for size, trained, validated in zip(sizes, training, validation, strict=True)
        ]
        sign = 1 if statistic.lower_is_better else -1
        judged = [(sign * score, size) for size, score in zip(sizes, validation, strict=True) if score is not None]
        best = min(judged)[1] if judged else None
        # One leaf's score is that of no model at all, and on the scale it would flatten those that are compared.
        first = 1 if len(sizes) > _FEW_SIZES else 0
        known = [score for score in (*training[first:], *validation[first:]) if score is not None] or [0.0]
        known += [validation[0] or 0.0] if best == 1 else []
        levels = np.linspace(min(known), max(known), 3).tolist()
        return {
            "name": words.language(statistic.heading),
            "points": points,
            "levels": [(level, score_text(statistic, level)) for level in levels],
            "best": best,
            "bestText": words.say("size_best", leaves=words.count("n_leaves", best)) if best else "",
        }

    def _training(self, prunings: list[Flags]) -> list[float | None]:
        """The scores from the leaves' sums, so that each part of a divided row is scored by itself."""
        sums, outcome = self._counted.training(self._nodes).sums, self._counted.outcome
        scores = (outcome.scores(sums[each], self._outputs[each], self._guesses[each]) for each in prunings)
        return [score.get(self._score.name) for score in scores]

    def _validation(self, sample: Sample, prunings: list[Flags]) -> list[float | None]:
        """The scores as `evaluate` gives them, in which a divided row is scored by its one blended prediction.

        Each node is a group of the rows that end whole in it, and each divided row is a group after those.
        """
        outcome, count = self._counted.about(sample.outcome), len(self._nodes)
        rows, flat_places, shares = sample.routed.all_parts()
        places = np.argsort(sample.places(self._nodes))[flat_places]
        is_part = np.bincount(rows)[rows] > 1
        divided, owners = np.unique(rows[is_part], return_inverse=True)
        groups = np.zeros(len(sample), np.int64)
        groups[rows], groups[divided] = places, count + np.arange(len(divided))
        sums = outcome.sums(sample.actual, groups, count + len(divided), sample.design.frequency, sample.design.weights)
        is_occupied = np.bincount(groups, minlength=len(sums)) > 0
        scores = []
        for is_leaf in prunings:
            heirs = np.maximum.accumulate(is_leaf * np.arange(count))  # the leaf that a node has become part of
            blends = np.zeros((len(divided), outcome.width))
            np.add.at(blends, owners, shares[is_part, None] * self._outputs[heirs[places[is_part]]])
            # Rounded, so that a row whose parts have come together in one leaf ties with its other rows.
            outputs = np.vstack([self._outputs[heirs], blends])
            outputs = outputs.round(12) if len(divided) and np.abs(outputs).max() <= 1 else outputs
            guesses = np.concatenate([self._guesses[heirs], outcome.decide(blends)])
            scores.append(outcome.scores(*(each[is_occupied] for each in (sums, outputs, guesses))))
        return [score.get(self._score.name) for score in scores]
