"""The lines of the README and of the two guides, read from them and typed into a shell."""

import os
import re
import shlex
import subprocess

import invoke
import pytest

from provision.commands import namespace
from tests import tools
from tests.cli import CHECKOUT

pytestmark = pytest.mark.slow

# NFS turns flock into a lock of this kind, which needs a file that is open for writing.
LIKE_NFS = "import fcntl\nfcntl.flock = fcntl.lockf\n"


def commands(page, sections=None):
    """The indented lines of a page, as far as its first sections."""
    text = re.sub(r"(?ms)^ *```.*?^ *```", "", (CHECKOUT / page).read_text())
    return re.findall(r"(?m)^ {4,}([a-z].*)", "".join(re.split(r"(?m)^## ", text)[:sections]))


def ours(lines):
    return [line for line in lines if line.startswith("stanforge ")]


class Terminal:
    """A new user's, with no Docker. It has a /usr/local/bin and a ~ of its own, and no apt."""

    def __init__(self, stanforge, python, folder):
        self.home = self.folder = folder
        (folder / "bin").mkdir()
        (folder / "bin/python3").symlink_to(python)
        (folder / "bin/sitecustomize.py").write_text(LIKE_NFS)
        self.variables = stanforge.with_variables(
            PATH=f"{folder}/bin:{os.defpath}",
            PYTHONPATH="",
            DOCKER_HOST=f"unix://{folder}/none.sock",
            XDG_STATE_HOME=folder / "state",
        ).environ

    def type(self, line, **variables):
        line = line.removeprefix("sudo ").replace("/usr/local/bin", f"{self.home}/bin")
        line = line.replace(" ~/", f" {self.home}/")
        line = re.sub(r"\b(logistic|brms)\.(py|R)\s*(#.*)?$", r"\1.\2 500 200", line)  # fewer rows
        done = subprocess.run(
            ["bash", "-ec", f"{{ {line}\n}} || exit; printf '\\n%s' \"$PWD\""],
            cwd=self.folder,
            env=self.variables | variables,
            input=f"{CHECKOUT}\n",
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        printed, _, self.folder = done.stdout.rpartition("\n")
        return printed + done.stderr


@pytest.mark.parametrize(("python", "guide"), [("312", "r"), ("310", "python")])
def test_from_a_fresh_ubuntu_to_a_fit(stanforge, home, tmp_path, python, guide):
    terminal = Terminal(stanforge, tools.install(f"python{python}", home) / "bin/python3", tmp_path)
    readme = [line for line in commands("README.md", 1) if " apt " not in line]
    installed = readme.index(ours(readme)[0])
    for line in readme[:installed]:
        terminal.type(line)
    assert "Installing" in terminal.type("stanforge --version", PYTHONPATH=f"{tmp_path}/bin")
    assert terminal.type("stanforge --version").startswith("stanforge ")

    in_guide = commands(f"docs/{guide}.md", 2)
    for lines in (ours(readme), in_guide):
        assert {"build", "verify", "run"} <= {word for line in lines for word in line.split()}
    if guide == "python":  # the README's lines make the same environment, and fit the same model
        for line in readme[installed:]:
            terminal.type(line)
        in_guide = [line for line in in_guide if line != "stanforge verify"]
    printed = "\n".join(map(terminal.type, in_guide))
    if guide == "r":
        passed = set(re.findall(r"(?m)^ *(\w+) +pass ", printed))
        assert {"make", "cmdstanpy", "cmdstanr", "brms"} <= passed, "verify probes every interface"
    assert (tmp_path / "stan-examples/summary-device.csv").read_text().count("\n") > 3


@pytest.mark.parametrize("page", ["README.md", "docs/r.md", "docs/python.md"])
def test_every_other_command_is_one_that_stanforge_has(page):
    assert ours(commands(page))
    for line in ours(commands(page)):
        words = shlex.split(line.partition(" -- ")[0], comments=True)[1:]
        assert invoke.parser.Parser(namespace.to_contexts()).parse_argv(words), line
