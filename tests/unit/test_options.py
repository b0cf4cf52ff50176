"""An option does what it says, or is refused before anything happens."""

import resource
import sys
from types import SimpleNamespace

import invoke
import pytest

from provision import places
from provision.backends.environment import Result
from provision.environments import records
from provision.environments.probing import ProbeError, Prober
from tests.cli import CHECKOUT, Stanforge
from tests.unit.stand_ins import write

DELETE = ["clean", "--all", "--delete-my-files"]
PRINTING = {"help", "version", "list", "complete", "print-completion-script"}
CORE = [*invoke.Program().core_args(), *invoke.Program().task_args()]


@pytest.fixture(autouse=True)
def nothing_happens(stanforge):
    doomed = write(places.default_prefix() / "libraries/e/R-4.5/mine")
    write(places.default_prefix() / ".stanforge")
    yield
    assert doomed.exists()


def spellings(argument):
    value = ["bash"] * (argument.takes_value and not argument.optional)
    return [[f"{'-' * min(len(name), 2)}{name}", *value] for name in argument.names]


@pytest.mark.parametrize("argument", CORE, ids=lambda argument: argument.name)
def test_each_of_invokes_options_prints_or_is_refused(stanforge, argument):
    for words in spellings(argument):
        for line in ([*words, *DELETE], [*DELETE, *words], [*DELETE, "--prefix", *words]):
            done = stanforge.in_process._run(line)
            if argument.name not in PRINTING:
                assert (done.returncode, done.stdout) == (2, ""), line
            assert done.stdout or done.stderr or argument.name == "complete"


@pytest.mark.parametrize(
    "line",
    [
        ["--dry", *DELETE],
        [*DELETE, "-eR"],
        [*DELETE, "--version"],
        [*DELETE, "--search-root", "."],
        ["--warn-only", *DELETE],
    ],
)
def test_bare_invoke_refuses_them_too(stanforge, line):
    Stanforge(stanforge.variables, (sys.executable, "-m", "invoke"))(*line, status=2, cwd=CHECKOUT)


@pytest.mark.parametrize(
    "line", [["--dry-run", *DELETE], [*DELETE, "--dry-run"], ["--dr", "clean"]]
)
def test_no_hidden_option_is_suggested(stanforge, line):
    assert "--dry" not in stanforge.in_process(*line, status=2).stderr.replace("--dry-run", "")


def test_a_dry_run_in_invokes_settings_is_refused(stanforge, tmp_path):
    cli = stanforge.in_process.with_variables(HOME=tmp_path)
    assert "unset" in cli.with_variables(INVOKE_RUN_DRY=1)(*DELETE, status=2).stderr
    named = write(tmp_path / "named.json", '{"run": {"dry": true}}')
    assert "run.dry" in cli.with_variables(INVOKE_RUNTIME_CONFIG=named)(*DELETE, status=2).stderr
    settings = "run: {dry: true}\ntasks: {executor_class: invoke.Executor}"
    write(tmp_path / ".invoke.yaml", settings)
    assert "run.dry" in cli(*DELETE, status=2).stderr
    cli.with_variables(INVOKE_RUN_DRY=0, INVOKE_RUN_ECHO=1)("targets")
    write(tmp_path / ".invoke.yaml", "run: [")
    assert "cannot read its settings" in cli(*DELETE, status=2).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("clean --all --delete-my-files verify --env=", "--env is empty"),
        ("clean --all --delete-my-files verify --junit=", "--junit is empty"),
        ("clean --all --delete-my-files --env=", "--env is empty"),
        ("build --base=", "--base is empty"),
        ("export --format sbom --out --dry-run", "--out needs a value"),
        ("doctor --report --dry", "--report needs a value"),
        ("explain --fit f.csv --target nvidia", "no use for --target"),
        ("explain --fit f.csv --include-paths a", "no use for --include-paths"),
        ("bench --include-paths a", "no use for --include-paths"),
        ("kernel --remove --device 1", "no use for --device"),
        ("export --format slurm --model m.stan --with r", "no use for --with."),
        ("export --format github --add-pypi a", "no use for --add-pypi"),
    ],
)
def test_our_own_are_never_ignored(stanforge, tmp_path, line, message):
    assert message in stanforge.in_process(*line.split(), cwd=tmp_path, status=2).stderr


def test_export_takes_the_named_environment_even_in_a_project(stanforge, tmp_path):
    stanforge.in_process("init", "--with", "r", cwd=tmp_path)
    records.save(records.Record("plain", "nvidia", False, "prefix", "/x", 1))
    stanforge.in_process("export", "--format", "sbom", "--env", "plain", cwd=tmp_path)
    assert "r-brms" not in (tmp_path / "stanforge.cdx.json").read_text()


def test_lock_for_one_target_leaves_the_others(stanforge, tmp_path):
    stanforge.in_process("init", cwd=tmp_path)
    lock = tmp_path / "stanforge.lock"
    lock.write_text(lock.read_text().replace("size = ", "size = 987654321"))
    stanforge.in_process("lock", "--target", "nvidia", cwd=tmp_path)
    tables = lock.read_text().split('[targets."')[1:]
    assert [table[:6] for table in tables if "987654321" not in table] == ["nvidia"]


@pytest.mark.parametrize("command", [["bench"], ["export", "--format", "slurm"]])
def test_data_past_the_memory_limit(stanforge, tmp_path, command):
    write(tmp_path / "m.stan", "model {}")
    with (tmp_path / "d.json").open("w") as data:
        data.truncate(4 << 30)
    done = stanforge(
        *(*command, "--model", "m.stan", "--data", "d.json"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
        cwd=tmp_path,
        status=3,
    )
    assert "`ulimit -v` allows each process 2048 MiB" in done.stderr


@pytest.mark.parametrize(
    ("printed", "raised"),
    [
        ("MemoryError: ", MemoryError),
        ("terminate called after throwing an instance of 'std::bad_alloc'", MemoryError),
        ("MemoryError: clEnqueueNDRangeKernel failed: MEM_OBJECT_ALLOCATION_FAILURE", ProbeError),
    ],
)
def test_a_probe_that_runs_out_of_the_hosts_memory(tmp_path, printed, raised):
    environment = SimpleNamespace(root="", folder=tmp_path, run=lambda *_: Result(1, "", printed))
    with pytest.raises(raised):
        Prober(environment).ask(str, "data.require_read")
