"""The search for the default tree. docs/default-tree.md gives the method and the reasons for its constants."""
