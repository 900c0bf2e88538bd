"""What the page shows of the whole tree: its picture, its scores and its history."""

import ast
import math
from typing import Any

from graphtree.arrays import Floats
from graphtree.drawing.captions import legend_keys
from graphtree.drawing.folding import Item, items_of, unfolded
from graphtree.drawing.tree_view import drawing_of, inline_key
from graphtree.editing.history import History, Step
from graphtree.kernels.partition import MEAN, SQUARES, WEIGHT
from graphtree.queries.evaluation import evaluation_of, training_score
from graphtree.queries.summaries import leaf_figure
from graphtree.text import amount, rounded, visible
from graphtree.tree import ROOT, Score, regression_score
from graphtree.workbench.cards import SPACING, SmallDiagram
from graphtree.workbench.counted_tree import CountedTree, Json
from graphtree.workbench.phrases import Words

# Of a larger tree only so many nodes are drawn at first, and the page asks for the rest as folds are opened.
_FIRST_NODES = 50
_MOST_NODES = 20_000
_MOST_ABREAST = 7  # branches of the root, past which the tree lies on its side
_MOST_CUTS = 5  # in a step's title
_LESS_IS_BETTER = ("rmse", "cost", "log_loss")

# By sample and then by name, with the leading score first.
Scores = dict[str, dict[str, float | None]]


def picture(counted: CountedTree, view: Json) -> Json:
    """The tree's drawing and legend.

    `view` has the page's `direction`, its `selected` node, and the decisions that it has `opened`, or "all".
    """
    subject, tree = counted.subject, counted.tree
    direction = view.get("direction") or ("TB" if len(tree.children(ROOT)) <= _MOST_ABREAST else "LR")
    selected = view["selected"] if view.get("selected") in tree else ROOT
    opened = view.get("opened", [])
    items = (
        _shown(counted, _MOST_NODES, [], selected)
        if opened == "all"
        else _shown(counted, _FIRST_NODES, opened, selected)
    )
    drawing = drawing_of(SmallDiagram(counted, direction), items, {item.parent for item in items}, has_more=True)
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


def scores(counted: CountedTree) -> Scores:
    tree = counted.tree
    training = _training_score(counted)
    validation = counted.sample and evaluation_of(counted.sample)
    if not tree.classes:
        names = ["r2", "rmse"]
    else:
        names = [*(["auc", "ks"] if len(tree.classes) == 2 else []), "accuracy" if training.cost is None else "cost"]
        names += ["log_loss"] if len(tree.classes) > 2 else []
    samples = {"training": training} | ({} if validation is None else {"validation": validation})
    return {sample: {name: getattr(score, name) for name in names} for sample, score in samples.items()}


def scoreboard(steps: list[Scores], words: Words) -> list[Json]:
    """The last step's scores, each with its change since the step before."""
    now, before = steps[-1], steps[-2] if len(steps) > 1 else {}
    board: list[Json] = [{"name": name, "title": words.say(name)} for name in now["training"]]
    for sample, own in now.items():
        for entry, (name, score) in zip(board, own.items(), strict=True):
            change = _change(name, before.get(sample, {}).get(name), score)
            entry[sample] = {"text": score_text(name, score), "change": change}
    return board


def change_text(before: Scores, now: Scores, words: Words) -> str:
    """What an edit did to the leading score, on the validation rows if there are any."""
    sample = list(now)[-1]
    name = next(iter(now[sample]))
    texts = [score_text(name, each[sample][name]) for each in (before, now)]
    key = "score_same" if texts[0] == texts[1] else "score_changed"
    return words.say(key, score=words.say(name), sample=words.say(sample), before=texts[0], after=texts[1])


def _change(name: str, before: float | None, now: float | None) -> Json | None:
    if before is None or now is None or score_text(name, before) == score_text(name, now):
        return None
    # Rounded first, so that it is the difference of the two figures that were shown.
    digits = max(3 - math.floor(math.log10(max(before, now))), 0) if name in ("rmse", "cost") else 3
    before, now = round(before, digits), round(now, digits)
    return {
        "text": ("+" if now > before else "−") + score_text(name, abs(now - before)).removesuffix("%"),
        "isBetter": (now < before) == (name in _LESS_IS_BETTER),
    }


def score_text(name: str, score: float | None) -> str:
    if score is None:
        return "–"
    return f"{score:.1%}" if name == "accuracy" else rounded(score) if name in ("rmse", "cost") else f"{score:z.3f}"


def _training_score(counted: CountedTree) -> Score:
    tree, stats = counted.tree, counted.snapshot.stats
    if tree.classes:
        return training_score(tree, counted.event)
    # From the rows, as a leaf that was set by hand does not record their mean.
    leaves = stats.array_tree.stats[[stats.place[leaf] for leaf in tree.leaves]]
    return score_of_means(stats.stats(ROOT), leaves, leaf_figure(tree, "prediction"))


def score_of_means(root: Floats, leaves: Floats, predictions: Floats) -> Score:
    """A regression's score, from the statistics of the rows at the root and in each leaf."""
    errors = leaves[:, SQUARES].sum() + leaves[:, WEIGHT] @ (leaves[:, MEAN] - predictions) ** 2
    return regression_score(float(errors), float(root[SQUARES]), float(root[WEIGHT]))


def heading(counted: CountedTree, source: str) -> Json:
    training = amount(counted.tree.node(ROOT).rows or 0)
    if counted.sample is None:
        sizes = counted.words.say("sizes", training=training)
    else:
        sizes = counted.words.say("sizes_validated", training=training, validation=amount(len(counted.sample)))
    return {
        "target": visible(counted.tree.target),
        "source": " · ".join(filter(None, [source and visible(source), sizes])),
        "leaves": amount(len(counted.tree.leaves)),
        "hasValidation": counted.sample is not None,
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


def _leading(scores: Scores, words: Words) -> Json | None:
    if not scores:
        return None
    sample = "validation" if "validation" in scores else "training"
    name, score = next(iter(scores[sample].items()))
    return {"sample": sample, "text": f"{words.say(name)} {score_text(name, score)}"}


def step_title(step: Step, words: Words) -> str:
    """A step's title, from the method and the arguments of its edit."""
    if not step.lines:
        return words.say("step_start")
    call: Any = ast.parse(step.lines[0], mode="eval").body
    if call.func.attr == "collapse" and isinstance(call.args[0], ast.List):
        return words.say("step_collapse_many")
    given = [visible(ast.literal_eval(each)) for each in call.args if not isinstance(each, ast.Attribute)]
    if cuts := _cuts(call):
        return words.say("step_split_at", *given, words.language.first_few(cuts[:_MOST_CUTS], len(cuts)))
    return words.say(f"step_{call.func.attr}", *given)


def _cuts(call: ast.Call) -> list[str]:
    """Those of a split, if it has thresholds and not groups."""
    for at in (keyword.value for keyword in call.keywords if keyword.arg == "at"):
        parts = at.elts if isinstance(at, ast.List) else [at]
        if all(isinstance(part, ast.Constant | ast.UnaryOp) for part in parts):
            return [visible(ast.literal_eval(part)) for part in parts]
    return []
