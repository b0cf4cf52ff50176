"""Where `exe_file` leads, as one file is built in several ways. For test_exe_file.py."""

import logging.handlers
import pickle
from pathlib import Path

from cmdstanpy import CmdStanModel

beside = Path("logistic").resolve()


def has_opencl(model: CmdStanModel) -> bool:
    return bool(model.exe_info()["STAN_OPENCL"] == "true")


def is_up_to_date() -> bool:
    log = logging.handlers.BufferingHandler(100)
    logging.getLogger("cmdstanpy").addHandler(log)
    logging.getLogger("cmdstanpy").setLevel(logging.DEBUG)
    assert CmdStanModel(stan_file="logistic.stan").exe_file == str(beside)
    return any("found newer exe file" in record.getMessage() for record in log.buffer)


cpu = CmdStanModel(stan_file="logistic.stan")
assert cpu.exe_file == str(beside)
written = beside.stat().st_mtime_ns
assert is_up_to_date()
assert beside.stat().st_mtime_ns == written
Path("logistic.stan").touch()
assert not is_up_to_date()
assert beside.stat().st_mtime_ns > written
assert pickle.loads(pickle.dumps(cpu)).exe_file != str(beside)
from_path = CmdStanModel(exe_file=cpu.exe_file)

gpu = CmdStanModel(stan_file="logistic.stan", cpp_options={"STAN_OPENCL": True})
taken = gpu.exe_file
assert Path(taken).read_bytes() == beside.read_bytes()
assert str(beside) not in (cpu.exe_file, from_path.exe_file)
assert [has_opencl(each) for each in (cpu, from_path, gpu)] == [False, False, True]

assert not is_up_to_date()
assert has_opencl(CmdStanModel(exe_file=taken))
assert cpu.exe_file == str(beside)
beside.unlink()
assert Path(cpu.exe_file).exists()
print("done")
