"""`python -m pathplugin`."""

import sys

from pathplugin.cli import main

if __name__ == "__main__":
    sys.exit(main())
