"""Pictures of a tree: PNG, SVG, PDF, an HTML page, DOT and Mermaid."""

from graphtree.drawing.formats import check_picture_path, draw, notebook_bundle, to_dot

__all__ = ["check_picture_path", "draw", "notebook_bundle", "to_dot"]
