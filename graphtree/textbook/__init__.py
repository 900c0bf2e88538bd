"""The textbook's methods, and the working behind a tree."""
