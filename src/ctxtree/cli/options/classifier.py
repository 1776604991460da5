"""The options that set up a classifier or a regressor."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from typer import Option

import ctxtree
from ctxtree.cli.options.estimators import EitherOptions, KernelOptions, ModelOptions, refuse_unused, typed
from ctxtree.cli.options.files import text_option
from ctxtree.data.dataset import required_labels, required_values
from ctxtree.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ClassifierOptions(EitherOptions):
    """The settings of SequenceClassifier or SequenceRegressor, and of its kernel or model."""

    heading = "Classifier"

    regress: Annotated[bool, Option("--regress", help="The labels are numbers to predict.")] = False
    method: Annotated[
        str, Option(metavar="NAME", help="linear, svm, generative, or auto to choose by cross-validation.")
    ] = "auto"
    recipe: Annotated[str | None, text_option("NAME", "Use this recipe instead of choosing one.")] = None
    both_strands: Annotated[
        bool | None,
        Option(
            "--both-strands/--one-strand",
            show_default=False,
            help="Whether DNA means the same as its reverse complement. Default: by cross-validation.",
        ),
    ] = None
    class_weight: Annotated[
        str | None, text_option("LIST", "balanced, or a weight for some labels, as in spam=3,ham=1.")
    ] = None
    cost: Annotated[str, Option("-C", "--cost", metavar="X", help="The SVM's C, or auto.")] = "auto"
    alpha: Annotated[str, Option(metavar="X", help="The penalty of --regress, or auto.")] = "auto"

    def build(self, data: Any, lineage: bool = False) -> Any:
        """An unfitted estimator for a Dataset. Settings of a kernel or a model settle the method."""
        parts, method = self.reading(data), self.method
        # The strands belong to the data, so on their own they do not ask for a kernel.
        rest = replace(self, both_strands=None)
        if (of_model := self.only_for(ModelOptions, KernelOptions)) or rest.given(KernelOptions):
            if self.recipe:
                raise InputError("--recipe fixes the kernel or model: give either it or their settings")
            if self.regress:
                parts |= self.kernel_or_model(data, "kernel", "--regress")
            elif (
                method := ("generative" if of_model else "svm") if method == "auto" else method
            ) == "generative":
                parts |= rest.kernel_or_model(data, "model", "--method generative")
            else:
                parts |= self.kernel_or_model(data, "kernel", f"--method {method}")
        parts |= {"method": method, "recipe": self.recipe, "random_state": self.seed, "n_jobs": self.threads}
        parts["both_strands"] = "auto" if self.both_strands is None else self.both_strands
        if self.regress:
            refuse_unused(
                ["cost"] * (self.cost != "auto")
                + ["class_weight"] * bool(self.class_weight)
                + ["lineage"] * lineage,
                "--regress",
            )
            return ctxtree.SequenceRegressor(alpha=typed(self.alpha), **parts)
        refuse_unused(["alpha"] * (self.alpha != "auto"), "a classifier")
        return ctxtree.SequenceClassifier(
            C=typed(self.cost), class_weight=self._class_weight(), lineage=lineage, **parts
        )

    def targets(self, data: Any) -> list[Any]:
        return required_values(data) if self.regress else required_labels(data)

    def _class_weight(self) -> Any:
        if self.class_weight is None or "=" not in self.class_weight:
            return self.class_weight
        pairs = (pair.rpartition("=") for pair in self.class_weight.split(","))
        return {label.strip(): typed(weight) for label, _, weight in pairs}
