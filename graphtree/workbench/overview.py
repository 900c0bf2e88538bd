"""What the page shows of the whole tree: its picture, its scores and its history."""

import math

from graphtree.drawing.captions import legend_keys
from graphtree.drawing.folding import Item, items_of, unfolded
from graphtree.drawing.tree_view import drawing_of, inline_key
from graphtree.editing.history import History, Step
from graphtree.outcomes import Statistic
from graphtree.queries.summaries import leaf_guesses, leaf_outputs
from graphtree.text import amount, visible
from graphtree.tree import ROOT, line_of
from graphtree.workbench.cards import SPACING, SmallDiagram
from graphtree.workbench.counted_tree import CountedTree, Json
from graphtree.workbench.phrases import Words

# Of a larger tree only so many nodes are drawn at first, and the page asks for the rest as folds are opened.
_FIRST_NODES = 50
_MOST_NODES = 20_000
_MOST_ABREAST = 7  # branches of the root, past which the tree lies on its side
_MOST_CUTS = 5  # in a step's title

# By sample, with the leading score first.
Scores = dict[str, dict[Statistic, float | None]]


def picture(counted: CountedTree, view: Json) -> Json:
    """The tree's drawing and legend.

    `view` has the page's `direction`, its `selected` node, and the decisions that it has `opened`, or "all".
    """
    subject, tree = counted.subject, counted.tree
    direction = view.get("direction") or ("TB" if len(tree.children(ROOT)) <= _MOST_ABREAST else "LR")
    selected = view["selected"] if view.get("selected") in tree else ROOT
    opened = view.get("opened", [])
    most, opened = (_MOST_NODES, []) if opened == "all" else (_FIRST_NODES, opened)
    items = _shown(counted, most, opened, selected)
    drawing = drawing_of(SmallDiagram(counted, direction, items), items, {item.parent for item in items}, has_more=True)
    drawing["gaps"] = SPACING
    for node, item in zip(drawing["nodes"], items, strict=True):
        node["isFlagged"] = item.node in subject.flagged and not item.is_bundle
    return {
        "drawing": drawing,
        "direction": direction,
        "selected": selected,
        "legend": "".join(map(inline_key, legend_keys(subject, items[:1]))),
        "flagKey": counted.words.say("flag_key") if subject.flagged else "",
    }


def _shown(counted: CountedTree, most: int, opened: list[int], selected: int) -> list[Item]:
    tree = counted.tree
    shown = {item.node for item in unfolded(counted.subject, most) if not item.is_bundle}
    shown.update(child for node in opened if node in tree for child in tree.children(node))
    for node in tree.path(selected):
        shown.add(node)
        shown.update(tree.children(node)[:_FIRST_NODES])
    return items_of(counted.subject, shown)


def training_scores(counted: CountedTree) -> dict[Statistic, float | None]:
    """The scores that the header has room for. The first is one that the leaves' sums give."""
    tree, outcome = counted.tree, counted.outcome
    score = outcome.scores(counted.training(tree.leaves).sums, leaf_outputs(tree), leaf_guesses(tree))
    known = outcome.known_scores(score)
    # The first scores judge a ranking, and the last the predictions themselves.
    shown = dict.fromkeys([*known[:2], known[-1]] if outcome.is_ranked else reversed(known))
    if lacking := [each for each in outcome.SCORES if each.name in outcome.SCORES_OF_RANKS and each not in shown]:
        table, (rows, leaves, shares) = counted.snapshot.stats.given, counted.snapshot.stats.parts(tree.leaves)
        score |= outcome.row_scores(table.y[rows], shares * table.row_weights[rows], leaves, leaf_outputs(tree))
    return {statistic: score.get(statistic.name) for statistic in [*shown, *lacking]}


def scores(counted: CountedTree) -> Scores:
    training, sample = training_scores(counted), counted.sample
    if sample is None:
        return {"training": training}
    score = sample.score(counted.about(sample.outcome))
    return {"training": training, "validation": {statistic: score.get(statistic.name) for statistic in training}}


def scoreboard(steps: list[Scores], words: Words) -> list[Json]:
    """The last step's scores, each with its change since the step before."""
    now, before = steps[-1], steps[-2] if len(steps) > 1 else {}
    board: list[Json] = [{"name": each.name, "title": words.language(each.heading)} for each in now["training"]]
    for sample, own in now.items():
        for entry, (statistic, score) in zip(board, own.items(), strict=True):
            change = _change(statistic, before.get(sample, {}).get(statistic), score)
            entry[sample] = {"text": score_text(statistic, score), "change": change}
    return board


def change_text(before: Scores, now: Scores, words: Words) -> str:
    """What an edit did to the leading score, on the validation rows if there are any."""
    sample, statistic = _leader(now)
    old, new = (score_text(statistic, each.get(sample, {}).get(statistic)) for each in (before, now))
    names = {"score": words.language(statistic.heading), "sample": words.say(sample)}
    return words.say("score_same" if old == new else "score_changed", before=old, after=new, **names)


def _change(statistic: Statistic, before: float | None, now: float | None) -> Json | None:
    if before is None or now is None or score_text(statistic, before) == score_text(statistic, now):
        return None
    # Rounded first, so that it is the difference of the two figures that were shown.
    largest = max(abs(before), abs(now))
    digits = max(3 - math.floor(math.log10(largest)), 0) if statistic.unit == "number" else 3
    before, now = round(before, digits), round(now, digits)
    return {
        "text": ("+" if now > before else "−") + score_text(statistic, abs(now - before)).removesuffix("%"),
        "isBetter": (now < before) == statistic.lower_is_better,
    }


def score_text(statistic: Statistic, score: float | None) -> str:
    return "–" if score is None else statistic.text(score)


def heading(counted: CountedTree, source: str) -> Json:
    tree, sample, words = counted.tree, counted.sample, counted.words
    training = amount(tree.node(ROOT).rows or 0)
    if sample is None:
        sizes = words.say("sizes", training=training)
    else:
        sizes = words.say("sizes_validated", training=training, validation=amount(sample.observations))
    weights = words.say("weighted") if tree.is_weighted else ""
    return {
        "target": visible(tree.target),
        "source": " · ".join(filter(None, [source and visible(source), sizes, weights])),
        "leaves": amount(len(tree.leaves)),
        "hasValidation": sample is not None,
    }


def steps(history: History, scores: list[Scores], words: Words) -> Json:
    """The steps of the history. One that no page has shown has no scores."""
    return {
        "steps": [
            {
                "title": step_title(step, words),
                "leaves": words.count("n_leaves", len(step.tree.leaves)),
                "score": _leading(own, words),
            }
            for step, own in zip(history.steps, scores, strict=True)
        ],
        "position": history.position,
    }


def _leader(scores: Scores) -> tuple[str, Statistic]:
    """The sample that counts most, which is validation if there is any, and its first score."""
    sample = list(scores)[-1]
    return sample, next(iter(scores[sample]))


def _leading(scores: Scores, words: Words) -> Json | None:
    if not scores:
        return None
    sample, statistic = _leader(scores)
    score = scores[sample][statistic]
    return {"sample": sample, "text": f"{words.language(statistic.heading)} {score_text(statistic, score)}"}


def step_title(step: Step, words: Words) -> str:
    """A step's title: the phrase of its method, filled in with its arguments. One with no phrase shows its code."""
    if not step.edits:
        return words.say("step_start")
    method, given, at = step.edits[0]["method"], step.edits[0]["args"], step.edits[0]["options"].get("at")
    if method == "collapse" and isinstance(given[0], list):
        return words.say("step_collapse_many")
    if method == "assign" and given[1] is None:
        given = [given[0], "–"]
    if f"step_{method}" not in words.phrases:
        return line_of(step.edits[0]).removeprefix("editor.")
    cuts = at if isinstance(at, list) else [at]
    if not any(isinstance(cut, list | dict | None) for cut in cuts):
        texts = words.language.first_few([visible(cut) for cut in cuts[:_MOST_CUTS]], len(cuts))
        return words.say("step_split_at", *map(visible, given), texts)
    return words.say(f"step_{method}", *map(visible, given))
