"""`python -m tabsym` is the `tabsym` command."""

import sys

from tabsym.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
