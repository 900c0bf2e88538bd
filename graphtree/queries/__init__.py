"""Questions to a tree: its rules, one row's reasons, what would change them, and how it does on new rows."""
