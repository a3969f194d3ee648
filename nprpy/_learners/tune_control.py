"""How `tune` resamples: `tune_control`, and the training sets that it describes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nprpy._base.moments import mean, sd
from nprpy._core import checks, limits
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Floats, Ints, OrNone
from nprpy._random.sampling import sample_positions

Aggregate = Callable[[Floats], float]


class TuneControl(Result):
    """The arguments of `tune_control`. No fit keeps it."""

    random: int
    nrepeat: int
    repeat_aggregate: Aggregate
    sampling: str
    sampling_aggregate: Aggregate
    sampling_dispersion: Aggregate
    cross: int
    fix: float
    nboot: int
    boot_size: float
    best_model: bool
    performances: bool
    error_fun: Callable[[Any, Any], float] | OrNone


@r_call("e1071::tune.control")
def tune_control(
    random: float = False,
    nrepeat: float = 1,
    repeat_aggregate: Aggregate = mean,
    sampling: str = "cross",
    sampling_aggregate: Aggregate = mean,
    sampling_dispersion: Aggregate = sd,
    cross: float = 10,
    fix: float = 2 / 3,
    nboot: float = 10,
    boot_size: float = 9 / 10,
    best_model: bool = True,
    performances: bool = True,
    error_fun: Callable[[Any, Any], float] | None = None,
) -> TuneControl:
    """Say how `tune` estimates errors, as R's ``e1071::tune.control``.

    Parameters
    ----------
    random : int
        If not 0, only so many points of the grid are tried, drawn at random.
    nrepeat : int
        How often each model is trained, for a method that is random.
    repeat_aggregate : callable
        Combines the errors of those repeats.
    sampling : {"cross", "fix", "bootstrap"}
        Cross-validation, one split, or training sets drawn with replacement.
    sampling_aggregate, sampling_dispersion : callable
        Give ``error`` and ``dispersion`` from the errors of the training sets.
    cross : int
        The number of folds.
    fix : float
        The share of the rows that the one split trains on.
    nboot, boot_size : float
        The number of bootstrap samples, and their size as a share of the rows.
    best_model, performances : bool
        Whether to refit the best model on all rows, and to keep the table of errors.
    error_fun : callable, optional
        ``error_fun(true, predicted)``. By default the error rate or the mean squared error.

    Returns
    -------
    TuneControl

    Examples
    --------
    >>> from nprpy import tune_control
    >>> tune_control(sampling="boot").sampling
    'bootstrap'
    """
    for name, function in (
        ("repeat_aggregate", repeat_aggregate),
        ("sampling_aggregate", sampling_aggregate),
        ("sampling_dispersion", sampling_dispersion),
        ("error_fun", mean if error_fun is None else error_fun),
    ):
        checks.require_function(function, name)
    return TuneControl(
        random=checks.integer(random, "random", at_least=0),
        nrepeat=checks.integer(nrepeat, "nrepeat", at_least=1),
        repeat_aggregate=repeat_aggregate,
        sampling=checks.option(sampling, "sampling", ("cross", "fix", "bootstrap")),
        sampling_aggregate=sampling_aggregate,
        sampling_dispersion=sampling_dispersion,
        cross=checks.integer(cross, "cross", at_least=2),
        fix=checks.number(fix, "fix", above=0, at_most=1),
        nboot=checks.integer(nboot, "nboot", at_least=1),
        boot_size=checks.number(boot_size, "boot_size", above=0),
        best_model=checks.flag(best_model, "best_model"),
        performances=checks.flag(performances, "performances"),
        error_fun=error_fun,
    )


def draw_training_sets(
    control: TuneControl, n: int, *, validates_elsewhere: bool
) -> tuple[list[Ints], str]:
    """The positions of each training set among `n` rows, and R's name for the scheme."""
    if control.sampling == "cross" and control.cross > n:
        raise ValueError(f"'cross' is {control.cross}, but there are only {n} rows")
    sets = {"cross": control.cross, "fix": 1, "bootstrap": control.nboot * control.boot_size}
    limits.require_memory(n * sets[control.sampling], "the training sets", "ask for fewer")
    order = sample_positions(n)  # R draws it for the bootstrap too
    if control.sampling == "fix":
        size = n if validates_elsewhere else int(n * control.fix)
        return [order[:size]], "fixed training/validation set"
    if control.sampling == "bootstrap":
        size = int(n * control.boot_size)
        return [sample_positions(n, size, True) for _ in range(control.nboot)], "bootstrapping"
    cuts = 1 + np.arange(1, control.cross) * ((n - 1) / control.cross)
    folds = np.searchsorted(cuts, np.arange(1, n + 1))
    name = "leave-one-out" if control.cross == n else f"{control.cross}-fold cross validation"
    return [order[folds != fold] for fold in range(control.cross)], name
