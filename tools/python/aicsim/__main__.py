"""The aicsim command itself, for an installation made by pip."""
import os
import signal
import sys

from .command import executable


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that.
    os.execv(executable(), ["aicsim", *sys.argv[1:]])


if __name__ == "__main__":
    main()
