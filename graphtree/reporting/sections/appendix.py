"""How the tree was made and how to deploy it: its settings, the edits by hand, and the SQL."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

from graphtree.drawing.wording import ALGORITHM_NAMES
from graphtree.errors import GraphtreeError
from graphtree.export.sql_dialects import ENGINE_NAMES
from graphtree.language import Language, phrase
from graphtree.reporting.document import Block, Table, Text
from graphtree.reporting.sections.author import Author, listed, prose_column, text_column
from graphtree.text import printable, rounded, visible

_MOST_COLUMNS = 200
_ALGORITHMS = {"auto": phrase("graphtree's default search"), **ALGORITHM_NAMES}
_SETTINGS = {
    "max_depth": phrase("Most decisions on a path"),
    "max_leaf_nodes": phrase("Most segments"),
    "min_samples_split": phrase("Fewest rows to split"),
    "min_samples_leaf": phrase("Fewest rows in a segment"),
    "confidence": phrase("Confidence of pruning"),
    "cp": phrase("Complexity parameter"),
    "alpha": phrase("Greatest p-value of a split"),
    "alpha_merge": phrase("p-value above which categories merge"),
    "categorical_features": phrase("Numbers read as categories"),
    "keep_features": phrase("Kept though like identifiers"),
    "random_state": phrase("Random seed"),
}
_ROLES = {
    "sample_weight": phrase("Weights"),
    "frequency": phrase("Frequencies"),
    "groups": phrase("Groups"),
    "exposure": phrase("Exposure"),
    "event": phrase("Event seen"),
    "treatment": phrase("Treatment"),
}
# Those that are called by their own names.
_PLAIN_SETTINGS = {"criterion": phrase("Criterion"), "pruning": phrase("Pruning")}


class SettingsAuthor(Author):
    title = phrase("Settings")

    def blocks(self) -> Iterator[Block]:
        yield from self._settings()
        yield from self._edits()

    def _settings(self) -> Iterator[Block]:
        tree, tr = self.tree, self.tr
        settings = {tr("Target"): self.target}
        if self.event:
            settings[tr("Event")] = visible(self.findings.event)
        settings |= self._roles()
        sources = self.findings.sources
        for name, path in ((tr("Training rows"), sources.training), (tr("Validation rows"), sources.validation)):
            if path is not None:
                settings[name] = tr("standard input") if path == "-" else PurePath(path).name
        if sources.holdout is not None:
            settings[tr("Validation rows")] = tr(
                "{share:g}% of that table, held out at random", share=sources.holdout * 100
            )
        algorithm = tr(_ALGORITHMS[tree.algorithm]) if tree.algorithm in _ALGORITHMS else tree.algorithm
        settings[tr("Algorithm")] = algorithm or tr("none: written by hand")
        for name, value in self.findings.settings.items():
            heading = f"{tr(_SETTINGS[name])} ({name})" if name in _SETTINGS else tr(_PLAIN_SETTINGS.get(name, name))
            settings[heading] = _setting(name, value, tr)
        if len(set(tree.costs)) > 1:
            costs = [f"{visible(label)}: {rounded(cost)}" for label, cost in zip(tree.classes, tree.costs, strict=True)]
            settings[tr("Cost of missing a class")] = listed(costs, tr)
        settings |= self._constraints()
        for feature in tree.tested:
            if feature.kind == "ordered category":
                settings[tr("Order of {name}", name=visible(feature.name))] = " < ".join(
                    map(feature.word, feature.categories)
                )
        settings[tr("Columns")] = tr("{tested:,} tested, of {n:,}", tested=len(tree.tested), n=len(tree.features))
        for heading, names in ((tr("Ignored"), tree.attribute("ignored")), (tr("Left out"), tree.left_out)):
            if names and isinstance(names, list):
                settings[heading] = tr.first_few([*map(visible, names[:_MOST_COLUMNS])], len(names))
        yield Table([text_column(tr("Setting"), settings), prose_column(tr("Value"), settings.values())])
        if tree.algorithm:
            yield Text(tr("The estimator's other parameters are at their defaults."), "note")

    def _roles(self) -> dict[str, str]:
        """Each role's column. A role that has no heading goes by its parameter's name."""
        tr, roles = self.tr, {}
        for role, name in self.tree.roles.items():
            heading = f"{tr(_ROLES[role])} ({role})" if role in _ROLES else role
            roles[heading] = tr("given, with no column's name") if name is None else visible(name)
        return roles

    def _constraints(self) -> dict[str, str]:
        tr = self.tr
        outcome = tr("prediction")
        if self.findings.constrained_class is not None:
            outcome = tr("probability of {label}", label=tr.class_name(self.findings.constrained_class))
        constraints = {}
        for name, (direction, is_kept) in self.findings.constraints.items():
            promise = tr(
                "The {outcome} never falls as it rises" if direction > 0 else "The {outcome} never rises as it rises",
                outcome=outcome,
            )
            if not is_kept:
                promise = tr("Broken by hand. It was: {promise}", promise=promise)
            constraints[tr("Monotone in {name}", name=visible(name))] = promise
        return constraints

    def _changes(self) -> Iterator[str]:
        tr = self.tr
        for node in self.findings.edited_nodes:
            label = visible(self.tree.node(node).label)
            if self.tree.is_leaf(node):
                yield tr("#{node}: the prediction was set by hand to {label}.", node=node, label=label)
            else:
                yield tr("#{node}: the split on {label} was chosen by hand.", node=node, label=label)

    def _edits(self) -> Iterator[Block]:
        changes = list(self._changes())
        script = self.tree.attribute("edits")
        yield Text(self.tr("Edits by hand"), "heading")
        yield from map(Text, changes)
        if script:
            yield Text(self.tr("The edits, in the order made:"), "note")
            yield _code(map(str, script))
        elif not changes:
            yield Text(self.tr("None are recorded."), "note")


class SqlAuthor(Author):
    title = "SQL"

    def blocks(self) -> Iterator[Block]:
        findings, tr = self.findings, self.tr
        if isinstance(findings.sql, GraphtreeError):
            yield Text(printable(tr.sentences([tr("This tree cannot be written in SQL."), str(findings.sql)])), "note")
            return
        note = tr(
            "For {engine}. It adds each row's {added} (as leaf) to the table {table}.",
            engine=ENGINE_NAMES[findings.dialect],
            added=tr(
                "prediction, probabilities and segment" if findings.has_probabilities else "prediction and segment"
            ),
            table=visible(findings.table),
        )
        yield Text(note, "note")
        yield _code(findings.sql.split("\n"))


def _setting(name: str, value: Any, tr: Language) -> str:
    if name.startswith("min_samples") and value < 1:
        return tr("{share:g}% of the rows", share=value * 100)
    is_list = isinstance(value, Iterable) and not isinstance(value, str)
    return tr.comma.join(map(visible, value)) if is_list else visible(value)


def _code(lines: Iterable[str]) -> Text:
    return Text("\n".join(map(printable, lines)), "code")
