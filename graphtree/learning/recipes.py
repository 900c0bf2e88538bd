"""Each algorithm as data. Nothing beyond this file asks for an algorithm's name."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

from graphtree.errors import GraphtreeError, warn
from graphtree.kernels.criteria import CRITERIA, Criterion
from graphtree.learning.settings import ALGORITHMS, Settings
from graphtree.outcomes import Mean, kind_of
from graphtree.text import either
from graphtree.tree import TreeView

# Under this many rows there are too few to validate a tree on.
SMALL_TABLE = 30


@dataclass(frozen=True)
class Recipe:
    name: str
    criterion: Criterion
    pruning: str
    subsets: bool = False  # categories part in two, rather than a branch each
    all_subsets_up_to: int = 15  # categories
    divide_missing: bool = True  # else missing values go whole to the better side
    min_leaf: float = 1
    min_split: float = 2
    leaf_share: float = 0  # of the table's weight. `for_weight` folds these two into the two above.
    split_share: float = 0
    monotonic_cst: Any = None  # as the user gave it
    max_depth: int | None = None
    max_leaves: int | None = None
    confidence: float = 0.25
    cp: float = 0.01
    tie: float = 1e-11  # gains this close are equal
    threshold_penalty: float = 0  # MDL penalty: this times log2 of the number of thresholds comes off the gain
    subset_penalty: float = 0  # the same for a subset of categories
    # Quinlan's rules: `min_leaf` holds for two branches; a threshold leaves a tenth of an even share on each side;
    # gain must be positive, and average or better; a split must lower the training errors.
    quinlan: bool = False
    keeps_identifiers: bool = True
    relative_weights: bool = False  # sample weights are scaled to average 1, so that their unit changes nothing
    thresholds: Literal["midpoint", "observed", "round", "rough"] = "midpoint"  # see thresholds.py
    searches: bool = False  # see the search package
    merges: bool = False  # categories merge, and columns compete, by significance: see the chaid package
    alpha: float = 0.05
    alpha_merge: float = 0.05
    positive: Any = None  # the event, as the user named it
    smoothing: float = 0  # m-estimate: a node's probabilities are shrunk to its parent's by this many rows

    @property
    def deepest(self) -> int | None:
        """The greatest depth that the limits on depth and on leaves allow."""
        by_leaves = self.max_leaves and self.max_leaves - 1
        return min((depth for depth in (self.max_depth, by_leaves) if depth is not None), default=None)

    def branches_past_limit(self, categories: Any) -> Any:
        """Whether a split on a column of so many categories, or each of an array, would pass `max_leaves`."""
        return categories > (self.max_leaves if self.max_leaves and not self.subsets else math.inf)

    def for_weight(self, weight: float) -> "Recipe":
        """The recipe, with least sizes that are shares rounded up to rows, as in scikit-learn."""
        min_leaf = max(self.min_leaf, math.ceil(self.leaf_share * weight - 1e-9))
        min_split = max(self.min_split, math.ceil(self.split_share * weight - 1e-9), 2 * min_leaf)
        return replace(self, min_leaf=min_leaf, min_split=min_split, leaf_share=0, split_share=0)


ID3 = Recipe("id3", CRITERIA["entropy"], "none")
C45 = Recipe(
    "c4.5",
    CRITERIA["gain_ratio"],
    "pessimistic",
    min_leaf=2,
    min_split=4,
    tie=1e-6,
    threshold_penalty=1,
    quinlan=True,
    thresholds="observed",
)
CART = Recipe("cart", CRITERIA["gini"], "cost-complexity", subsets=True, divide_missing=False)
AUTO = replace(
    CART,
    name="auto",
    criterion=CRITERIA["entropy"],
    pruning="evidence",
    all_subsets_up_to=6,
    threshold_penalty=0.5,
    subset_penalty=1.5,  # Over a bit each, as categories of one row can always be parted perfectly.
    thresholds="round",
    searches=True,
    smoothing=3,
)
CHAID = replace(
    CART,
    name="chaid",
    pruning="none",
    merges=True,
    max_depth=3,  # These three are SPSS's defaults.
    min_split=100,
    min_leaf=50,
    keeps_identifiers=False,
    relative_weights=True,
    thresholds="round",
)
RECIPES = {recipe.name: recipe for recipe in (ID3, C45, CART, CHAID)}
_LEVELS = ("alpha", "alpha_merge")


def recipe_for(settings: Settings, task: str, rows: float) -> Recipe:
    """The algorithm's recipe, with the user's choices in place of its own."""
    kind = kind_of(task)
    if settings.algorithm not in kind.algorithms:
        predicts = "classes or a mean" if settings.algorithm in Mean.algorithms else "classes"
        choices = either([*map(repr, kind.algorithms)])
        raise GraphtreeError(f"Algorithm {settings.algorithm!r} predicts {predicts}. For {task} use {choices}.")
    given = {
        "costs": settings.costs is not None,
        "criterion": settings.criterion,
        "confidence": settings.pruning == "pessimistic",
    }
    if any(map(given.get, kind.unused_settings)):
        raise GraphtreeError(f"Costs, criteria and pessimistic pruning are for classes, so {task} cannot use them.")
    _check_chaid(settings)
    constrained = settings.monotonic_cst is not None
    if settings.algorithm == "auto":
        recipe = replace(
            AUTO if rows >= SMALL_TABLE else CART if constrained else RECIPES[kind.algorithms[1]],
            keeps_identifiers=False,
            relative_weights=True,
        )
    else:
        recipe = RECIPES[settings.algorithm]

    if not kind.is_native:  # The weights are those of a pseudo-outcome, so the least sizes count observations.
        is_pruned_by_default = not recipe.searches and settings.cp == Settings.cp
        recipe = replace(
            recipe, relative_weights=True, pruning=kind.pruning if is_pruned_by_default else recipe.pruning
        )

    if constrained and (recipe.merges or not recipe.subsets):
        raise GraphtreeError(f"monotonic_cst is for 'auto' and 'cart', not for algorithm {settings.algorithm!r}.")

    pruning = recipe.pruning if settings.pruning == "default" else settings.pruning
    for name, used_by in (("confidence", "pessimistic"), ("cp", "cost-complexity")):
        if getattr(settings, name) != getattr(Settings, name) and pruning != used_by:
            raise GraphtreeError(
                f"{name} would be ignored: it is for pruning={used_by!r}, and this tree's is {pruning!r}."
            )
    criterion = kind.criterion or CRITERIA.get(settings.criterion or "", recipe.criterion)
    leaf = float(settings.min_samples_leaf or recipe.min_leaf)
    split = float(settings.min_samples_split or (recipe.min_split if recipe.merges else 0))
    return replace(
        recipe,
        criterion=criterion,
        pruning=pruning,
        min_leaf=max(leaf, 1),
        min_split=max(split, 2 * leaf, 2),
        leaf_share=leaf * (leaf < 1),
        split_share=split * (split < 1),
        monotonic_cst=settings.monotonic_cst,
        max_depth=recipe.max_depth if settings.max_depth is None else settings.max_depth,
        max_leaves=settings.max_leaf_nodes,
        confidence=float(settings.confidence),
        cp=float(settings.cp),
        alpha=float(settings.alpha),
        alpha_merge=float(settings.alpha_merge),
        positive=settings.positive if kind.is_native else None,
    )


def _check_chaid(settings: Settings) -> None:
    """Refuse what CHAID cannot use, and tell of what only CHAID can."""
    if settings.algorithm != "chaid":
        for name in _LEVELS:
            if getattr(settings, name) != getattr(Settings, name):
                # No error, as scikit-learn's own checks set the `alpha` of any regressor.
                warn(f"{name} is ignored: it is for algorithm 'chaid', not {settings.algorithm!r}.")
    elif settings.criterion:
        raise GraphtreeError("Algorithm 'chaid' chooses splits by their p-values, so it takes no criterion.")
    elif settings.pruning not in ("default", "none"):
        raise GraphtreeError(
            f"Algorithm 'chaid' has no {settings.pruning} pruning: it stops where no split is significant. "
            "For a smaller tree, lower alpha."
        )


def recipe_of(tree: TreeView, settings: Settings, rows: float, **limits: Any) -> Recipe:
    """The tree's own algorithm and criterion where it names them, and otherwise the settings'."""
    criterion = tree.attribute("criterion")
    own: dict[str, Any] = {"algorithm": tree.algorithm} if tree.algorithm in ALGORITHMS else {}
    if "pruning" in limits or settings.algorithm not in ("auto", own.get("algorithm", settings.algorithm)):
        own |= {name: getattr(Settings, name) for name in ("pruning", "confidence", "cp")}
    if own.get("algorithm", "chaid") != "chaid":
        own |= {name: getattr(Settings, name) for name in _LEVELS}
    if tree.algorithm is not None or tree.attribute("monotonic_cst"):
        own["monotonic_cst"] = tree.attribute("monotonic_cst")
    if tree.positive is not None:
        own["positive"] = tree.positive
    if own.get("algorithm", settings.algorithm) == "chaid":
        own["criterion"] = None
    elif criterion in CRITERIA and "criterion" not in tree.outcome.unused_settings:
        own["criterion"] = criterion
    # A tree that was searched for does not turn into ID3 because only a few rows are at hand.
    rows = max(rows, SMALL_TABLE) if tree.algorithm == "auto" else rows
    return recipe_for(replace(settings, **own | limits), tree.task, rows)
