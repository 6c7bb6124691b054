"""The entry point for `python -m fractal_addon`."""

import sys

from .cli import main

sys.exit(main())
