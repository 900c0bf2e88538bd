"""A tree as text, a dict, a model file, SQL or GraphML, and from scikit-learn."""
