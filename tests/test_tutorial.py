"""Follows docs/tutorial.md as a reader does: each block is typed into its terminal's shell."""

import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.cli.running import running

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"
BLOCK = re.compile(r"^```(\w+)\n(?:# Terminal (\d)\n)?(.*?)^```$", re.MULTILINE | re.DOTALL)


def shape(line):
    """Without what differs from run to run: figures, and the spacing that follows from them."""
    return " ".join(re.sub(r"\d+(\.\d+)?", "0", line).split())


class Terminal:
    def __init__(self, shell):
        self.shell, self.screen = shell, ""

    def type(self, text):
        self.shell.stdin.write(text)
        self.shell.stdin.flush()

    def wait_for(self, text):
        """Read on until each line has been shown, in this order."""
        for wanted in filter(None, map(shape, text.splitlines())):
            while wanted not in shape(line := self._line()):
                assert not line.startswith("exit code"), f"no {wanted!r} in:\n{self.screen}"

    def start(self, commands):
        # In braces, so that the shell reads it all before a command can take the rest as its input.
        commands = commands.replace("\nenose", " && enose")
        self.type(f'{{\n{commands}}}; echo "exit code $?"\n')

    def finish(self, exit_code=0):
        self.wait_for("exit code")
        assert self.screen.endswith(f"exit code {exit_code}\n"), self.screen

    def _line(self):
        line = self.shell.stdout.readline()
        assert line, f"the shell ended:\n{self.screen}"
        print(line, end="")  # shown if the test fails or times out
        self.screen += line
        return line


@contextmanager
def open_terminal(folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.STDOUT}
    # The emulator's port is a temporary file, which it cannot remove when it is killed.
    environment = os.environ | {"PATH": path, "TMPDIR": str(folder)}
    options = {"cwd": folder, "env": environment, "start_new_session": True}
    with running("bash", **pipes, **options) as shell:
        try:
            yield Terminal(shell)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


class Reader:
    """Takes the page's blocks in order."""

    def __init__(self, terminals):
        self.blocks, self.terminals = BLOCK.findall(PAGE.read_text()), terminals

    def enter(self, words):
        language, number, text = self.blocks.pop(0)
        assert words in text
        terminal = self.terminals[int(number) - 1]
        (terminal.start if language == "sh" else terminal.type)(text)
        return terminal

    def shown(self):
        _, number, text = self.blocks.pop(0)
        assert not number
        return text

    def run(self, words, exit_code=0):
        terminal = self.enter(words)
        if self.blocks[0][0] == "text":
            terminal.wait_for(self.shown())
        terminal.finish(exit_code)
        return terminal.screen


def use_private_endpoints(config, folder):
    """The one departure from the page: the default ports may be taken."""
    with config.open("a") as file:
        file.write(f'[bus]\npublish = "ipc://{folder}/publish"\n')
        file.write(f'control = "ipc://{folder}/control"\n')


def test_the_tutorial_leads_to_an_acknowledged_alarm(tmp_path):
    with ExitStack() as stack:
        reader = Reader([stack.enter_context(open_terminal(tmp_path)) for _ in range(3)])
        reader.run("plan.csv")
        reader.enter("enose simulate").wait_for(reader.shown())
        assert reader.shown() in (tmp_path / "enose.toml").read_text()
        use_private_endpoints(tmp_path / "enose.toml", stack.enter_context(TemporaryDirectory()))

        assert "and 8 exposures" in reader.run("enose record")
        assert "accuracy: 100.0% of 16" in reader.run("enose calibrate")
        reader.run("enose report")
        assert "ethanol" in (tmp_path / "model.html").read_text()
        assert "ammonia-20" in (tmp_path / "run.html").read_text()

        daemon = reader.enter("enose run")
        daemon.wait_for(reader.shown())
        if "a worker is ready" not in daemon.screen:  # it may come before clean air, or after
            daemon.wait_for("a worker is ready")
        reader.run("enose zero")
        reader.enter("ammonia")
        daemon.wait_for(reader.shown())
        reader.run("enose ack", exit_code=2)
        reader.enter("clean")
        daemon.wait_for(reader.shown())
        assert not reader.blocks
