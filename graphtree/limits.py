"""The largest inputs that graphtree takes. docs/limits.md states them to users."""

from graphtree.errors import GraphtreeError, Hint

# A row's number, its rank in a column and its class share one 64-bit word: see kernels/entries.py.
MAX_ROWS = 50_000_000
MAX_CLASSES = 2_000
MAX_COLUMNS = 100_000
MAX_CELLS = 2_000_000_000
MAX_MERGED_CATEGORIES = 1_000  # CHAID compares every pair of them, after each merger.
# A node of the graph takes about 1.5 kB, and more with many classes.
MAX_NODES = 5_000_000
MAX_NODE_COUNTS = 100_000_000


def check_limit(count: int, limit: int, what: str, advice: str | Hint) -> None:
    if count > limit:
        cause = f"{count:,} {what} are past the limit of {limit:,}."
        raise GraphtreeError(cause, advice) if isinstance(advice, Hint) else GraphtreeError(f"{cause} {advice}")
