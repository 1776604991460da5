"""Numba's compiler without work that it would do twice, since a first run waits for all of it."""

from llvmlite.binding import ModuleRef
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import PassManager


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: ModuleRef) -> None:
        """Numba optimises each function alone, and then again with the whole module."""
        module.data_layout = str(self.codegen.target_data)


class LeanCompiler(Compiler):  # type: ignore[misc]
    """For functions without reference counts. Numba needs its first round to prune those."""

    def define_pipelines(self) -> list[PassManager]:
        state = self.state
        if state.library is None:
            state.library = _Library(state.targetctx.codegen(), state.func_id.func_qualname)
            state.library.enable_object_caching()
        pipelines: list[PassManager] = super().define_pipelines()
        return pipelines
