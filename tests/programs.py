"""Running Python in a process of its own."""

import subprocess
import sys


def imports_torch(program, *arguments):
    """The program must succeed. It finds the arguments in `sys.argv`."""
    script = f"import sys, glassformer\n{program}\nprint('torch' in sys.modules)"
    said = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    return said.splitlines()[-1] != "False"
