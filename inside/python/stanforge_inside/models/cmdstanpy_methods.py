"""Options of Stan's algorithms on which the locked cmdstanpy and CmdStan disagree."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cmdstanpy
from cmdstanpy.cmdstan_args import Method, SamplerArgs
from cmdstanpy.utils import stancsv

_upstream_eta = stancsv.parse_variational_eta
_upstream_counts = stancsv.extract_max_treedepth_and_divergence_counts
_upstream_validate = SamplerArgs.validate


def _eta(comments: list[bytes]) -> float:
    """With no adaptation, CmdStan writes only the eta that it was given."""
    settings = stancsv.parse_config(comments)
    return float(_upstream_eta(comments) if settings.get("engaged", 1) else settings["eta"])


def _counts(header: str, draws: list[bytes], max_treedepth: int, warmup: int) -> tuple[int, int]:
    """Upstream skips a header that is not among the draws, and fails if that leaves none."""
    if len(draws) <= warmup:
        return 0, 0
    deep, divergent = _upstream_counts(header, [header.encode(), *draws], max_treedepth, warmup)
    return deep, divergent


def _validate(arguments: Any, chains: int | None) -> None:
    """fixed_param has no warm-up to save."""
    arguments.save_warmup = arguments.save_warmup and not arguments.fixed_param
    _upstream_validate(arguments, chains)


def _arguments_from_csv(**settings: Any) -> Any:
    """from_csv takes every run to have adapted, and then refuses one that had no warm-up."""
    return SamplerArgs(**settings, adapt_engaged=settings["iter_warmup"] > 0)


def _from_the_last_iteration(run_chain: Callable[..., None]) -> Callable[..., None]:
    """laplace takes a file's first row as the mode. With save_iterations, that is the start."""

    @functools.wraps(run_chain)
    def run(model: Any, runset: Any, *arguments: object, **options: object) -> None:
        if runset.method == Method.LAPLACE:
            laplace = runset._args.method_args
            comments, header, rows = stancsv.parse_comments_header_and_draws(laplace.mode)
            if len(rows) > 1:
                laplace.mode = runset.file_path(".csv", extra="-mode")
                lines = [*comments, f"{header}\n".encode(), rows[-1]]
                Path(laplace.mode).write_bytes(b"".join(lines))
        run_chain(model, runset, *arguments, **options)

    return run


def _with_threshold(diagnose: Callable[..., object]) -> Callable[..., object]:
    """Upstream gives `error` to CmdStan as `epsilon=`. `with_its_name` takes that off again."""

    @functools.wraps(diagnose)
    def run(*arguments: object, error: float | None = None, **options: object) -> object:
        return diagnose(*arguments, error=None if error is None else f"error={error}", **options)

    return run


def with_its_name(word: str) -> str:
    return word.removeprefix("epsilon=") if word.startswith("epsilon=error=") else word


def mend() -> None:
    stancsv.parse_variational_eta = _eta
    stancsv.extract_max_treedepth_and_divergence_counts = _counts
    SamplerArgs.validate = _validate
    cmdstanpy.stanfit.SamplerArgs = _arguments_from_csv
    model = cmdstanpy.CmdStanModel
    model._run_cmdstan = _from_the_last_iteration(model._run_cmdstan)
    model.diagnose = _with_threshold(model.diagnose)
