"""The search from end to end."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphtree.arrays import Floats
from graphtree.learning.array_tree import ArrayTree, recounted
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.problem import Problem
from graphtree.learning.search.challenge import challenge, optimism
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.distillation import distilled_table
from graphtree.learning.search.grafting import leaves_reached
from graphtree.learning.search.lookahead import grow_under_limits
from graphtree.learning.search.noise import (
    Noise,
    has_heavy_tails,
    normal_scores,
    outlier_damage,
    winsorised,
    with_slips_capped,
)
from graphtree.learning.search.objective import Objective, objective_of, within_leaf_limit
from graphtree.learning.search.observations import as_observations, guarded
from graphtree.learning.search.student import Student
from graphtree.learning.search.support import listing_real_categories
from graphtree.learning.search.teacher import Teacher
from graphtree.learning.workers import one_blas_thread
from graphtree.progress import Progress
from graphtree.table import Table


def best_tree(root: Frontier, table: Table, seed: int) -> ArrayTree:
    """The default tree of `table`, whose rows `root` holds and whose weights are in the problem's units."""
    problem = root.problem
    with Progress("Searching for the best tree") as progress, one_blas_thread:
        progress.update(0, 1)
        if not problem.risks(root.stats)[0] or problem.recipe.deepest == 0:
            return grow(root.with_recipe(max_depth=0))
        if problem.recipe.pruning == "none":
            return _fewest_errors(_without_repeated_columns(root).with_recipe(threshold_penalty=0, subset_penalty=0))
        observed, clustering = as_observations(root, table, seed)
        sized = problem.with_recipe(min_leaf=least_leaf(problem, table, observed))
        if observed is not table or (table.weights is not None and sized.recipe != problem.recipe):
            root = Frontier.of_table(sized, observed)
        tree = _search(_without_repeated_columns(replace(root, problem=sized)), observed, clustering, seed, progress)
        return listing_real_categories(problem, table, recounted(problem, table, tree.arrays))


def least_leaf(problem: Problem, table: Table, observed: Table) -> float:
    """The least size of a leaf, in observations."""
    least = problem.recipe.min_leaf
    if problem.positive is not None and least <= 1:
        least = max(min(CONFIG.segment_rows, table.observations // CONFIG.segment_rows), 1)
    # With very many classes, tiny leaves would fill the memory with counts.
    return max(least, len(observed) * len(problem.classes) / CONFIG.node_counts)


def _without_repeated_columns(root: Frontier) -> Frontier:
    """The root with only the first of columns that order the rows alike, or chance would share the splits out."""
    if root.entries.size > CONFIG.teacher_cells / CONFIG.least_trust:
        return root
    firsts: dict[tuple[bool, bytes], int] = {}
    for place, entries in enumerate(root.entries):
        firsts.setdefault((bool(root.problem.categories[place]), entries.tobytes()), place)
    return root.with_columns(np.array(list(firsts.values())))


def _fewest_errors(root: Frontier) -> ArrayTree:
    if root.problem.recipe.deepest is None:
        return grow(root)
    objective = objective_of(root.problem).on_training_errors()
    greedy = grow(root.copy().with_recipe(max_depth=root.problem.recipe.deepest))
    return within_leaf_limit(objective, grow_under_limits(root, objective, greedy, CONFIG.tries_unpruned))


def _search(root: Frontier, table: Table, clustering: float, seed: int, progress: Progress) -> ArrayTree:
    """The student's tree, unless held-out rows overrule it."""
    problem = root.problem
    progress.update(0, 0.5)
    student = _student(root, table, clustering, seed)
    progress.update(0.5, 0.25)
    grown = student.grow_freely()
    champion = student.pruned(grown)
    progress.update(0.75, 0.25)
    slips = None
    if student.noise and winsorised(table.y) is not table.y:
        y = with_slips_capped(table.y, leaves_reached(problem, table, champion.arrays))
        table, slips = replace(table, y=y), replace(table, y=table.y - y)
        root = Frontier.of_table(problem, table)
    challenger = challenge(root.with_recipe(max_depth=student.horizon), table, champion, seed)
    if challenger is None:
        return student.constrained(champion, grown)
    plain = challenger.root.with_recipe(max_depth=problem.recipe.max_depth)
    objective = replace(challenger.objective, problem=plain.problem)
    free = objective_of(problem).pruned(challenger.tree, outlier_damage(problem, slips, challenger.tree))
    winner = Student(plain, table, objective, table, objective).constrained(free, free)
    if winner is free:
        return winner
    # Cut down, either may be the better. The training rows must tell, though they flatter the one grown on them.
    champion = recounted(problem, table, student.constrained(champion, grown).arrays)
    own, other = (_training_losses(objective, each, table) for each in (winner, champion))
    flattered = optimism(len(winner.leaves(problem.compiled)), own, len(table))
    return winner if own.sum() + flattered < other.sum() else champion


def _training_losses(objective: Objective, tree: ArrayTree, table: Table) -> Floats:
    loss = objective.row_loss(tree.estimates(objective.problem))
    return table.row_weights * loss(table.y, leaves_reached(objective.problem, table, tree.arrays))


def _student(root: Frontier, table: Table, clustering: float, seed: int) -> Student:
    """Guard the table, fit a teacher to it, and let the student learn from that as far as it can be trusted."""
    problem, real = root.problem, guarded(table, clustering)
    if len(problem.classes) > CONFIG.teacher_classes:
        root = root if real is table else Frontier.of_table(problem, real)
        evidence = objective_of(problem).on_evidence(root.stats, 0, trust=0)
        return Student(root, real, evidence, real, evidence)

    root, real, teacher, noise = _taught(root, table, real, seed)
    usual = noise.usual if noise else 0
    trust = min(max(teacher.skill / CONFIG.skill_nats, 0), 1) * len(teacher.rows) / len(real)
    trust = round(trust, 6) if trust >= CONFIG.least_trust else 0
    evidence = objective_of(problem).on_evidence(root.stats, usual, trust)
    if not len(teacher.places):
        return Student(root.with_recipe(min_split=np.inf), real, evidence, real, evidence, noise=noise)
    screened = root.with_columns(teacher.places)
    if not trust:
        return Student(screened, real, evidence, real, evidence, teacher.interacting, noise)
    distilling = screened.problem.with_recipe(threshold_penalty=0, subset_penalty=CONFIG.soft_subset_penalty)
    objective = objective_of(distilling).on_soft_labels(root.stats, usual)
    soft = distilled_table(real, teacher, problem.columns, objective.observed_weight)
    return Student(
        Frontier.of_table(objective.problem, soft), soft, objective, real, evidence, teacher.interacting, noise
    )


def _taught(root: Frontier, table: Table, real: Table, seed: int) -> tuple[Frontier, Table, Teacher, Noise | None]:
    """The teacher of the `real` rows, with their root and table. A regression's target is tamed for it first."""

    def with_target(y: NDArray[Any]) -> tuple[Frontier, Table, Teacher]:
        rows = real if y is real.y else replace(real, y=y)
        own = root if rows is table else Frontier.of_table(root.problem, rows)
        return own, rows, Teacher(own, rows, seed)

    if real.classes:
        return *with_target(real.y), None
    own, rows, teacher = with_target(y := winsorised(real.y))
    excess = None if y is real.y else replace(real, y=real.y - y)
    if teacher.explained < CONFIG.tail_skill and has_heavy_tails(y):
        # A tail that held-out rows cannot predict is noise, and would drown whatever else there is to learn.
        (own, rows, teacher), excess = with_target(normal_scores(y)), None
    return own, rows, teacher, Noise.of(teacher, excess)
