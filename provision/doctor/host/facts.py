"""All that doctor knows about a host. Plain data, so that tests can describe any machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from provision.devices.inventory import Inventory
from provision.host import Host


@dataclass(frozen=True)
class Icd:
    file: str
    library: str
    found: bool


@dataclass(frozen=True)
class Loader:
    path: str
    vendors: str
    """Where it looks for ICD files when no variable says otherwise."""
    takes_a_file: bool = True
    """ocl-icd accepts one file in OCL_ICD_VENDORS; Khronos's loader only a folder."""


@dataclass(frozen=True)
class OpenCL:
    """How the user's own Stan would reach a driver."""

    loader: Loader | None = None
    other_loaders: tuple[str, ...] = ()
    vendors_variable: str | None = None
    vendors: str = "/etc/OpenCL/vendors"
    vendors_kind: str = "folder"
    """folder, file or missing."""
    icds: tuple[Icd, ...] = ()
    system_icds: tuple[Icd, ...] = ()
    linkable: bool = True
    has_nvidia_library: bool = False


@dataclass(frozen=True)
class Export:
    """A line of a shell's start-up file that sets a variable."""

    variable: str
    place: str


@dataclass(frozen=True)
class CmdStan:
    path: str
    settings: Mapping[str, str] = field(default_factory=dict)
    """What make/local sets."""
    math_settings: Mapping[str, str] = field(default_factory=dict)
    """What Stan Math's own make/local sets."""
    can_build_opencl: bool = True
    ours: bool = False


@dataclass(frozen=True)
class Engine:
    problem: str | None = None
    remedy: str = ""
    reaches_gpu: bool = False


@dataclass(frozen=True)
class Facts:
    host: Host
    inventory: Inventory
    opencl: OpenCL = OpenCL()
    variables: Mapping[str, str] = field(default_factory=dict)
    gpu_makers: tuple[str, ...] = ()
    """Of the display devices on the PCI bus."""
    in_container: bool = False
    has_wsl_folder: bool = False
    libcuda: str | None = None
    """The file that the dynamic linker would load, with links followed."""
    kernel_driver: str | None = None
    """The version of NVIDIA's kernel module."""
    exports: tuple[Export, ...] = ()
    without_exports: Inventory | None = None
    """The devices that a program sees when no shell has set those variables."""
    cmdstan: CmdStan | None = None
    engine: Engine = Engine()
    environments: tuple[str, ...] = ()
