"""From a table to a tree: recipes, the grower, pruning and the search for the default tree."""
