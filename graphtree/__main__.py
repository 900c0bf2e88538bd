"""`python -m graphtree` is the `graphtree` command."""

import sys

from graphtree.cli import main

if __name__ == "__main__":
    sys.exit(main())
