"""The options that set up a classifier."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

import ctxtree
from ctxtree.cli.options import text_option
from ctxtree.cli.settings import KernelOptions, ModelOptions, kernel_or_model, typed
from ctxtree.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ClassifierOptions(ModelOptions, KernelOptions):
    """The settings of SequenceClassifier, and of its kernel or model."""

    method: Annotated[
        str, Option(metavar="NAME", help="svm, generative, or auto to choose by cross-validation.")
    ] = "auto"
    recipe: Annotated[str | None, text_option("NAME", "Use this recipe instead of choosing one.")] = None
    cost: Annotated[str, Option("-C", "--cost", metavar="X", help="The SVM's C, or auto.")] = "auto"

    def build(self, data: Any, default: str = "smoothed") -> Any:
        """An unfitted classifier for a Dataset. Settings of a kernel or a model settle the method."""
        kernel, model = self.part(KernelOptions), self.part(ModelOptions)
        parts = {}
        method = self.method
        if self.model or kernel.given() or model.given():
            if self.recipe:
                raise InputError("--recipe fixes the kernel or model: give either it or their settings")
            if method == "auto":
                generative = self.model or set(model.given()) - set(kernel.given())
                method = "generative" if generative else "svm"
            parts = kernel_or_model(
                kernel, model, data, method == "generative", f"--method {method}", default
            )
        return ctxtree.SequenceClassifier(
            method=method,
            recipe=self.recipe,
            C=typed(self.cost),
            alphabet=self.alphabet_for(data),
            start=self.start,
            end=self.end_for(data),
            random_state=self.seed,
            n_jobs=self.threads,
            **parts,
        )
