"""All that doctor knows about a host. Plain data, so that tests can describe any machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from provision.devices.host_cmdstan import CmdStan
from provision.devices.host_loader import OpenCL
from provision.devices.inventory import Inventory
from provision.host import Host


@dataclass(frozen=True)
class Export:
    """A line of a shell's start-up file that sets a variable."""

    variable: str
    place: str


@dataclass(frozen=True)
class Engine:
    problem: str | None = None
    remedy: str = ""
    reaches_gpu: bool = False


@dataclass(frozen=True)
class Facts:
    host: Host
    inventory: Inventory
    opencl: OpenCL = field(default_factory=OpenCL)
    variables: Mapping[str, str] = field(default_factory=dict)
    gpu_makers: tuple[str, ...] = ()
    """Of the display devices on the PCI bus."""
    in_container: bool = False
    has_wsl_folder: bool = False
    libcuda: str | None = None
    """The file that the dynamic linker would load, with links followed."""
    driver_compilers: tuple[str, ...] = ()
    """The same, for each library that NVIDIA's driver loads by name to build a kernel."""
    kernel_driver: str | None = None
    """The version of NVIDIA's kernel module."""
    exports: tuple[Export, ...] = ()
    without_exports: Inventory | None = None
    """The devices that a program sees when no shell has set those variables."""
    cmdstan: CmdStan | None = None
    engine: Engine = Engine()
    environments: tuple[str, ...] = ()
