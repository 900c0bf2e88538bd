"""Each kind of outcome that a tree can predict, with its sums, estimates, scores, tests and words."""

from graphtree.outcomes.classes import Classes, class_array
from graphtree.outcomes.costs import TIE, favouring, find_class, find_positive, least_costly
from graphtree.outcomes.counts import Counts, Rates
from graphtree.outcomes.means import Mean
from graphtree.outcomes.outcome import (
    OWN,
    ROWS,
    WEIGHT,
    Columns,
    Guesses,
    Outcome,
    Targets,
    Words,
    kind_of,
    score_names,
    size_columns,
)
from graphtree.outcomes.scores import Score, auc_of, explained, psi_of, weights_of_evidence
from graphtree.outcomes.statistic import HIGH, LOW, Statistic, size_words
from graphtree.outcomes.survival import Survival
from graphtree.outcomes.training import Task, training_table
from graphtree.outcomes.uplift import Uplift
