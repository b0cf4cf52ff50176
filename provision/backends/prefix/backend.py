"""The prefix back end, which needs no root and no engine. A location is a link to a runtime."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from provision import files, places
from provision.backends.backend import Backend, BuildOptions, Built, Command
from provision.backends.cleanup import CleanReport, CleanRequest
from provision.backends.environment import Environment
from provision.backends.parts import drift, handover, retiring, user_packages
from provision.backends.parts.installed import COMPLETE, MARK, Installed, parts_in
from provision.backends.parts.publishing import publishing
from provision.backends.prefix import sessions
from provision.backends.prefix.environment import PrefixEnvironment
from provision.build_log import open_log
from provision.errors import RequestError
from provision.host import Host
from provision.processes import run_logged
from provision.recipe.locks import digest
from provision.recipe.render import Recipe
from provision.scratch import scratch_folder

_LONGEST_PATH = 160  # conda packages leave 255 bytes for the path of the whole part
_GENERATION = "generation"


class PrefixBackend(Backend):
    name = "prefix"

    def reaches_gpu(self, host: Host) -> bool:
        return host.kind != "no-gpu"

    def building(
        self, recipe: Recipe, host: Host, options: BuildOptions
    ) -> AbstractContextManager[Built]:
        host.require_glibc()
        default = places.default_prefix().resolve()
        root = Path(options.prefix).expanduser().resolve() if options.prefix else default
        suffix = "" if root == default else f"-{digest(str(root))[:6]}"
        return installing(recipe, root, f"{recipe.name}-prefix{suffix}", options.restore)

    def build_options(self, location: str) -> str:
        return f"--prefix {self.root(location)}"

    def exists(self, location: str) -> bool:
        return Path(location, COMPLETE).exists()

    def root(self, location: str) -> Path:
        return Path(location).parent

    def published_name(self, location: str) -> str:
        return Path(location).name

    def program_on_host(self, location: str, program: str) -> str:
        return f"{location}/bin/{program}"

    def open(self, location: str, folder: Path) -> AbstractContextManager[Environment]:
        return nullcontext(PrefixEnvironment(location, folder))

    def run_attached(
        self, location: str, command: Command, folder: Path, shared: Sequence[Path]
    ) -> int:
        environment = PrefixEnvironment(location, folder)
        environment.become(command(environment.root))

    def prepare_to_clean(self) -> None:
        """A folder is always ready."""

    def clean(
        self,
        roots: Collection[Path],
        doomed: Collection[str],
        request: CleanRequest,
        report: CleanReport,
    ) -> None:
        for root in sorted(set(roots) - {places.docker_files()}):
            if (root / MARK).exists():
                here = self._request_in(root, doomed, request)
                with files.locked(root / MARK):
                    retiring.sweep(root, here, sessions.in_use(parts_in(root)), report)
                    user_packages.clean(root, here, report)


def _check_folder(folder: Path) -> None:
    """Refuses, before any work is done, a folder that cannot hold an environment."""
    another = "Choose another with `stanforge build --prefix DIR`."
    if found := re.search(r"[^\w/.+@-]", str(folder)):
        character = "a space" if found[0] == " " else repr(found[0])
        raise RequestError(
            f"The path {folder} has {character} in it, which CmdStan's makefiles cannot handle.",
            another,
        )
    if len(bytes(folder)) > _LONGEST_PATH:
        raise RequestError(f"The path {folder} is over {_LONGEST_PATH} bytes long.", another)
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise RequestError(f"{nearest} is not a folder that you can write to.", another)
    if nearest == folder and any(folder.iterdir()) and not (folder / MARK).exists():
        raise RequestError(f"{folder} is not empty, and stanforge did not make it.", another)


@contextmanager
def installing(recipe: Recipe, folder: Path, name: str, restore: bool = False) -> Iterator[Built]:
    _check_folder(folder)
    published = folder / recipe.name
    if published.exists() and not published.is_symlink():
        raise RequestError(f"{published} is in the way.", "Move it, or use another --prefix.")
    with files.locked(folder / MARK) as lock:
        recipe = _generation_to_use(recipe, published, restore)
        runtime, parts = Installed(folder / recipe.runtime.name), (recipe.toolchain, recipe.runtime)
        missing = [part for part in parts if not Installed(folder / part.name).whole]
        changed = bool(missing) or published.resolve() != runtime.path
        if changed:
            with scratch_folder() as source:
                recipe.write(source, missing)
                argv = ["sh", str(source / "install.sh"), str(folder), "--no-publish"]
                with open_log(recipe.name) as log:
                    run_logged(argv, log, pass_fds=[lock])
        is_done = not changed and handover.is_finished(runtime)
        with nullcontext() if is_done else publishing(runtime, recipe.name):
            yield Built(name, str(published), runtime.path.name, changed)


def _generation_to_use(recipe: Recipe, published: Path, restore: bool) -> Recipe:
    """A runtime is restored by building it anew under another name, so that it works meanwhile."""
    counter = published / "share/stanforge/recipe" / _GENERATION
    generation = int(counter.read_text()) if counter.exists() else 0
    while True:
        counted = {_GENERATION: b"%d\n" % generation} if generation else {}
        part = replace(recipe.runtime, files={**recipe.runtime.files, **counted})
        runtime = Installed(published.parent / part.name)
        if not (restore and runtime.whole and drift.in_runtime(runtime, part.lock)):
            return replace(recipe, runtime=part)
        generation += 1
