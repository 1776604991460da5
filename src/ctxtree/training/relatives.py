"""Near copies, mutants and close homologues, which validation must keep on one side."""

from ctxtree.training.problem import Problem


def with_relatives_together(problem: Problem) -> Problem:
    return problem
