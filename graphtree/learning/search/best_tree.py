"""The search from end to end."""

from dataclasses import replace

import numpy as np

from graphtree.arrays import Ints
from graphtree.learning.array_tree import ArrayTree, recounted
from graphtree.learning.cross_validation import shuffled
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.problem import Problem
from graphtree.learning.search.challenge import challenge
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.distillation import distilled_table
from graphtree.learning.search.grafting import leaves_reached
from graphtree.learning.search.lookahead import grow_under_limits
from graphtree.learning.search.objective import (
    Objective,
    evidence_objective,
    soft_objective,
    within_leaf_limit,
)
from graphtree.learning.search.observations import as_observations, guarded, with_slips_capped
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
        sized = problem.with_recipe(min_leaf=_least_leaf(problem, table, observed))
        if observed is not table or (table.weights is not None and sized.recipe != problem.recipe):
            root = Frontier.of_table(sized, observed)
        tree = _search(_without_repeated_columns(replace(root, problem=sized)), observed, clustering, seed, progress)
        return listing_real_categories(problem, table, recounted(problem, table, tree.arrays))


def _least_leaf(problem: Problem, table: Table, observed: Table) -> float:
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
    # Where no split changes a prediction, as with a rare event, the log loss settles which to make.
    objective = Objective(root.problem, 0.0, nats=CONFIG.tie_breaking_nats)
    greedy = grow(root.copy().with_recipe(max_depth=root.problem.recipe.deepest))
    return within_leaf_limit(objective, grow_under_limits(root, objective, greedy, CONFIG.tries_unpruned))


def _search(root: Frontier, table: Table, clustering: float, seed: int, progress: Progress) -> ArrayTree:
    """The student's tree, unless held-out rows overrule it."""
    progress.update(0, 0.5)
    student = _student(root, table, clustering, seed)
    progress.update(0.5, 0.25)
    grown = student.grow_freely()
    tree = student.pruned(grown)
    progress.update(0.75, 0.25)
    if student.excess is not None:
        table = replace(table, y=with_slips_capped(table.y, leaves_reached(root.problem, table, tree.arrays)))
        root = Frontier.of_table(root.problem, table)
    challenger = challenge(root.with_recipe(max_depth=student.horizon), table, tree, seed) if CONFIG.challenge else None
    if challenger is None:
        return student.constrained(tree, grown)
    plain = replace(
        challenger.root, problem=challenger.root.problem.with_recipe(max_depth=root.problem.recipe.max_depth)
    )
    objective = replace(challenger.objective, problem=plain.problem)
    winner = Student(plain, table, objective, table, objective).constrained(challenger.tree, challenger.tree)
    if winner is challenger.tree:
        return winner
    # Cut down, either may be the better. They are then small, so the rows that they learnt from can tell.
    trees = [recounted(root.problem, table, each.arrays) for each in (student.constrained(tree, grown), winner)]
    return min(trees, key=objective.cost)


def _student(root: Frontier, table: Table, clustering: float, seed: int) -> Student:
    """Guard the table, fit a teacher to it, and let the student learn from that as far as it can be trusted."""
    problem, real = root.problem, guarded(table, clustering)
    if real is not table:
        root = Frontier.of_table(problem, real)
    excess = table.y - real.y if 0 < np.count_nonzero(real.y != table.y) <= 2 * CONFIG.outliers else None
    if len(problem.classes) > CONFIG.teacher_classes:
        evidence = evidence_objective(problem, root.stats, 0, trust=0)
        return Student(root, real, evidence, real, evidence)

    rng = np.random.default_rng(seed)
    taught = _teachers_rows(root, real, seed)
    teacher = Teacher(root, real.take(taught), rng)
    # A leaf must explain something, even of a target without noise.
    noise = float(f"{max(teacher.loss, 1e-4 * problem.risks(root.stats)[0] / problem.weights(root.stats)[0]):.6g}")
    trust = min(max(teacher.skill / CONFIG.skill_nats, 0), 1) * len(taught) / len(real)
    trust = round(trust, 6) if trust >= CONFIG.least_trust else 0
    evidence = evidence_objective(problem, root.stats, noise, trust)
    if not len(teacher.places):
        return Student(root.with_recipe(min_split=np.inf), real, evidence, real, evidence)
    noisy = None
    if not table.classes:
        sample = real.take(taught)
        noisy = replace(sample, y=(sample.y - teacher.held_out[:, 0]) ** 2 / noise)
    screened = root.with_columns(teacher.places)
    if not trust:
        return Student(screened, real, evidence, real, evidence, teacher.interacting, excess, noisy)

    distilling = screened.problem.with_recipe(threshold_penalty=0, subset_penalty=CONFIG.soft_subset_penalty)
    if problem.positive is not None:
        distilling = replace(distilling, costs=distilling.class_weights**-CONFIG.ranking_balance)
    objective = soft_objective(distilling, root.stats, noise)
    share = CONFIG.observed_weight if objective.decides_classes else CONFIG.observed_weight_for_estimates
    soft = distilled_table(real, taught, teacher, problem.columns, share, rng)
    return Student(
        Frontier.of_table(distilling, soft), soft, objective, real, evidence, teacher.interacting, excess, noisy
    )


def _teachers_rows(root: Frontier, table: Table, seed: int) -> Ints:
    """The rows for the teacher: all, or a stratified sample, in order of target."""
    affordable = max(CONFIG.teacher_cells // (len(root.entries) + len(table.classes)), CONFIG.trees)
    size = min(len(table), CONFIG.teacher_rows, affordable)
    return shuffled(table, root.fingerprints, seed).take(np.arange(size) * len(table) // size)
