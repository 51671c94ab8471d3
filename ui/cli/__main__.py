"""python -m taleloom.ui.cli"""

import sys

from taleloom.ui.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
