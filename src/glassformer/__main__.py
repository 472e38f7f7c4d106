"""``python -m glassformer`` is the ``glassformer`` command."""

import sys

from glassformer.cli import main

if __name__ == "__main__":
    sys.exit(main())
