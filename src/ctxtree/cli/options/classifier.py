"""The options that set up a classifier."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

import ctxtree
from ctxtree.cli.options.estimators import EitherOptions, KernelOptions, ModelOptions, typed
from ctxtree.cli.options.files import text_option
from ctxtree.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ClassifierOptions(EitherOptions):
    """The settings of SequenceClassifier, and of its kernel or model."""

    heading = "Classifier"

    method: Annotated[
        str, Option(metavar="NAME", help="svm, generative, or auto to choose by cross-validation.")
    ] = "auto"
    recipe: Annotated[str | None, text_option("NAME", "Use this recipe instead of choosing one.")] = None
    cost: Annotated[str, Option("-C", "--cost", metavar="X", help="The SVM's C, or auto.")] = "auto"

    def build(self, data: Any) -> Any:
        """An unfitted classifier for a Dataset. Settings of a kernel or a model settle the method."""
        parts, method = self.reading(data), self.method
        if (of_model := self.only_for(ModelOptions, KernelOptions)) or self.given(KernelOptions):
            if self.recipe:
                raise InputError("--recipe fixes the kernel or model: give either it or their settings")
            if method == "auto":
                method = "generative" if of_model else "svm"
            parts |= self.kernel_or_model(
                data, "model" if method == "generative" else "kernel", f"--method {method}"
            )
        return ctxtree.SequenceClassifier(
            method=method,
            recipe=self.recipe,
            C=typed(self.cost),
            random_state=self.seed,
            n_jobs=self.threads,
            **parts,
        )
