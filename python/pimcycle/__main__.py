"""`python -m pimcycle` is the pimcycle command."""

import sys

from . import _core
from .sweeps import command

sys.exit(_core.run_command(sys.argv[1:], command()))
