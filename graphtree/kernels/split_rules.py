"""What a recipe asks of the split search, and the space that the search works in."""

from typing import NamedTuple

import numpy as np

from graphtree.arrays import Flags, Floats, Floats2D, Ints

# Weights are sums of floats, so a limit counts as met when they come this close.
SLACK = 1e-6


class SplitRules(NamedTuple):
    criterion: int
    class_costs: Floats  # by class
    directions: Ints  # by column: 1 if the first class's share may only rise across a cut, -1 if only fall, else 0
    min_leaf: float
    tie: float  # gains this close, for each unit of the node's weight, are equal
    divide_missing: bool  # else missing values go whole to the better side
    subsets: bool  # categories part in two, rather than a branch each
    all_subsets_up_to: int  # with three classes or more; more categories than this are put in order
    two_full_branches: bool  # `min_leaf` holds for two branches of a split, rather than for all
    balanced_cuts: bool  # Quinlan's least size for each side of a threshold
    threshold_penalty: float  # MDL penalty: this times log2 of the number of thresholds comes off the gain
    subset_penalty: float  # the same for subsets
    every_column: bool  # find each column's best split, even where another column's is better
    abandoned: Flags  # one flag, which another thread sets when nobody waits for the result any more


class Workspace(NamedTuple):
    """One thread's scratch arrays."""

    counts: Floats2D  # a few rows of class weights
    ends: Ints  # the threshold search's stack: positions,
    end_counts: Floats2D  # the class weights before them,
    end_impurities: Floats  # and what a cut there leaves
    runs: Floats2D  # category by class
    run_sizes: Floats  # what each category counts toward the least size of a leaf
    run_starts: Ints
    order: Ints
    sides: Ints


def workspace(classes: int, categories: int) -> Workspace:
    depth = 64
    runs = categories + 2  # A span halves in at most two steps, and has under 2**26 entries.
    return Workspace(
        np.zeros((4, classes)),
        np.zeros(depth, np.int64),
        np.zeros((depth, classes)),
        np.zeros(depth),
        np.zeros((runs, classes)),
        np.zeros(runs),
        *(np.zeros(runs, np.int64) for _ in range(3)),
    )
