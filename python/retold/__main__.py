"""The `retold` command."""

import os
import signal
import sys

if not __package__:
    # The package starts this file by its path, to read a PDF in a process of its own. That process must import the same
    # package, wherever its parent found it.
    sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

from retold import _native


def main() -> int:
    # Python's own handler would not run until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["retold", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
