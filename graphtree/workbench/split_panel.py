"""One column at one node: its chart, and what a split of it would give before it is made.

The page describes a split by a `draft`: either `cuts`, as typed, or `groups` of category codes; and `missing`.
"""

import math
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from graphtree.arrays import Floats
from graphtree.editing.banding import MOST_BRANCHES
from graphtree.editing.splitting import Plan, at_of_branches, plan
from graphtree.errors import GraphtreeError
from graphtree.language import Language
from graphtree.outcomes import ROWS, WEIGHT
from graphtree.table import Feature
from graphtree.text import amount, percent, printable, visible
from graphtree.tree import Branch, Node, ShownBranch, Split, significance_words
from graphtree.workbench.axis import Axis
from graphtree.workbench.counted_tree import CountedTree, Json
from graphtree.workbench.figures import Groups
from graphtree.workbench.messages import bad_field
from graphtree.workbench.node_panel import gain_text, p_of_log
from graphtree.workbench.phrases import Words
from graphtree.workbench.typed import CutSpelling

_MOST_NAMED, _MOST_BRANCHES = 8, 60
# The level of a handful of rows is noise, so bins are pooled until a point of the line has this share of the rows.
_POINT_SHARE = 1 / 25


class SplitPanel:
    def __init__(self, counted: CountedTree, node: int, feature: Feature) -> None:
        self._counted = counted
        self._view = view = counted.snapshot.view
        self.node = node
        self.feature = feature
        self._column = counted.snapshot.column_sums(node, feature)
        self._spelling = CutSpelling(self._column, counted.words)
        is_tested = not view.is_leaf(node) and view.split(node).feature.name == feature.name
        self._present = list(view.split(node).branches.values()) if is_tested else []

    @cached_property
    def _axis(self) -> Axis:
        return Axis(self._column)

    def opening(self) -> Json:
        """The chart, with the node's own split if it tests this column, and otherwise the best."""
        draft = self._first_draft()
        chart = self._categories(draft) if "groups" in draft else self._histogram()
        missing = self._column.sums(np.zeros(len(self._column.values), np.int64), 1)[-1, ROWS]
        return {
            "name": visible(self.feature.name),
            "missing": self._counted.words.say("missing_count", n=amount(missing)),
            "levelName": self._counted.level_heading,
            **chart,
            "preview": self.preview(draft),
        }

    def revised(
        self, draft: Json, best: int | None = None, add: bool = False, active: int = 0, before: Json | None = None
    ) -> Json:
        """The preview of a draft, of the `best` so many branches in its place, or of it with one more cut.

        If missing values were sent down a branch of the draft `before`, they stay with that branch's values.
        """
        self._check(draft)
        self._check(before := before or draft)
        if best is not None:
            if not isinstance(best, int) or not 2 <= best <= MOST_BRANCHES:
                raise GraphtreeError(self._counted.words.say("best_range", most=MOST_BRANCHES))
            found = self._draft_of(plan(self._counted.snapshot, self.node, self.feature.name, most=best).branches)
            if "groups" in draft and "cuts" in found:
                groups = self._groups(self._plan(found | {"missing": "auto"}).branches)
                found = {"groups": groups, "missing": found["missing"]}
            # CHAID merges missing values as it does any category.
            is_merged = self._view.recipe.merges and isinstance(draft["missing"], str)
            draft = found if is_merged else found | {"missing": draft["missing"]}
        elif add and "cuts" in draft:
            gains = self._gains(cuts := self._thresholds(draft))
            free = np.flatnonzero(~np.isin(self._axis.ranks(self._axis.stops), self._axis.ranks(cuts)))
            if not len(free):
                raise GraphtreeError(self._counted.words.say("no_more_cuts"))
            active = len(cuts)
            cut = self._spelling.rounded(self._axis.stops[free[gains[free].argmax()]])
            draft = draft | {"cuts": [*draft["cuts"], cut]}
        if isinstance(draft["missing"], int) and (best or _size(draft) != _size(before)):
            draft = draft | {"missing": self._heir(before, draft)}
        return self.preview(draft, active)

    def _heir(self, before: Json, draft: Json) -> int | str:
        """The draft's branch that has most of the values of the one that took missing values before."""
        try:
            old, new = (self._values_by_branch(each) for each in (before, draft))
            chosen = old[int(before["missing"])]
        except (GraphtreeError, LookupError, ValueError):  # One of them is no split, and has no such branch.
            return "auto"
        return max(new, key=lambda place: (len(new[place] & chosen), -abs(place - before["missing"])))

    def _values_by_branch(self, draft: Json) -> dict[int, set[int]]:
        branches = dict(enumerate(self._plan(draft | {"missing": "auto"}).branches))
        places = np.arange(len(self._column.values))
        listed = Split(self.feature, branches).listing(self._column.values)
        return {position: set(places[own].tolist()) for position, own in listed.items()}

    def preview(self, draft: Json, active: int = 0) -> Json:
        """The branches that a draft would give, or its `fault`, and the gain curve of the `active` cut."""
        shown: Json = {"draft": draft}
        try:
            if "cuts" in draft:
                cuts = self._thresholds(draft)
                gains = self._gains(np.delete(cuts, active) if active < len(cuts) else cuts)
                shown["places"] = self._axis.places(cuts).tolist()
                shown["curve"] = (gains / (gains.max(initial=0) or 1)).round(3).tolist()
                shown["active"] = active
                shown["draft"] = draft | {"cuts": [self._spelling.text(cut) for cut in cuts.tolist()]}
            return shown | self._branches(self._plan(draft))
        except GraphtreeError as error:
            return shown | {"fault": error.cause}

    def arguments(self, draft: Json) -> Json:
        """The draft as arguments of `Editor.split`, without a `missing` that would change nothing."""
        self._check(draft)
        wanted, plain = self._plan(draft), self._plan(draft | {"missing": None})
        return {"at": wanted.at, "missing": None if wanted == plain else draft["missing"]}

    def _check(self, draft: Json) -> None:
        """Refuse a draft that is not one for this column."""
        if "cuts" in draft:
            fits = self.feature.kind != "category"
        else:
            known = len(self.feature.categories) if self.feature.has_categories else 0
            fits = known > 0 and all(code < known for group in draft["groups"] for code in group)
        if not fits:
            raise bad_field("draft")

    def _plan(self, draft: Json) -> Plan:
        feature, missing = self.feature, draft["missing"]
        if "groups" in draft:
            at: Any = [[feature.categories[code] for code in group] for group in draft["groups"]]
        else:
            at = [feature.decode(cut) for cut in np.sort(self._thresholds(draft)).tolist()]
        if len(at) < (2 if "groups" in draft else 1):
            if missing not in ("own", None):
                raise GraphtreeError(self._counted.words.say("one_branch"))
            at = [*(at or [list(feature.categories)]), []] if feature.has_categories else math.inf
        return plan(self._counted.snapshot, self.node, feature.name, at, missing=missing)

    def _thresholds(self, draft: Json) -> Floats:
        """The encoded cuts in the draft's order, which a dragged cut keeps as it passes another."""
        cuts = [self._spelling.threshold(text) for text in draft["cuts"]]
        if len(set(cuts)) < len(cuts):
            raise GraphtreeError(self._counted.words.say("same_cut"))
        return np.array(cuts, np.float64)

    def _first_draft(self) -> Json:
        if self._present:
            draft = self._draft_of(self._present)
            takers = [position for position, branch in enumerate(self._present) if branch.missing_share]
            is_chosen = self._view.is_missing_forced(self.node) or self._view.algorithm is None
            has_taker = is_chosen and len(takers) == 1 and draft["missing"] == "auto"
            return draft | {"missing": takers[0]} if has_taker else draft
        if any(each.feature.name == self.feature.name for each in self._counted.snapshot.candidates(self.node)):
            branches = plan(self._counted.snapshot, self.node, self.feature.name).branches
            if self.feature.kind == "category":  # Numbered from the top of their list.
                codes = self._column.values[self._column.category_order()].tolist()
                places = {self.feature.decode(code): place for place, code in enumerate(codes)}
                branches.sort(
                    key=lambda branch: min((places.get(each, math.inf) for each in branch.categories), default=math.inf)
                )
            return self._draft_of(branches)
        if self.feature.kind == "category":
            return {"groups": [self._column.values.astype(np.int64).tolist()], "missing": "auto"}
        return {"cuts": [], "missing": "auto"}

    def _draft_of(self, branches: list[Branch]) -> Json:
        listed = [branch for branch in branches if not branch.is_for_missing]
        missing = "auto" if len(listed) == len(branches) else "own"
        at = at_of_branches(listed)
        cuts = at if isinstance(at, list) else [] if at == math.inf else [at]
        if self.feature.kind == "category" or any(isinstance(cut, list) for cut in cuts):
            return {"groups": self._groups(listed), "missing": missing}
        return {"cuts": [self._spelling.text(self.feature.encode(cut)) for cut in cuts], "missing": missing}

    def _groups(self, branches: list[Branch]) -> list[list[int]]:
        return [[self.feature.codes[value] for value in branch.categories] for branch in branches]

    def _worded(self, sums: Floats) -> Groups:
        return self._counted.groups(sums, self._column.outcome)

    def _histogram(self) -> Json:
        axis, tr = self._axis, self._counted.tree.language
        bins = self._worded(axis.sums(axis.edges))
        sides = [0.0, *axis.places(axis.edges).tolist(), 1.0]
        shown = zip(pairwise(sides), bins.widths(), bins.bars(), bins.rows, bins.figures(named=True), strict=True)
        stops = zip(axis.places(axis.stops).tolist(), map(self._spelling.rounded, axis.stops.tolist()), strict=True)
        return {
            "bins": [
                {"from": start, "to": stop, "height": height, "parts": bar, "tip": f"{tr.rows(rows)} · {figure}"}
                for (start, stop), height, bar, rows, figure in shown
            ],
            "stops": list(stops),
            "ticks": axis.ticks(),
            "line": self._line(bins.sums, np.array(sides)),
        }

    def _line(self, by_bin: Floats, sides: Floats) -> Json | None:
        """The outcome's level, along the histogram."""
        counted, rows = self._counted, by_bin[:, ROWS]
        outcome = counted.about(self._column.outcome)
        if not outcome.is_ranked or not rows.any():
            return None
        starts, least, pooled = [0], rows.sum() * _POINT_SHARE, 0.0
        for place, size in enumerate(rows.tolist()):
            if pooled >= least and rows[place:].sum() >= least / 2:
                starts.append(place)
                pooled = 0.0
            pooled += size
        places = np.add.reduceat(rows * (sides[:-1] + sides[1:]) / 2, starts) / np.add.reduceat(rows, starts)
        levels = outcome.levels(np.add.reduceat(by_bin, starts))
        if not (is_known := np.isfinite(levels)).any():
            return None
        places, levels = places[is_known], levels[is_known]
        low, high = (min(levels.min(), 0.0) if outcome.LEVEL.unit == "rate" else levels.min()), levels.max()
        ends = {"low": outcome.spelt(low), "high": outcome.spelt(high)}
        return {
            "caption": counted.words.say("line_range", name=counted.level_name, **ends),
            "points": list(zip(places.tolist(), ((levels - low) / (high - low or 1)).tolist(), strict=True)),
        }

    def _categories(self, draft: Json) -> Json:
        """The categories with rows here, by rising level, and then any others that the split lists."""
        column = self._column
        order = column.category_order() if self.feature.kind == "category" else np.arange(len(column.values))
        codes = column.values[order].astype(np.int64).tolist()
        absent = sorted({code for group in draft["groups"] for code in group}.difference(codes))
        sums = column.by_value()[order]
        own = self._worded(np.vstack([sums, np.zeros((len(absent), sums.shape[1]))]))
        shown = zip([*codes, *absent], own.rows, own.widths(), own.bars(), own.figures(), strict=True)
        names = self.feature.categories
        return {
            "categories": [
                {"code": code, "name": visible(names[code]), "size": rows, "rows": amount(rows)}
                | {"width": width, "parts": bar, "figure": figure}
                for code, rows, width, bar, figure in shown
            ]
        }

    def _gains(self, cuts: Floats) -> Floats:
        """What one more cut, at each stop, takes from the impurity of the rows with a value."""
        column, stops = self._column, self._axis.stops
        places = np.union1d(stops, cuts)
        sums = self._axis.sums(places)
        running = np.vstack([np.zeros(sums.shape[1]), sums.cumsum(axis=0)])
        fixed = np.concatenate([[0], np.searchsorted(places, np.sort(cuts)) + 1, [len(places) + 1]])
        at = np.searchsorted(places, stops) + 1
        band = np.searchsorted(fixed, at)
        below, above = running[at] - running[fixed[band - 1]], running[fixed[band]] - running[at]
        return np.maximum(column.impurities(below + above) - column.impurities(below) - column.impurities(above), 0)

    def _branches(self, split: Plan) -> Json:
        """The table of a split's branches, its gain, and what making it would do."""
        counted, tr = self._counted, self._counted.tree.language
        shares = np.array([branch.missing_share for branch in split.branches])[:, None]
        own = self._column.by_branch(split.branches)
        whole = own[:-1] + shares * own[-1]
        training = self._worded(whole[:_MOST_BRANCHES])
        shown = zip(
            split.branches, training.sizes(), training.bars(), training.widths(), training.figures(), strict=False
        )
        rows = [
            {"label": _label(branch, tr), "parts": bar, "width": width, "figure": figure, **sizes}
            | {"isOwn": branch.is_for_missing}
            for branch, sizes, bar, width, figure in shown
        ]
        if held_out := counted.validation_column(self.node, self.feature):
            sums = held_out.by_branch(split.branches)
            validation = counted.groups((sums[:-1] + shares * sums[-1])[:_MOST_BRANCHES], held_out.outcome, True)
            for row, figure, size in zip(rows, validation.figures(training), validation.rows, strict=True):
                row |= {"validation": figure, "validationRows": amount(size)}
        empty = np.flatnonzero(whole[:, ROWS] == 0)
        has_own_route = np.count_nonzero(shares) == 1 and (
            split.forced_missing or not self._view.recipe.divide_missing or any(row["isOwn"] for row in rows)
        )
        return {
            "branches": rows,
            "caution": counted.words.say("empty_branch", n=empty[0] + 1) if len(empty) else None,
            "missingRoute": _missing_route(split, counted.words),
            "more": counted.words.count("n_branches", len(whole)) if len(whole) > len(rows) else "",
            "gain": self._test_text(split)
            if self._view.recipe.merges
            else self._gain_text(whole if has_own_route else own[:-1], whole.sum(axis=0, keepdims=True)),
            **self._effect(split),
        }

    def _test_text(self, split: Plan) -> str:
        test = self._counted.snapshot.stats.test(self.node, split.branches)
        return f"{p_of_log(min(test.log_adjusted, 0))} · {significance_words(Node.of(test.attributes()))[0]}"

    def _gain_text(self, branches: Floats, node: Floats) -> str:
        """The criterion's score or, for an outcome that has its own, the share of the impurity that is removed."""
        column = self._column
        if column.outcome.criterion is not None:
            [before] = column.impurities(node).tolist()
            return percent(1 - column.impurities(branches).sum() / before if before > 0 else 0, 1)
        gain = 0.0
        if node[0, WEIGHT]:
            parts, [stats] = (column.outcome.stats_of_sums(each) for each in (branches, node))  # type: ignore[attr-defined]
            gain = column.problem.accumulator.split_scores(parts, stats)[self._view.recipe.criterion.score]
        return gain_text(self._counted, self.node, gain)

    def _effect(self, split: Plan) -> Json:
        view, words = self._view, self._counted.words
        if view.is_leaf(self.node):
            return {"action": words.say("apply"), "effect": ""}
        if not split.kept:
            leaves = words.count("n_leaves", self._counted.subject.leaves_under[self.node])
            return {"action": words.say("apply"), "effect": words.say("replaces", leaves=leaves)}
        if self._plan(self._first_draft()) == split:
            return {"action": words.say("applied"), "effect": "", "isInPlace": True}
        has_subtrees = not all(map(view.is_leaf, view.children(self.node)))
        return {"action": words.say("apply_move"), "effect": words.say("keeps_subtrees") if has_subtrees else ""}


def _size(draft: Json) -> int:
    return len(draft["cuts"] if "cuts" in draft else draft["groups"])


def _missing_route(split: Plan, words: Words) -> str:
    """Where missing values go."""
    takers = [position for position, branch in enumerate(split.branches) if branch.missing_share]
    return words.say("missing_auto_branch", n=takers[0] + 1) if len(takers) == 1 else words.say("missing_auto_divided")


def _label(branch: Branch, tr: Language) -> str:
    named = branch.categories[:_MOST_NAMED] if branch.feature.kind == "category" else branch.categories
    shown = ShownBranch(branch._replace(categories=named), takes_others=False, language=tr)
    values = tr.first_few(shown.values[:_MOST_NAMED], len(shown.values) + len(branch.categories) - len(named))
    return printable(" · ".join(filter(None, [values, shown.note])))
