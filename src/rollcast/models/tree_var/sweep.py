"""A sweep over all equations' trees, which spends most of its work on the targets'."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Booleans, Integers
from rollcast.models.tree_var import LONGEST_JOINT_DRAW, target_visits
from rollcast.models.tree_var.backfit import TreePrior, backfit
from rollcast.models.tree_var.forest import Forests
from rollcast.models.tree_var.leaves import LeafSystem, draw_all_leaves, new_leaf_system
from rollcast.models.tree_var.splits import update_strengths
from rollcast.models.tree_var.swaps import swap_predictors
from rollcast.sampling.jit import kernel
from rollcast.sampling.residuals import Residuals, close_equation, open_equation

# Of a visit to an equation: its passes over the trees, and the moves that a tree makes in each.
BRIEF, THOROUGH = (1, 2), (2, 3)


class Schedule(NamedTuple):
    visits: Integers  # equations, in order
    is_target: Booleans  # (equations,)
    leaf_system: LeafSystem  # empty if the window is too long
    swaps: int  # of two predictors, attempted in each visit to a target


def new_schedule(equations: int, targets: Integers, periods: int, swaps: int) -> Schedule:
    repeats = np.tile(targets, target_visits(equations, targets.size) - 1)
    return Schedule(
        visits=np.append(np.arange(equations), repeats),
        is_target=np.isin(np.arange(equations), targets),
        leaf_system=new_leaf_system(periods if periods <= LONGEST_JOINT_DRAW else 0),
        swaps=swaps,
    )


@kernel
def update_forests(
    forests: Forests, prior: TreePrior, schedule: Schedule, residuals: Residuals, rng: Generator
) -> None:
    """Update every tree at least once, and keep the residuals in step."""
    system = schedule.leaf_system
    for equation in schedule.visits:
        fit, is_target = forests.fit[equation], schedule.is_target[equation]
        is_joint = is_target and system.solution.size > 0
        open_equation(residuals, equation, fit)
        for t in range(fit.size):
            forests.residual[t] = residuals.y[t] if is_joint else residuals.y[t] - fit[t]
            forests.weight[t] = residuals.precision[t]
        if is_joint:
            swap_predictors(forests, prior, system, equation, schedule.swaps, rng)
            draw_all_leaves(forests, system, equation, prior.leaf_precision[equation], rng)
        passes, moves = THOROUGH if is_target else BRIEF
        for _ in range(passes):
            backfit(forests, prior, equation, moves, rng)
        for t in range(fit.size):
            fit[t] = residuals.y[t] - forests.residual[t]
        close_equation(residuals, equation, fit)
        update_strengths(prior.splits, equation, rng)
