"""Changing a tree by hand, with every figure kept true."""

from graphtree.editing.editor import Editor

__all__ = ["Editor"]
