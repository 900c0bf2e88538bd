"""The teacher: a random forest stacked with a linear model. It says which columns matter, and what rows deserve."""

from dataclasses import replace

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.learning.cross_validation import shuffled
from graphtree.learning.frontier import Frontier
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.families import family_of
from graphtree.learning.search.forest import Forest, unlimited
from graphtree.learning.search.linear import linear_model
from graphtree.table import Table


class Teacher:
    """The stacked model of a table, or of a stratified sample of it.

    Attributes
    ----------
    rows, sample
        The rows that it learnt from, in order of target: their numbers, and as a table.
    held_out
        Its outputs for those rows, each made without that row or its group.
    explained, skill
        What those outputs gain over one guess for all: as a share of its loss, and as a log likelihood in nats.
    places
        The columns that show any sign of mattering, as places among the problem's.
    interacting
        The features that matter only together with others, so that a greedy search would not find them.
    """

    def __init__(self, root: Frontier, table: Table, seed: int) -> None:
        self.rows = _affordable_rows(root, table, seed)
        self.sample = sample = table.take(self.rows)
        self.family = family = family_of(sample)
        problem = unlimited(replace(root.problem, costs=np.ones(len(table.classes))), family.criterion)
        self.rng = np.random.default_rng(seed)
        self._forest = forest = Forest(Frontier.of_table(problem, sample), sample, family.observed, self.rng)
        self.held_out = forest.held_out

        importances = forest.importances[problem.columns]
        bits = _association(replace(root, problem=problem, samples=root.samples._replace(observations=np.empty(0))))
        least = max(CONFIG.least_importance, CONFIG.least_importance_share * importances.max())
        matters = (bits > CONFIG.association_bits) | (importances > least)
        is_important = importances > max(CONFIG.interaction_share * importances.clip(0).sum(), CONFIG.interaction_bits)
        self.interacting = problem.columns[is_important & (bits < CONFIG.interaction_bits)]
        # A slope can matter though no split shows it, so only the columns that cost many inputs must have passed.
        affordable = problem.columns[matters | (problem.categories <= CONFIG.many_categories)]
        self._linear = linear = linear_model(sample, family, affordable)
        if linear:
            blends = {share: (1 - share) * forest.held_out + share * linear.held_out for share in np.linspace(0, 1, 11)}
            self._share, self.held_out = min(blends.items(), key=lambda blend: family.mean_loss(blend[1]))
            matters |= np.isin(problem.columns, linear.numbers[linear.z_scores > CONFIG.slope_errors])
        self.places = np.flatnonzero(matters)

        plain, loss = family.mean_loss(family.guess), family.mean_loss(self.held_out)
        self.explained, self.skill = 1 - loss / (plain or 1), family.nats_gained(plain, loss) * sample.totals.weight

    def predict(self, values: Floats) -> Floats:
        outputs = self._forest.predict(values)
        return (1 - self._share) * outputs + self._share * self._linear.predict(values) if self._linear else outputs


def _affordable_rows(root: Frontier, table: Table, seed: int) -> Ints:
    affordable = max(CONFIG.teacher_cells // (len(root.entries) + len(table.classes)), CONFIG.trees)
    size = min(len(table), CONFIG.teacher_rows, affordable)
    if size < CONFIG.least_trust * len(table):  # It will only screen the columns and gauge the noise.
        size = max(size // 2, min(size, CONFIG.trees))
    return shuffled(table, root.fingerprints, seed).take(np.arange(size) * len(table) // size)


def _association(root: Frontier) -> Floats:
    """For each column, the bits that its best split of all the rows gains beyond its MDL penalty."""
    problem = replace(root.problem.with_recipe(threshold_penalty=1), every_column=True)
    return np.asarray(replace(root, problem=problem).search().gain[0] / max(problem.bits(root.stats)[0], 1e-300))
