"""The `odel` command on a pseudo-terminal."""

import contextlib
import os
import subprocess
import sys
import termios

import pexpect.fdpexpect

# Not pexpect.spawn, which runs Python in a fork of this process, among native libraries that do not survive one.
_ON_A_TERMINAL = """
import os, signal, sys
os.login_tty(0)
signal.signal(signal.SIGINT, signal.SIG_DFL)  # A run in the background would pass on its deafness to Ctrl-C.
os.execv("/bin/sh", ["sh", "-c", sys.argv[1], sys.executable])
"""
PROMPT_IS_READY = "\x1b[?2004h"


class Screen(pexpect.fdpexpect.fdspawn):
    def enter(self, line, expected):
        self.expect_exact(PROMPT_IS_READY)
        self.send(line + "\r")
        self.expect_exact(expected)

    def exit_code(self):
        self.expect(pexpect.EOF)
        return self.process.wait()


@contextlib.contextmanager
def on_a_terminal(stack, folder, arguments, shell="exec {}"):
    """`arguments` may hold redirections."""
    environment = os.environ | {"ODEL_URL": stack.http.url, "XDG_STATE_HOME": str(folder), "TERM": "xterm"}
    environment["PROMPT_TOOLKIT_NO_CPR"] = "1"
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command = [sys.executable, "-c", _ON_A_TERMINAL, shell.format(f'"$0" -m odel {arguments}')]
    screen = Screen(ours, encoding="utf-8", timeout=60, use_poll=True)
    with subprocess.Popen(command, stdin=theirs, cwd=folder, env=environment) as screen.process:
        os.close(theirs)
        try:
            yield screen
        finally:
            screen.process.kill()
            screen.close()
