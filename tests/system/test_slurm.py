"""The exported job array, on a real Slurm of one node."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.system.native import HERE
from tests.waiting import wait_for

pytestmark = pytest.mark.slow

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser={user}
SlurmdUser={user}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000 Gres=gpu:1
PartitionName=all Nodes={host} Default=YES
"""


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def submit(stanforge, tmp_path_factory):
    """submit(job, ...) runs submit.sh, waits for the queue to empty, and gives the summary."""
    path = f"{Path(sys.executable).parent}:/usr/sbin:{os.defpath}"
    if not shutil.which("slurmctld", path=path):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Slurm is not installed")
    folder = tmp_path_factory.mktemp("slurm")
    facts = {"host": socket.gethostname().split(".")[0], "user": getpass.getuser()}
    text = CONFIGURATION.format(folder=folder, ports=(free_port(), free_port()), **facts)
    (folder / "slurm.conf").write_text(text)
    (folder / "gres.conf").write_text("Name=gpu File=/dev/zero\n")
    variables = stanforge.with_variables(SLURM_CONF=folder / "slurm.conf", PATH=path).environ

    def ask(*argv):
        return subprocess.run(argv, env=variables, capture_output=True, text=True).stdout.strip()

    def run(job, *arguments):
        subprocess.run([job / "submit.sh", *arguments], env=variables, check=True)
        wait_for(lambda: not ask("squeue", "--noheader"), 600, pause=0.5)
        return (job / "logs/summary.log").read_text()

    daemons = [subprocess.Popen([name, "-D"], env=variables) for name in ("slurmctld", "slurmd")]
    try:
        wait_for(lambda: ask("sinfo", "--noheader", "--format=%T") == "idle", 60, pause=0.5)
        yield run
    finally:
        for daemon in daemons:
            daemon.terminate()
            daemon.wait()


def export(stanforge, folder, target, chains):
    (data := folder / "it's $(data).json").write_text('{"n": 100}')
    given = ("--model", HERE / "models/location.stan", "--data", data, "--chains", chains)
    stanforge("export", "--format", "slurm", "--target", target, *given, "--out", folder / "a job")
    return folder / "a job"


def test_a_failed_chain_is_reported_and_runs_again_alone(stanforge, built, submit, tmp_path):
    built()
    job = export(stanforge, tmp_path, "pocl-cpu", 3)
    assert "./submit.sh 2,3" in submit(job, "1")
    (results,) = job.glob("results/*")
    first = (results / "chain-1.csv").stat().st_mtime_ns

    (results / "unfinished-2.csv").mkdir()  # Stan cannot write its draws
    summary = submit(job)
    assert "Chain 2 did not finish: see logs/chain-2.log" in summary
    assert summary.endswith("./submit.sh 2\n")

    (results / "unfinished-2.csv").rmdir()
    assert "All 3 chains finished" in submit(job, "2")
    assert (results / "chain-1.csv").stat().st_mtime_ns == first
    assert "Kernels run on cpu-" in (job / "logs/chain-2.log").read_text()
    assert "the CPU is quicker" in (job / "logs/chain-2.log").read_text()
    assert '"mu"' in (results / "summary.csv").read_text()
    mu = [
        np.loadtxt(path, delimiter=",", comments=("#", "lp__"))[:, -1]
        for path in results.glob("chain-*.csv")
    ]
    assert len({tuple(chain) for chain in mu}) == 3
    assert np.mean(mu) == pytest.approx(50.5 / 101, abs=0.02)


def test_a_task_with_no_real_gpu_stops_before_sampling(stanforge, built, submit, tmp_path):
    built("nvidia")
    job = export(stanforge, tmp_path, "nvidia", 1)
    assert "--gres=gpu:1" in (job / "submit.sh").read_text()
    assert "Chain 1 did not finish" in submit(job)
    assert "This task has no OpenCL device" in (job / "logs/chain-1.log").read_text()
