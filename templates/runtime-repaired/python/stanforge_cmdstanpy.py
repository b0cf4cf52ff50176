"""Mends cmdstanpy as it is imported. Python loads this file at every start, so it is light."""

TYPE_CHECKING = False  # importing typing would double the time that Python takes to start
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class ImportHook:
    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        if name != "cmdstanpy":
            return None
        from importlib import import_module
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_mend(module: "ModuleType") -> None:
            execute(module)
            import_module("stanforge_models.cmdstanpy_hooks").mend()

        spec.loader.exec_module = execute_and_mend  # type: ignore[method-assign]
        return spec
