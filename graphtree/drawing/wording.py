"""What a picture says, in every file type."""

from collections import Counter
from dataclasses import dataclass
from typing import cast

from graphtree.drawing.folding import Item
from graphtree.drawing.subject import Subject
from graphtree.language import Language, phrase
from graphtree.outcomes import TIE
from graphtree.queries.measuring import measure_words, recorded_measures
from graphtree.table import Value, is_missing, plain
from graphtree.text import percent, printable, rounded, visible
from graphtree.tree import (
    DIVIDED_NOTE,
    ROOT,
    Node,
    ShownBranch,
    Tree,
    leaves_reached,
    path_conditions,
    prediction_from,
    rule_text,
    significance_words,
)

ALGORITHM_NAMES = {"id3": "ID3", "c4.5": "C4.5", "cart": "CART", "chaid": "CHAID"}
_MOST_LISTED = 8
# By criterion: what a node's impurity is, and its gain.
_MEASURES = {
    "entropy": (phrase("entropy"), phrase("gain")),
    "gain_ratio": (phrase("entropy"), phrase("gain ratio")),
    "gini": (phrase("Gini"), phrase("Gini gain")),
    **dict.fromkeys(("poisson", "deviance"), (phrase("deviance"), phrase("deviance drop"))),
    "variance": (phrase("variance"), phrase("variance drop")),
}
_OTHER_MEASURES = (phrase("impurity"), phrase("impurity drop"))


@dataclass(frozen=True)
class NodeWords:
    name: str  # the column or the prediction
    headline: str  # the name, or a leaf's rate of the event
    figures: list[str]
    notes: list[str]
    validation: list[str]  # the same figures, of those rows
    working: list[str]  # CHAID's test, and its impurity and gain


@dataclass(frozen=True)
class BranchWords:
    values: list[str]
    notes: list[str]
    comma: str  # A value that holds one is in quotes.

    def __str__(self) -> str:
        return " ".join([self.comma.join(self.values), *self.notes]).strip()


def class_counts(subject: Subject, item: Item) -> dict[Value, float]:
    """The classes that are present, in the order of the bar."""
    each = [subject.tree.node(node).counts for node in item.nodes]
    total: Counter[Value] = Counter()
    for counts in each if None not in each else ():
        total.update({label: size for label, size in (counts or {}).items() if size})
    return {label: total[label] for label in subject.palette.classes if label in total}


def node_words(subject: Subject, item: Item) -> NodeWords:
    if item not in subject.worded:
        subject.worded[item] = _node_words(subject, item)
    return cast(NodeWords, subject.worded[item])


def _node_words(subject: Subject, item: Item) -> NodeWords:
    tr = subject.language
    rows = subject.rows(item.nodes)
    if item.is_bundle:
        name = tr("{n:,} more branches", n=len(item.nodes))
        return NodeWords(name, name, [] if rows is None else [tr.rows(rows) if rows else tr("no rows")], [], [], [])
    node, is_leaf = subject.tree.node(item.node), subject.tree.is_leaf(item.node)
    name = visible(node.label)
    headline, figures, notes = subject.outcome.card(node, is_leaf, tr, leads_with_level=bool(subject.rates))
    if is_leaf and subject.rates and node.rows and subject.sole_prediction is None:
        figures.append(tr("predicts {label}", label=tr.class_name(node.prediction)))
    notes = [tr("set by hand")] if node.pinned else list(notes)
    figures += measure_words(recorded_measures(subject.tree, [item.node]))
    if node.action is not None:
        headline = f"{headline} → {visible(node.action)}"
    if item.node in subject.seldom:
        notes.append(tr("comes back in {share} of refits", share=percent(subject.seldom[item.node])))
    working = [*significance_words(node), *_working(subject, node)]
    return NodeWords(name, headline, figures, notes, _validation_figures(subject, item.node), working)


def _working(subject: Subject, node: Node) -> list[str]:
    """An impurity without a unit is given to three places, as the books print it."""
    if subject.criterion is None or not node.rows:
        return []
    spell = rounded if subject.outcome.criterion else "{:z.3f}".format
    measures = zip(_MEASURES.get(subject.criterion, _OTHER_MEASURES), (node.impurity, node.gain), strict=True)
    return [f"{subject.language(name)} {spell(figure)}" for name, figure in measures if figure is not None]


def _validation_figures(subject: Subject, node: int) -> list[str]:
    if subject.validation is None:
        return []
    tr, outcome = subject.language, subject.outcome
    rows, level = subject.validation_levels[node]
    if not rows or level != level:
        return [tr("validation: {figure}", figure=tr.rows(rows) if rows else tr("no rows"))]
    mark = " *" if node in subject.flagged else ""
    is_fraction = outcome.LEVEL.unit == "rate" and not subject.validation.is_weighted
    return [
        tr("validation: {figure}", figure=outcome.spelt(level) + mark),
        tr("of {rows}" if is_fraction else "over {rows}", rows=tr.rows(rows)),
        *(f"· {words}" for words in measure_words(subject.validation.measure_sums([node]))),
    ]


def branch_words(subject: Subject, item: Item) -> BranchWords:
    """The words on the branch that leads to an item, which has a parent."""
    assert item.parent is not None
    shown = [subject.branches[node] for node in item.nodes]
    values = [printable(text) for each in shown for text in each.values]
    missing = round(sum(each.branch.missing_share for each in shown), 12)
    # A bundle's note is that of one branch that takes all that its members do.
    widest = max((each.branch for each in shown), key=lambda branch: not branch.is_for_missing)
    tr = subject.language
    notes = [ShownBranch(widest._replace(missing_share=missing), any(each.takes_others for each in shown), tr).note]
    if 0 < (share := sum(subject.reached.get(node, 0) for node in item.nodes)) < 1 - TIE:
        notes.append(tr("{share} of this row", share=percent(share)))
    return BranchWords(values, [note for note in notes if note], tr.comma)


def title_of(subject: Subject) -> str:
    if subject.title is None:
        return subject.language("Decision tree for {target}", target=visible(subject.tree.target))
    return "\n".join(map(printable, subject.title.splitlines()))


def summary(subject: Subject) -> list[str]:
    """The paragraphs under the title."""
    tr = subject.language
    rows, validation, sole = subject.rows([ROOT]), subject.validation, subject.sole_prediction
    facts = [
        ALGORITHM_NAMES.get(subject.tree.algorithm or "", ""),
        "" if rows is None else tr.count(rows, "{n} training row", "{n} training rows"),
        "" if validation is None else tr.count(validation.observations, "{n} validation row", "{n} validation rows"),
        tr.leaves(len(subject.tree.leaves)),
        "" if sole is None else tr("every leaf predicts {label}", label=tr.class_name(sole)),
    ]
    paragraphs = [
        *(" · ".join(filter(None, line)) for line in (facts, role_words(subject.tree, tr))),
        _costs(subject),
        _part(subject),
        _highlighted(subject),
    ]
    return [printable(paragraph) for paragraph in paragraphs if paragraph]


def role_words(tree: Tree, tr: Language) -> list[str]:
    """What a reader must know of training's weights and groups."""
    words = []
    if tree.is_weighted:
        name = tree.roles["sample_weight"]
        words.append(tr("weighted") if name is None else tr("weighted by {column}", column=visible(name)))
    if groups := tree.node(ROOT).groups:
        count, name = tr.count(groups, "{n} group", "{n} groups"), tree.roles.get("groups")
        words.append(count if name is None else tr("{groups} by {column}", groups=count, column=visible(name)))
    return words


def footnotes(subject: Subject, items: list[Item]) -> list[str]:
    tr = subject.language
    notes = [tr(DIVIDED_NOTE)] if subject.tree.divides_missing else []
    notes += subject.outcome.notes(subject.tree.node(ROOT), tr) + subject.outcome.picture_notes(subject.tree.target, tr)
    if (root := subject.tree.node(subject.root)).p_value is not None:
        plain = phrase("Each p-value has Bonferroni's adjustment.")
        effective = phrase("Each p-value has Bonferroni's adjustment, and rests on the effective sample size.")
        notes.append(tr(plain if root.effective_rows is None else effective))
    if any(item.node in subject.flagged and not item.is_bundle for item in items):
        notes.append(tr("* Validation differs from training beyond chance."))
    if subject.validation is not None and subject.validation.lacks_weights:
        notes.append(tr("Validation has no weights, so it is tested against training's unweighted figures."))
    if folded := sum(item.folded_leaves for item in items):
        leaves = subject.leaves_under[subject.root]
        note = tr(
            "Folds hold all {leaves}." if folded == leaves else "Folds hold {n:,} of the {leaves}.",
            n=folded,
            leaves=tr.leaves(leaves),
        )
        notes.append(note)
    return notes


def _costs(subject: Subject) -> str:
    tree, tr = subject.tree, subject.language
    if len(set(tree.costs)) < 2:
        return ""
    if subject.cut_off:
        event, other = map(visible, subject.palette.classes)
        return tr(
            "A missed “{event}” costs {ratio} times a missed “{other}”, so a leaf says “{event}” above {share}.",
            event=event,
            other=other,
            ratio=rounded(1 / subject.cut_off[1] - 1),
            share=cut_off_text(subject.cut_off[1]),
        )
    costs = sorted(zip(tree.classes, tree.costs, strict=True), key=lambda pair: -pair[1])
    listed = [f"{visible(label)} {rounded(cost)}" for label, cost in costs]
    return tr("The cost of missing a class: {costs}.", costs=_first_few(listed, tr))


def cut_off_text(share: float) -> str:
    return f"{share * 100:.3g}%"


def _part(subject: Subject) -> str:
    if subject.root == ROOT:
        return ""
    conditions = next(above for node, above in path_conditions(subject.tree) if node == subject.root)
    tr = subject.language
    return tr("The part from #{node}, where {rule}.", node=subject.root, rule=rule_text(conditions, tr))


def _highlighted(subject: Subject) -> str:
    tree, reached, tr = subject.tree, subject.reached, subject.language
    if not reached:
        return ""
    leaves = leaves_reached(tree, reached)
    asked = dict.fromkeys(tree.split(node).feature.name for node in reached if node not in leaves)
    cells = [
        tr("{name} is missing", name=name)
        if is_missing(cell := subject.cells[name])
        else f"{name} = {visible(plain(cell, name))}"
        for name in asked
    ]
    prediction = tree.outcome.label(prediction_from(tree, leaves))
    return tr(
        "{opening}: {cells} → {prediction}, at {leaves}.",
        opening=tr("Highlighted row" if subject.root in reached else "The highlighted row does not reach this part"),
        cells=_first_few(cells, tr) or tr("any row"),
        prediction=prediction,
        leaves=_first_few([f"#{leaf}" for leaf in leaves], tr),
    )


def _first_few(words: list[str], tr: Language) -> str:
    return tr.first_few(words[:_MOST_LISTED], len(words))
