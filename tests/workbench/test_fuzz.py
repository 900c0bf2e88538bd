"""Mutations of the page's own messages. Each gets a result or a clear refusal, and the tree stays whole."""

import copy
import random

import pytest

from graphtree import DecisionTree, PoissonTree, RegressionTree, SurvivalTree, UpliftTree
from tests.editing.naive import contents
from tests.workbench.test_messages import asker

SEED, TURNS = 0, 150
CUTS = {"cuts": ["20000", "30000"], "missing": "auto"}
GROUPS = {"groups": [[0, 1], [2], [3, 4]], "missing": 1}
VIEW = {"selected": 1, "opened": [0], "direction": "LR", "tab": "segments"}
MESSAGES = [
    {"type": "state", "view": VIEW},
    {"type": "node", "node": 0},
    {"type": "rows", "node": 0, "start": 50},
    {"type": "column", "node": 0, "column": 2},
    {"type": "preview", "node": 0, "column": 0, "draft": CUTS, "active": 1},
    {"type": "preview", "node": 0, "column": 0, "draft": CUTS, "add": True},
    {"type": "preview", "node": 0, "column": 1, "draft": GROUPS, "best": 3},
    {"type": "preview", "node": 0, "column": 4, "draft": GROUPS},
    {"type": "split", "node": 0, "column": 0, "draft": CUTS, "view": VIEW},
    {"type": "split", "node": 1, "column": 1, "draft": GROUPS},
    {"type": "split", "node": 2, "column": 2, "draft": {"cuts": ["2023-01-01"], "missing": "own"}},
    {"type": "split", "node": 0, "column": 4, "draft": {"cuts": ["B"], "missing": 0}},
    {"type": "grow", "node": 1, "how": "all", "max_leaf_nodes": "3", "min_samples_leaf": "5", "max_depth": ""},
    {"type": "grow", "node": 2, "how": "validated", "max_depth": "1"},
    {"type": "relabel", "node": 1, "prediction": 1},
    {"type": "collapse", "node": 1},
    {"type": "measure", "name": "owed", "how": "ratio", "columns": ["income", "income"], "label": 1},
    {"type": "measure", "name": "", "how": "sum", "columns": ["income"]},
    {"type": "assign", "node": 1, "action": "refer"},
    {"type": "cutoff", "leaf": 2, "above": "decline", "below": ""},
    {"type": "best", "actions": ["accept", "decline"], "payoffs": ["income", "20,000"]},
    {"type": "checks", "by": "grade"},
    {"type": "resize", "size": 2},
    {"type": "go", "position": 1},
    {"type": "export", "kind": "code", "form": "python"},
    {"type": "save", "replace": False},
    *({"type": kind} for kind in ("segments", "policy", "sizes", "merge", "prune", "undo", "redo")),
]
NUMBERS = [0, 1, 2, 3, 4, 7, -1, 10**6, 10**30, 0.5]
TEXTS = ["", " ", "0", "-1", "2", "1e999", "nan", "B", "E", "own", "all", "2023-02-30", "北京", "\0", "\ud800", "{0}"]
OTHERS = [None, True, [], [[]], {}, float("nan"), CUTS, GROUPS]


def places(value):
    """Each container inside a message, with each of its keys."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def mutated(message, choices):
    message = copy.deepcopy(message)
    container, key = choices.choice(list(places(message)))
    roll = choices.random()
    if roll < 0.15 or key == "type":
        return message | ({"type": choices.choice(MESSAGES)["type"]} if roll < 0.1 else {})
    if roll < 0.3:
        del container[key]
    elif roll < 0.35 and isinstance(container, list):
        container.append(container[key])
    else:
        alike = TEXTS if isinstance(container[key], str) else NUMBERS
        container[key] = copy.deepcopy(choices.choice(alike if roll < 0.8 else [*NUMBERS, *TEXTS, *OTHERS]))
    return message


KINDS = {
    "c4.5": (DecisionTree, {}),
    "chaid": (DecisionTree, {"sample_weight": "years"}),
    "regression": (RegressionTree, {}),
    "poisson": (PoissonTree, {"exposure": "years"}),
    "survival": (SurvivalTree, {"event": "coin"}),
    "uplift": (UpliftTree, {"treatment": "coin"}),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.filterwarnings("ignore::graphtree.GraphtreeWarning")  # The script warns of what the page was told.
def test_any_message_gets_a_result_or_a_refusal(loans, kind):
    estimator, roles = KINDS[kind]
    target, row = loans["bad"], loans.index
    drawn = {"years": 0.5 + row % 3, "coin": row % 2}
    table = loans.drop(columns="bad").assign(**{column: drawn[column] for column in roles.values()})
    table["bad"] = target if estimator is DecisionTree else (target == "yes") * 100.0 + row % 7
    trees = [estimator(kind if estimator is DecisionTree else "cart") for _ in range(2)]
    editor, again = (tree.edit(table[:200], validation=table[400:], **roles) for tree in trees)
    ask, choices, refusals = asker(editor.split(0, "income", 25_000)), random.Random(SEED), 0
    for _ in range(TURNS):
        message, before = mutated(choices.choice(MESSAGES), choices), (trees[0].to_text(), editor.script())
        reply = ask(message["type"], **message)
        if "error" in reply:
            refusals += 1
            assert not reply["error"].startswith("Unexpected"), (message, reply["error"])
            assert (trees[0].to_text(), editor.script()) == before, message
    assert 0.2 < refusals / TURNS < 0.8
    exec(editor.script(), {"editor": again})
    assert contents(trees[1].getTree()) == contents(trees[0].getTree())
    assert contents(trees[1].setTree(trees[0].getTree()).getTree()) == contents(trees[0].getTree())
