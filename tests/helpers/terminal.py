"""The shell on a pseudo-terminal, with an emulator that shows what a person would see."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios

import pyte

from devtools.loopback import wait_until


class Terminal:
    def __init__(self, dipper, *arguments, columns=80, **environment):
        self.screen = pyte.Screen(columns, 200)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self.master, slave = pty.openpty()
        self.resize(columns)
        variables = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
        variables |= {"TERM": "xterm", "TZ": "UTC", "LC_ALL": "C", "EDITRC": os.devnull, **environment}
        # setsid makes it the process's own terminal, so that Ctrl-C is a signal.
        command = ["setsid", "--ctty", *dipper.command(*arguments)]
        self.process = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, env=variables)
        os.close(slave)
        self.await_prompt()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def resize(self, columns):
        self.screen.resize(200, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", 200, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys.encode())

    @property
    def lines(self):
        """Down to the cursor's."""
        while select.select([self.master], [], [], 0)[0]:
            try:
                data = os.read(self.master, 65536)
            except OSError:  # The shell has ended.
                break
            self.raw += data
            self.stream.feed(data)
        return [line.rstrip() for line in self.screen.display[: self.screen.cursor.y + 1]]

    def wait_until(self, condition):
        try:
            wait_until(lambda: condition(self.lines), "the screen was as expected", seconds=20)
        except TimeoutError as error:
            raise AssertionError("\n".join([str(error), *self.lines])) from None

    def wait_for(self, pattern):
        """Until the cursor's line matches."""
        self.wait_until(lambda lines: re.fullmatch(pattern, lines[-1]))

    def await_prompt(self):
        self.wait_for(r"\w+>")

    def enter(self, text):
        """Types on a cleared screen, and returns the lines between what was typed and the next prompt."""
        self.lines  # noqa: B018
        self.screen.reset()
        self.type(text + "\r")
        self.wait_until(lambda lines: len(lines) > 1)
        self.await_prompt()
        return self.lines[text.count("\r") + 1 : -1]
