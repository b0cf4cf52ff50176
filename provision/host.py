"""What this machine is, as far as choosing and running a target goes."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from packaging.version import Version

from provision.errors import UnavailableError
from provision.host_files import entries, text_of

HostKind = Literal["no-gpu", "linux-nvidia", "wsl2-nvidia"]

OLDEST_GLIBC = "2.28"

# WSL2 reaches the Windows driver through this device, with libraries that Windows mounts here.
WSL_DEVICE = "/dev/dxg"
WSL_DRIVER = "/usr/lib/wsl"
WSL_LIBRARIES = f"{WSL_DRIVER}/lib"
WSL_LIBCUDA = f"{WSL_LIBRARIES}/libcuda.so.1"
NVIDIA_DEVICE = "/dev/nvidiactl"
_NVIDIA_MODULE = Path("/proc/driver/nvidia")

TOOLKIT_REMEDY = (
    "Install the NVIDIA Container Toolkit and restart Docker, "
    "or run `stanforge build --backend prefix`."
)


@dataclass(frozen=True)
class Host:
    system: str
    machine: str
    kernel: str
    glibc: str
    has_dxg: bool
    has_wsl_libcuda: bool
    has_nvidia_device: bool

    @classmethod
    def here(cls) -> "Host":
        libc, version = platform.libc_ver()
        return cls(
            system=platform.system(),
            machine=platform.machine(),
            kernel=platform.release(),
            glibc=version if libc == "glibc" else "",
            has_dxg=Path(WSL_DEVICE).exists(),
            has_wsl_libcuda=_has_windows_libcuda(),
            # The device file appears only on first use of the driver on some headless machines.
            has_nvidia_device=Path(NVIDIA_DEVICE).exists() or (_NVIDIA_MODULE / "gpus").exists(),
        )

    @property
    def wsl(self) -> Literal[1, 2] | None:
        if "Microsoft" in self.kernel:  # only WSL1 spells it with a capital
            return 1
        return 2 if "microsoft" in self.kernel or self.has_dxg else None

    @property
    def kind(self) -> HostKind:
        if self.has_dxg and self.has_wsl_libcuda:
            return "wsl2-nvidia"
        return "linux-nvidia" if self.has_nvidia_device else "no-gpu"

    @property
    def description(self) -> str:
        if self.kind == "wsl2-nvidia":
            return "WSL2 with the Windows NVIDIA driver"
        if self.kind == "linux-nvidia":
            return "Linux with the NVIDIA driver"
        if self.wsl == 1:
            return "WSL1, which cannot reach a GPU"
        if self.wsl == 2:
            missing = WSL_LIBCUDA if self.has_dxg else WSL_DEVICE
            return f"WSL2 with no NVIDIA driver ({missing} is missing)"
        return f"Linux with no NVIDIA GPU driver ({NVIDIA_DEVICE} is missing)"

    @property
    def driver_remedy(self) -> str:
        if self.wsl == 1:
            return "In PowerShell, run `wsl --set-version <distribution> 2`."
        if self.wsl == 2:
            return (
                "Install NVIDIA's driver in Windows (never inside WSL), "
                "then run `wsl --update` and `wsl --shutdown` in PowerShell."
            )
        return (
            "Use a machine with an NVIDIA GPU, and install its driver so that `nvidia-smi` "
            "works. To try Stan's OpenCL with no GPU, run `stanforge build --target pocl-cpu`."
        )

    def require_supported(self) -> None:
        if self.system != "Linux":
            raise UnavailableError(
                f"stanforge runs on Linux, and this is {self.system}.",
                "On Windows, run `wsl --install` in PowerShell and use stanforge inside WSL2.",
            )
        if self.machine != "x86_64":
            raise UnavailableError(
                f"The locked packages are for x86_64, and this CPU is {self.machine}.",
                "Use an x86_64 machine.",
            )

    def require_glibc(self) -> None:
        if not self.glibc or Version(self.glibc) < Version(OLDEST_GLIBC):
            raise UnavailableError(
                f"A prefix needs glibc {OLDEST_GLIBC} or later, "
                f"and this machine has {self.glibc or 'another C library'}.",
                "Run `stanforge build --backend docker`.",
            )


def _has_windows_libcuda() -> bool:
    """A container under Docker Desktop or NVIDIA's toolkit has the driver's own folder alone."""
    if Path(WSL_LIBRARIES).exists():
        return Path(WSL_LIBCUDA).exists()
    return bool(entries(Path(WSL_DRIVER, "drivers"), "*/libcuda.so.1*"))


def nvidia_module_version() -> str | None:
    found = re.search(r"\b\d{3}(\.\d+)+", text_of(_NVIDIA_MODULE / "version"))
    return found[0] if found else None
