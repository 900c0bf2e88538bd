"""The tabs Policy and Checks: measures, actions and cut-offs; and the figures by group and on resamples."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from graphtree.editing import Editor
from graphtree.editing.stability import stability
from graphtree.errors import GraphtreeError
from graphtree.learning.settings import Settings
from graphtree.queries.breakdown import Breakdown
from graphtree.queries.by_group import by_group, group_tables
from graphtree.queries.measuring import default_name
from graphtree.queries.policy import Ledger, charted, evidence, ordered_actions, thinned
from graphtree.queries.stability import Stability
from graphtree.text import visible
from graphtree.tree import Measure
from graphtree.workbench.counted_tree import CountedTree, Json
from graphtree.workbench.messages import bad_field
from graphtree.workbench.typed import typed_number

_MOST_CUTOFFS = 100


class PolicyPanels:
    """The two tabs' answers. It keeps the checks that were last asked for, so that an exported report has them too."""

    def __init__(self, editor: Editor, parameters: Mapping[str, Any]) -> None:
        self._editor, self._parameters = editor, parameters
        self.by: str | None = None
        self.stability: Stability | None = None

    def policy(self, counted: CountedTree) -> Json:
        tree, words = counted.tree, counted.words
        ledgers = {"training": Ledger.of_training(tree, counted.event)}
        if counted.sample is not None:
            ledgers["validation"] = Ledger.of_sample(counted.sample, counted.event)
        totals = {name: ledger.actions() for name, ledger in ledgers.items()}
        measured = counted.own_rows.measured
        return {
            "totals": [
                _table(own.without("leaves", "specificity", "precision")._replace(heading=words.say(name)), name)
                for name, own in totals.items()
                if own is not None
            ],
            "cutoffs": _cutoffs(counted, *ledgers.popitem()),
            "actions": [*filter(None, ordered_actions(tree))],
            "measures": [{"name": each.name, "meaning": each.meaning(tree.language)} for each in tree.measures],
            "numbers": [name for name in measured.names if pd.api.types.is_numeric_dtype(measured.cells(name))],
            "classes": [visible(label) for label in tree.classes],
        }

    def checks(self, counted: CountedTree, by: str | None = None) -> Json:
        """The groups of `by`, or of the column that was last given. "" names none."""
        tr, sample = counted.tree.language, counted.sample or counted.own_rows
        name, blocks = "training" if counted.sample is None else "validation", []
        if chosen := self.by if by is None else by:
            groups = by_group(sample, chosen, counted.event)
            groups = groups._replace(heading=f"{groups.heading} ({counted.words.say(name)})")
            for table, note in reversed(group_tables(groups, tr)):
                blocks += [_table(table, name), {"text": note}]
        self.by = chosen or None
        if self.stability is not None:
            found = self.stability.words(counted.tree)
            blocks += [{"text": tr.sentences(self.stability.sentences(counted.tree))}]
            blocks += [{"rows": [list(found), *found.to_numpy().tolist()]}, {"text": self.stability.note(tr)}]
        return {"columns": sample.measured.names, "by": self.by, "blocks": blocks}

    def report_options(self, counted: CountedTree) -> Json:
        return {"by": self.by, "stability": self.stability, "training": counted.own_rows if self.by else None}

    def resample(self, counted: CountedTree) -> None:
        self.stability = stability(counted.tree, counted.snapshot.view.table, Settings(**self._parameters))
        counted.subject.mark(self.stability)

    def measure(
        self, counted: CountedTree, name: str, how: str | None = None, columns: Any = (), label: int | None = None
    ) -> None:
        """Add a measure or, without `how`, remove it. A class comes as its position."""
        tree = counted.tree
        if how is None:
            self._editor.measure(**{name: None})
            return
        if label is not None and label >= len(tree.classes):
            raise bad_field("label")
        unnamed = Measure.checked("_", (columns, how, None if label is None else tree.classes[label]), tree.outcome)
        self._editor.measure(**{name.strip() or default_name(unnamed, tree.language): unnamed.definition})

    def assign(self, counted: CountedTree, node: int, action: str) -> None:
        self._editor.assign(node, action.strip() or None)

    def cutoff(self, counted: CountedTree, leaf: int, above: str, below: str) -> None:
        if not (above + below).strip():
            raise GraphtreeError(counted.words.say("cutoff_needs_action"))
        self._editor.assign_cutoff(leaf, above.strip() or None, below.strip() or None)

    def best(self, counted: CountedTree, actions: list[str], payoffs: list[str]) -> None:
        """Assign the best actions. A payoff is a column's name, or else a number."""
        names = counted.own_rows.measured.names
        typed = {action.strip(): payoff for action, payoff in zip(actions, payoffs, strict=False) if action.strip()}
        if len(typed) < 2:
            raise GraphtreeError(counted.words.say("best_needs_actions"))
        self._editor.assign_best(
            {action: text if text in names else typed_number(text, counted.words) for action, text in typed.items()}
        )


def _table(breakdown: Breakdown, sample: str) -> Json:
    return {"rows": breakdown.words(), "sample": sample}


def _cutoffs(counted: CountedTree, sample: str, ledger: Ledger) -> Json | None:
    if (every := ledger.cutoffs()) is None:
        return None
    cutoffs, tr = thinned(every, _MOST_CUTOFFS), counted.tree.language
    shares, curves = charted(cutoffs)
    known = [value for values in curves.values() for value in values.tolist() if value == value]
    low, high = (0, 1) if counted.outcome.has_event or not known else (min(known), max(known))
    heights = {each: np.round((values - low) / (high - low or 1), 4).tolist() for each, values in curves.items()}
    labels = [f"#{leaf}" for leaf in cutoffs.labels]
    found = evidence(ledger.outcome or counted.outcome, ledger.sums)
    return _table(cutoffs._replace(labels=labels), sample) | {
        "note": tr.sentences(
            [
                counted.words.say("cutoffs_on", sample=counted.words.say(sample)),
                "" if found is None else tr("Information value {value:.3f}.", value=found[1]),
            ]
        ),
        "leaves": cutoffs.keys.tolist(),
        "shares": shares.round(4).tolist(),
        "ends": [next(iter(curves)).text(end) for end in (low, high)],
        "curves": [
            {
                "name": each.heading,
                "heights": [height if height == height else None for height in own],
                "texts": [*map(each.text, curves[each].tolist())],
            }
            for each, own in heights.items()
        ],
    }
