"""The steps of a run on Slurm. Usage: job.py compile|chain|summary CHAINS CHAIN"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import cmdstanpy
import pyopencl

try:
    from stanforge_inside.launches import logged_launches
    from stanforge_inside.probes.opencl import first_device
except ImportError:
    sys.exit("This environment is older than this job. Run `stanforge build` again.")

SETTINGS = json.loads(Path("settings.json").read_bytes())


def sources() -> list[Path]:
    """model/ may hold the user's own files too."""
    return sorted(Path("model").glob("source[0-9]*.stan"))


def results_folder() -> Path:
    """Named for the model, data and settings, so that chains of different runs never mix."""
    sums = hashlib.sha256(json.dumps(SETTINGS, sort_keys=True).encode())
    for path in [Path("model", SETTINGS["data"]), *sources()]:
        with path.open("rb") as file:
            sums.update(hashlib.file_digest(file, "sha256").digest())
    return Path("results", sums.hexdigest()[:12])


def compile_model(results: Path) -> None:
    results.mkdir(parents=True, exist_ok=True)
    for source in sources():
        shutil.copy2(source, results)
    cmdstanpy.CmdStanModel(stan_file=results / "source0.stan", cpp_options={"STAN_OPENCL": True})


def command(results: Path, chain: int, arguments: list[str], output: Path) -> list[str]:
    """Chains share a seed, and Stan gives each id its own stream of random numbers."""
    return [
        *(str(results / "source0"), f"id={chain}", "sample", *arguments),
        *("data", f"file=model/{SETTINGS['data']}", "random", f"seed={SETTINGS['seed']}"),
        *("output", f"file={output}"),
    ]


def launches_kernels(results: Path, chain: int, **variables: str) -> bool:
    one_step = "num_warmup=0 num_samples=1 adapt engaged=0 algorithm=hmc engine=nuts max_depth=1"
    with tempfile.TemporaryDirectory() as scratch, logged_launches() as launched:
        argv = command(results, chain, one_step.split(), Path(scratch, "draws.csv"))
        # The chain itself will give any notice.
        run = subprocess.run(argv, capture_output=True, env=os.environ | variables)
        if run.returncode:
            complaint = run.stderr.decode(errors="replace")
            sys.exit(f"{complaint}Stan could not start (exit status {run.returncode}).")
        return bool(launched())


def check_device(results: Path, chain: int) -> None:
    try:
        device = first_device()
    except (pyopencl.Error, IndexError) as error:
        sys.exit(f"This task has no OpenCL device ({error}). Run `stanforge verify` on this node.")
    if not device.type & getattr(pyopencl.device_type, SETTINGS["device"]):
        sys.exit(f"This task's device, {device.name}, is not a {SETTINGS['device']}.")
    is_used = launches_kernels(results, chain)
    if not (is_used or launches_kernels(results, chain, STANFORGE_HOST_LIMIT="0")):
        sys.exit("The model sends no work to the device. `stanforge explain` says why.")
    print(f"Kernels run on {device.name}.", flush=True)
    if not is_used:
        print("With these data the CPU is quicker, so the chain runs there instead.", flush=True)


def sample(results: Path, chain: int) -> None:
    finished, partial = results / f"chain-{chain}.csv", results / f"unfinished-{chain}.csv"
    if finished.exists():
        print(f"Chain {chain} has finished before: {finished}")
        return
    check_device(results, chain)
    argv = command(results, chain, SETTINGS["arguments"], partial)
    if status := subprocess.run(argv, check=False).returncode:
        sys.exit(f"Stan ended with exit status {status}.")
    partial.rename(finished)


def summarise(results: Path, chains: int) -> None:
    files = {chain: results / f"chain-{chain}.csv" for chain in range(1, chains + 1)}
    if missing := [str(chain) for chain, file in files.items() if not file.exists()]:
        if not (results / "source0").exists():
            sys.exit("The model did not compile: see logs/compile.log.")
        for chain in missing:
            print(f"Chain {chain} did not finish: see logs/chain-{chain}.log.", flush=True)
        sys.exit(f"Mend the cause, then run: ./submit.sh {','.join(missing)}")
    print(f"All {chains} chains finished. The draws are in {results}.", flush=True)
    tools = Path(cmdstanpy.cmdstan_path(), "bin")
    (results / "summary.csv").unlink(missing_ok=True)
    table = f"--csv_filename={results / 'summary.csv'}"
    subprocess.run([tools / "stansummary", table, *files.values()], check=True)
    subprocess.run([tools / "diagnose", *files.values()], check=True)


if __name__ == "__main__":
    step, count, number = sys.argv[1:]
    if step == "compile":
        try:
            compile_model(results_folder())
        except ValueError as error:
            sys.exit(str(error))
    elif step == "chain":
        sample(results_folder(), int(number))
    else:
        summarise(results_folder(), int(count))
