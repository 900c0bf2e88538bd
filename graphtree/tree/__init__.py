"""The model: a graph, its conditions and checks, and routing rows through it."""
