"""The `bestsub` command, as the wheel installs it."""

import signal
import sys

from bestsub import _native


def main() -> int:
    # Python's own handler would only note Ctrl-C for later. The command sets its own once it has read its input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(sys.argv)
