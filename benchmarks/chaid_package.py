"""CHAID beside the package CHAID, on 100,000 rows of 20 columns: their processor times, and where their trees differ.

    python benchmarks/chaid_package.py

The package takes no numbers, so ten columns are categories and ten are ordered grades.
"""

import time
import warnings

import numpy as np
import pandas as pd

from graphtree import DecisionTree

with warnings.catch_warnings(action="ignore"):  # It asks for its drawing libraries.
    import CHAID

ROWS = 100_000


def table(seed):
    rng = np.random.default_rng(seed)
    codes = pd.DataFrame(
        {f"{kind}{n}": rng.integers(3 + n % 8, size=ROWS) for kind in ("kind", "grade") for n in range(10)}
    )
    effects = [rng.normal(0, 0.4, 10)[codes[name]] for name in ("kind1", "kind4", "kind6", "grade2", "grade7")]
    return codes, (sum(effects) + effects[0] * effects[3] + rng.logistic(size=ROWS) > 0).astype(int)


def timed(call):
    start = time.process_time()
    return call(), time.process_time() - start


def their_tree(codes, y):
    kinds = {name: "ordinal" if name.startswith("grade") else "nominal" for name in codes}
    limits = {"max_depth": 3, "min_parent_node_size": 100, "min_child_node_size": 50}
    tree = CHAID.Tree.from_pandas_df(codes.assign(y=y), kinds, "y", **limits)
    tree.build_tree()
    return tree


def our_splits(graph, node=0, path=()):
    """By the conditions that lead to a node: its column and groups, or None for a leaf."""
    column = graph.nodes[node].get("feature")
    groups = {child: frozenset(edge["values"]) for child, edge in graph.succ[node].items()}
    splits = {path: column and (column, frozenset(groups.values()))}
    for child, group in groups.items():
        splits |= our_splits(graph, child, (*path, (column, group)))
    return splits


def their_splits(tree):
    paths, splits = {}, {}
    for node in tree:
        above = node.parent is not None and tree.get_node(node.parent).split.column
        paths[node.node_id] = (*paths[node.parent], (above, frozenset(node.choices))) if above else ()
        groups = [frozenset(child.choices) for child in tree if child.parent == node.node_id]
        splits[paths[node.node_id]] = (node.split.column, frozenset(groups)) if groups else None
    return splits


def difference(ours, theirs, working):
    """`working` is graphtree's `steps` at the node."""
    if ours == theirs:
        return "the same"
    if not (ours and theirs):
        return "only graphtree splits" if ours else "only the package splits"
    if ours[0] == theirs[0]:
        return "other groups"
    is_explained = working.sort_values("unadjusted_p")["feature"].iloc[0] == theirs[0]
    return "another column, which has the least p before Bonferroni's adjustment" if is_explained else "another column"


def main():
    codes, y = table(0)
    X = codes.apply(lambda column: pd.Categorical(column, ordered=column.name.startswith("grade")))
    fits = [timed(lambda: DecisionTree("chaid", n_jobs=1).fit(X, y)) for _ in range(5)]
    ours, our_time = fits[0][0], min(seconds for _, seconds in fits)
    theirs, their_time = timed(lambda: their_tree(codes, y))
    print(f"graphtree {our_time:.3g} s, CHAID {their_time:.3g} s: {their_time / our_time:.1f} times as fast")
    one, other = our_splits(ours.getTree()), their_splits(theirs)
    print(f"Leaves: {ours.getNumLeafs()} and {sum(split is None for split in other.values())}")
    shared = [path for path in one if path in other and len(path) < 3]
    print(f"At the {len(shared)} nodes above the last level that both trees have:")
    steps, ids = ours.steps(X, y), {path: node for node, path in enumerate(one)}  # Ids run in preorder.
    found = [difference(one[path], other[path], steps[steps["node"] == ids[path]]) for path in shared]
    print(pd.Series(found).value_counts().to_string())


if __name__ == "__main__":
    main()
