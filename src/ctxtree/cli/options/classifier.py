"""The options that set up a classifier or a regressor."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree._support.types import Label
from ctxtree.cli.options.estimators import EitherOptions, KernelOptions, ModelOptions, refuse_given, typed
from ctxtree.cli.options.files import InputOptions, text_option
from ctxtree.data.dataset import Dataset, labelled_rows, required_labels, required_values
from ctxtree.data.label_names import refuse_unsettled
from ctxtree.data.label_sets import LabelSet
from ctxtree.errors import InputError

if TYPE_CHECKING:
    from ctxtree import SequenceClassifier, SequenceRegressor


@dataclass(frozen=True, kw_only=True)
class ClassifierOptions(EitherOptions):
    """The settings of SequenceClassifier or SequenceRegressor, and of its kernel or model."""

    heading = "Classifier"

    regress: Annotated[bool, Option("--regress", help="The labels are numbers to predict.")] = False
    method: Annotated[
        str,
        Option(metavar="NAME", help="linear, svm, generative, or auto to weight them by cross-validation."),
    ] = "auto"
    recipe: Annotated[str | None, text_option("NAME", "Use only this recipe, or several joined by +.")] = None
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

    def build(self, data: Dataset, lineage: bool = False) -> "SequenceClassifier | SequenceRegressor":
        """An unfitted estimator for a Dataset."""
        arguments = self.reading(data) | self._method(data)
        arguments["recipe"] = self.recipe
        arguments["both_strands"] = "auto" if self.both_strands is None else self.both_strands
        arguments["random_state"] = self.seed
        arguments["n_jobs"] = self.threads
        if self.regress:
            for_classes = {
                "cost": self.cost != "auto",
                "class_weight": bool(self.class_weight),
                "lineage": lineage,
            }
            refuse_given(for_classes, "--regress")
            return ctxtree.SequenceRegressor(alpha=typed(self.alpha), **arguments)
        refuse_given({"alpha": self.alpha != "auto"}, "a classifier")
        return ctxtree.SequenceClassifier(
            C=typed(self.cost), class_weight=self._class_weight(), lineage=lineage, **arguments
        )

    def training_data(self, reading: InputOptions, inputs: list[str]) -> Dataset:
        """Labels that cannot be what was meant are refused before any work."""
        if self.regress:
            refuse_given({"label_separator": reading.label_separator is not None}, "--regress")
        data = labelled_rows(reading.labelled(inputs), are_values=self.regress)
        labels = self.targets(data)
        refuse_unsettled(labels)
        are_sets = all(isinstance(label, LabelSet) for label in labels)
        if are_sets and reading.label_separator and max(map(len, labels)) < 2:
            log.warning("No record has two labels with %r between them", reading.label_separator)
        return data

    def targets(self, data: Dataset) -> list[Label]:
        return required_values(data) if self.regress else required_labels(data)

    def _method(self, data: Dataset) -> dict[str, Any]:
        """Settings of a kernel or a model settle the method, and come with it."""
        # The strands belong to the data, so alone they do not ask for a kernel.
        without_strands = replace(self, both_strands=None)
        of_model = self.only_for(ModelOptions, KernelOptions)
        method = self.method
        if not of_model and not without_strands.given(KernelOptions):
            return {"method": method}
        if self.recipe:
            raise InputError("--recipe fixes the kernel or model: give either it or their settings")
        if self.regress:
            return {"method": method} | self.kernel_or_model(data, "kernel", "--regress")
        if method == "auto":
            method = "generative" if of_model else "svm"
        if method == "generative":
            return {"method": method} | without_strands.kernel_or_model(data, "model", "--method generative")
        return {"method": method} | self.kernel_or_model(data, "kernel", f"--method {method}")

    def _class_weight(self) -> str | dict[str, Any] | None:
        if self.class_weight is None or "=" not in self.class_weight:
            return self.class_weight
        pairs = (pair.rpartition("=") for pair in self.class_weight.split(","))
        return {label.strip(): typed(weight) for label, _, weight in pairs}
