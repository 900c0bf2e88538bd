"""The tree as nested `if` statements. A language gives its wording, and the functions that read a row."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import ClassVar

from graphtree.export.code.walk import Decision, Place, Way, aliases, written
from graphtree.export.leaf_values import LeafColumn, label_columns
from graphtree.outcomes import TIE
from graphtree.table import Feature, Value
from graphtree.tree import ROOT, Tree

# Parsers limit nesting, Python's to 100 levels, so a deeper part gets a function of its own.
_LEVELS = 32
Lines = list[str]


class Program(ABC):
    """The tree's function is a generator: it yields each leaf that a row reaches, or the generator of a deeper part."""

    indent: ClassVar[str]
    words: ClassVar[Mapping[str, str]]  # templates, which `python.py` shows in full
    header: ClassVar[str]
    readers: ClassVar[Mapping[str, str]]  # the source of `number`, `date`, `category` and `text`
    classifier: ClassVar[str]
    regressor: ClassVar[str]
    label: ClassVar[str]  # a function, from its `name` and the `pairs` of a leaf and its text
    footer: ClassVar[str]

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._deeper: list[Lines] = []

    @abstractmethod
    def literal(self, value: Value) -> str:
        """The only way by which a user's text gets into the source."""

    def reader(self, feature: Feature) -> str:
        """Which of `readers` reads the column."""
        return "category" if feature.has_categories else feature.kind

    def source(self) -> str:
        tree = self.tree
        functions = [self._function(Place(ROOT, 0, None), written(tree, self)), *reversed(self._deeper)]
        kinds = {kind for feature in tree.tested for kind in (feature.kind, self.reader(feature))}
        labels = label_columns(tree)
        constants, predicting, public = {"TIE": self.literal(TIE)}, self.regressor, ["predict", "leaf"]
        if tree.classes:  # Every other outcome predicts one number.
            constants |= {"CLASSES": self._list(tree.classes), "COSTS": self._list(tree.decision_costs)}
            constants["RELABELLED"] = self._list(tree.overruled)
            predicting, public = self.classifier, ["predict", "predict_proba", "leaf"]
        parts = [
            self.header,
            *("\n".join(function) for function in functions),
            "\n".join(self._say("let", *each) for each in constants.items()),
            predicting,
            *map(self._label, labels),
            self.words["exports"].format(", ".join([*public, *(label.name for label in labels)])),
            self.footer,
            *(reader for kind, reader in self.readers.items() if kind in kinds),
            "\n".join(self._columns()),
        ]
        return self.words["between"].join(part.strip("\n") for part in parts if part) + "\n"

    def leaf(self, place: Place) -> Lines:
        node = self.tree.node(place.node)
        outputs = [self._list(node.outputs)] if node.probabilities else [self.words["none"]] * len(_share(place))
        arguments = [str(place.node), self.literal(node.prediction), *outputs, *_share(place)]
        return [self._say("yield", f"Leaf({', '.join(arguments)})")]

    def decision(self, decision: Decision, below: list[Lines]) -> Lines:
        lines = self._divided(decision, below) if decision.divides else self._whole(decision, below)
        place = decision.place
        if place.depth % _LEVELS or not place.depth:
            return lines
        self._deeper.append(self._function(place, lines))
        return [self._say("yield", _call(place))]

    def _whole(self, decision: Decision, below: list[Lines]) -> Lines:
        """A decision that divides no row. Past two ways each has its own `if`, as parsers nest each `else if`."""
        ways = decision.ways
        if len(ways) > 2:
            tests = [self._test(decision, way, self._unlisted(decision)) for way in ways]
            return [line for test, body in zip(tests, below, strict=True) for line in self._if(test, body)]
        # Of two groups of categories, the one that takes the unlisted ones is just "the rest".
        first = int(decision.feature.has_categories and ways[0].missing_share == 1)
        test = self._test(decision, ways[first], self._unlisted(decision))
        otherwise = self._block(self.words["else"], below[1 - first])
        return [self._say("if", test), *self._indented(below[first]), *otherwise]

    def _divided(self, decision: Decision, below: list[Lines]) -> Lines:
        unknown = f"unknown_{decision.place.node}"
        lines = [self._say("let", unknown, self._unlisted(decision))]
        for way, body in zip(decision.ways, below, strict=True):
            if way.missing_share:
                part = self._say("either", unknown, self.literal(way.missing_share), "1")
                body = [self._say("let", *_share(way.place), " * ".join([*_share(decision.place), part])), *body]
            lines += self._if(self._test(decision, way, unknown), body)
        return lines

    def _test(self, decision: Decision, way: Way, unlisted: str) -> str:
        feature = decision.feature
        cell = self._cell(feature)
        if not way.lists_values:
            return unlisted if way.missing_share else self.literal(False)
        if way.categories:
            tests = [self._among(cell, way.categories)]
        else:
            ends = [(sign, end) for sign, end in ((">", way.low), ("<=", way.high)) if end is not None]
            tests = [f"{cell} {sign} {self._threshold(feature, end)}" for sign, end in ends]
            if not way.missing_share:
                tests.insert(0, self._say("known", cell))
        test = self.words["and"].join(tests) or self.literal(True)
        if not way.missing_share:
            return test
        return self._say("or", unlisted, f"({test})" if len(tests) > 1 else test)

    def _unlisted(self, decision: Decision) -> str:
        cell = self._cell(decision.feature)
        if len(decision.listed) == len(decision.feature.categories):
            return self._say("missing", cell)
        return self._say("not among", cell, self._items(decision.listed))

    def _among(self, cell: str, categories: tuple[Value, ...]) -> str:
        return self._say("equals" if len(categories) == 1 else "among", cell, self._items(categories))

    def _cell(self, feature: Feature) -> str:
        return f"row[{self.literal(feature.name)}]"

    def _threshold(self, feature: Feature, end: float) -> str:
        return f"date({self.literal(feature.decode(end))})" if feature.kind == "date" else self.literal(end)

    def _columns(self) -> Lines:
        entries = []
        for feature in self.tree.tested:
            reader = self.reader(feature)
            if feature.has_categories:
                pairs = ", ".join(self._list(pair) for pair in aliases(feature))
                reader = f"category({self._list(feature.categories)}, [{pairs}])"
            markers = self._list([*feature.missing_markers, *feature.marked_numbers])
            entries.append(f"[{self.literal(feature.name)}, {reader}, {markers}],")
        comment = self._say("comment", "Each column that the tree tests, how to read it, and what marks a gap in it.")
        return [comment, self._say("let", "COLUMNS", "\n".join(["[", *self._indented(entries), "]"]))]

    def _label(self, column: LeafColumn) -> str:
        pairs = [self._list([leaf, text]) for leaf, text in column.values.items() if text is not None]
        return self.label.format(name=column.name, table=column.name.upper(), pairs=", ".join(pairs))

    def _function(self, place: Place, body: Lines) -> Lines:
        return self._block(self._say("function", _call(place)), body)

    def _if(self, test: str, body: Lines) -> Lines:
        return self._block(self._say("if", test), body)

    def _block(self, opening: str, body: Lines) -> Lines:
        return [opening, *self._indented(body), *self.words["end"].split()]

    def _indented(self, lines: Lines) -> Lines:
        return [self.indent + line for line in lines]

    def _list(self, values: Iterable[Value]) -> str:
        return f"[{self._items(values)}]"

    def _items(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.literal, values))

    def _say(self, word: str, *parts: str) -> str:
        return self.words[word].format(*parts)


def _share(place: Place) -> list[str]:
    """The variable that holds the share of the row that gets here, unless that is always all of it."""
    return [] if place.divided is None else [f"share_{place.divided}"]


def _call(place: Place) -> str:
    return f"{f'node_{place.node}' if place.depth else 'tree'}({', '.join(['row', *_share(place)])})"
