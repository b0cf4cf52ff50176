"""What bench found, and what follows from it."""

import math
from dataclasses import dataclass, field

# Sums of a million terms, in another order, agree to about 1e-10 of their largest term.
TOLERANCE = 1e-8
CHAINS = (1, 4)

_WORTH_IT, _BEYOND_NOISE = 1.2, 2


@dataclass(frozen=True)
class Fit:
    chains: int
    wall_s: float
    ess_per_s: float


@dataclass
class Result:
    build: str
    """cpu, opencl, or threads for the CPU with STAN_THREADS."""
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
        on_device = "stock OpenCL" if self.stock else "OpenCL"
        return {"cpu": "CPU", "threads": "CPU threads"}.get(self.build, on_device)

    def fit(self, chains: int) -> Fit | None:
        return next((fit for fit in self.fits if fit.chains == chains), None)

    def gradient_seconds(self, chains: int, cores: int) -> float:
        """For a gradient of every chain. They share a device or threads, or have a core each."""
        in_turn = math.ceil(chains / cores) if self.build == "cpu" else chains
        return in_turn * self.us_per_gradient / 1e6


@dataclass
class Report:
    model: str
    environment: str
    cores: int
    results: list[Result]
    """The CPU and the device. Stock CmdStan and the CPU's threads may follow."""
    iterations: int = 0

    @property
    def _on_cpu(self) -> list[Result]:
        return [each for each in self.results if each.build != "opencl"]

    @property
    def by_whole_runs(self) -> bool:
        """Whether four chains finished on the device, and in a build for the CPU."""
        return bool(self.results[1].fit(4)) and any(each.fit(4) for each in self._on_cpu)

    def _seconds(self, result: Result) -> float:
        if not self.by_whole_runs:
            return result.gradient_seconds(4, self.cores)
        return fit.wall_s if (fit := result.fit(4)) else math.inf

    def speed(self, result: Result) -> float:
        """Of four chains, against the CPU's faster build. It is 0 if they did not finish."""
        return min(map(self._seconds, self._on_cpu)) / self._seconds(result)

    @property
    def wrong(self) -> list[Result]:
        return [each for each in self.results if not each.gradient_error <= TOLERANCE]

    @property
    def device_wins_from(self) -> int | None:
        """The smallest size of the sweep from which the device's gradient is always faster."""
        device, found = self.results[1], None
        for at, (size, on_device) in enumerate(device.sweep):
            on_cpu = min(each.sweep[at][1] for each in self._on_cpu)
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
        device = self.results[1]
        compiled = self.results[0].us_per_gradient / device.us_per_gradient
        if not device.launches and compiled >= _BEYOND_NOISE:
            return (
                "Build with OpenCL: this model sends no work to the device with this data, but "
                f"compiled for the CPU, its gradient is {compiled:.1f} times as fast."
            )
        if not device.launches:
            return (
                "Stay on the CPU: this model sends no work to the device with this data. "
                "`stanforge explain MODEL --data FILE` says why."
            )
        gain = self.speed(device)
        basis = "four chains" if self.by_whole_runs else "going by the gradients, four chains"
        has_threads = max(self._on_cpu, key=self.speed).build == "threads"
        if gain >= _WORTH_IT:
            rival = " as with the CPU's threads" * has_threads
            return f"Use the device: {basis} run {gain:.1f} times as fast there{rival}."
        stay = "Stay on the CPU" + ", with threads" * has_threads
        if gain <= 1 / _WORTH_IT:
            return f"{stay}: {basis} run {1 / gain:.1f} times as fast there."
        return f"{stay}: {basis} run about as fast as on the device."
