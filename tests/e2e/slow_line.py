"""Runs a command behind a slow terminal line: keys arrive late and one by one, and pictures arrive in pieces.

A loaded machine does the same now and then. Here it happens all the time, to expose tests that look too early.
"""

import contextlib
import fcntl
import os
import pty
import re
import signal
import sys
import termios
import threading
import time
import tty

KEY_DELAY = 0.15  # seconds, shared among the keys that were sent together
PIECE, PIECE_DELAY = 100, 0.004  # bytes and seconds
KEY = re.compile(rb"\033[\[O][0-?]*[@-~]|.", re.DOTALL)  # a sequence stays whole, or it would be other keys


def outer_size():
    return fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))


def pass_keys(inner):
    with contextlib.suppress(OSError):
        while keys := KEY.findall(os.read(0, 4096)):
            for key in keys:
                time.sleep(KEY_DELAY / len(keys))
                os.write(inner, key)


def pass_output(inner):
    with contextlib.suppress(OSError):  # how Linux says that the other end has gone
        while piece := os.read(inner, PIECE):
            os.write(1, piece)
            time.sleep(PIECE_DELAY)


def main():
    modes, size = termios.tcgetattr(0), outer_size()
    pid, inner = pty.fork()
    if pid == 0:
        termios.tcsetattr(0, termios.TCSANOW, modes)
        fcntl.ioctl(0, termios.TIOCSWINSZ, size)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvp(sys.argv[1], sys.argv[1:])
    tty.setraw(0, termios.TCSANOW)
    signal.signal(signal.SIGWINCH, lambda *_: fcntl.ioctl(inner, termios.TIOCSWINSZ, outer_size()))
    threading.Thread(target=pass_keys, args=[inner], daemon=True).start()
    pass_output(inner)


if __name__ == "__main__":
    main()
