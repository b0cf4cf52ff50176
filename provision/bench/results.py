"""What bench found, and what follows from it."""

import math
from dataclasses import dataclass, field

from provision.model.host_limit import host_limit

# Sums of a million terms, in another order, agree to about 1e-10 of their largest term.
TOLERANCE = 1e-8
CHAINS = (1, 4)

_WORTH_IT = 1.2


@dataclass(frozen=True)
class Fit:
    chains: int
    wall_s: float
    ess_per_s: float


@dataclass
class Result:
    build: str
    stock: bool
    device: str
    compile_s: float = 0
    us_per_gradient: float = 0
    us_range: tuple[float, float] = (0, 0)
    launches: int = 0
    gradient_error: float = 0
    fits: list[Fit] = field(default_factory=list)
    sweep: list[tuple[int, float]] = field(default_factory=list)
    idle_up_to: int = 0
    """The largest size of the sweep at which an OpenCL build launched nothing."""
    notices: tuple[str, ...] = ()
    """Why the row compiler's kernels were not used, as the program or the shell gives it."""

    @property
    def label(self) -> str:
        return "CPU" if self.build == "cpu" else "stock OpenCL" if self.stock else "OpenCL"

    def fit(self, chains: int) -> Fit | None:
        return next((fit for fit in self.fits if fit.chains == chains), None)

    def gradient_seconds(self, chains: int, cores: int) -> float:
        """For a gradient of every chain. They share a device, but may have a core each."""
        in_turn = math.ceil(chains / cores) if self.build == "cpu" else chains
        return in_turn * self.us_per_gradient / 1e6


@dataclass
class Report:
    model: str
    environment: str
    cores: int
    results: list[Result]
    """The CPU, the device and, if asked for, the device under stock CmdStan."""
    iterations: int = 0

    @property
    def wrong(self) -> list[Result]:
        return [each for each in self.results if not each.gradient_error <= TOLERANCE]

    @property
    def device_wins_from(self) -> int | None:
        """The smallest size of the sweep from which the device's gradient is always faster."""
        cpu, device = self.results[:2]
        found = None
        for (size, on_cpu), (_, on_device) in zip(cpu.sweep, device.sweep, strict=True):
            found = (found or size) if on_device < on_cpu and size > device.idle_up_to else None
        return found

    @property
    def verdict(self) -> str:
        device = self.results[1]
        if device in self.wrong:
            return (
                "Stay on the CPU: the device's gradient differs from the CPU's by "
                f"{device.gradient_error:.1e}. Run `stanforge verify --full`."
            )
        return " ".join([self._advice, *(f"Note that {each}" for each in device.notices)])

    @property
    def _advice(self) -> str:
        cpu, device = self.results[:2]
        if not device.launches:
            return (
                "Stay on the CPU: this model sends no work to the device with this data. "
                "`stanforge explain --model FILE` says what would go there with over "
                f"{host_limit()} rows."
            )
        on_cpu, on_device = cpu.fit(4), device.fit(4)
        if on_cpu and on_device:
            gain, basis = on_cpu.wall_s / on_device.wall_s, "four chains"
        else:
            gain = cpu.gradient_seconds(4, self.cores) / device.gradient_seconds(4, self.cores)
            basis = "going by the gradients, four chains"
        if gain >= _WORTH_IT:
            return f"Use the device: {basis} run {gain:.1f} times as fast there."
        if gain <= 1 / _WORTH_IT:
            return f"Stay on the CPU: {basis} run {1 / gain:.1f} times as fast there."
        return f"Stay on the CPU: {basis} run about as fast as on the device."
