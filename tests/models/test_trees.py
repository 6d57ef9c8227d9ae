from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln, softmax
from support import AGREES, DISAGREES, largest_z, window_of

from rollcast.models.tree_var import TreeVar
from rollcast.models.tree_var.forest import cut_points
from rollcast.models.tree_var.inclusion import prior_inclusion
from rollcast.models.tree_var.leaves import draw_all_leaves
from rollcast.models.tree_var.swaps import swap_predictors
from rollcast.models.tree_var.trees import Trees
from rollcast.models.var.design import Design
from rollcast.sampling.residuals import new_residuals

LAG, SOURCE = np.array([1, 1, 2]), np.array([0, 1, 0])
OWN = SOURCE == 0


def one_equation(predictors, y, **settings):
    size = predictors.shape[1]
    design = Design(y[None], predictors, LAG[:size], SOURCE[:size], np.array([0]))
    return Trees(TreeVar(warmup=0, linear=False, **settings), design)


def update(trees, y, precision, rng):
    no_factors = np.zeros((0, 1)), np.zeros((0, y.size))
    trees.update(new_residuals(y - trees.fit, precision, *no_factors), rng)


def rules_of(forests, tree):
    """{(node, predictor, cut)}, from the leaves up."""
    leaves = [node for node in range(64) if int(forests.leaves[tree]) >> node & 1]
    inner = {leaf >> up for leaf in leaves for up in range(1, leaf.bit_length())}
    return frozenset((node, *divmod(int(forests.rules[tree, node]), 256)) for node in inner)


def split_chance(node):
    return 0.95 / node.bit_length() ** 2 * (node < 32)


def children(goes_left, rows, ranges, predictor, cut):
    low, high = ranges[predictor]
    left = goes_left[predictor][cut]
    yield rows & left, ranges | {predictor: (low, cut)}
    yield rows & ~left, ranges | {predictor: (cut + 1, high)}


def partitions(predictors, cuts):
    goes_left = [column <= cut_points(column, cuts)[:, None] for column in predictors.T]
    return (
        goes_left,
        np.ones(len(predictors), bool),
        dict.fromkeys(range(len(goes_left)), (0, cuts)),
    )


def every_tree(goes_left, rows, ranges, node=1):
    """Each valid subtree's rules, leaves' rows, and prior but for the choice of predictors."""
    if rows.sum() < 2:
        return
    yield frozenset(), [rows], 1 - split_chance(node)
    for predictor, (low, high) in ranges.items():
        for cut in range(low, high):
            left, right = children(goes_left, rows, ranges, predictor, cut)
            for one in every_tree(goes_left, *left, 2 * node):
                for other in every_tree(goes_left, *right, 2 * node + 1):
                    prior = split_chance(node) / (high - low) * one[2] * other[2]
                    yield one[0] | other[0] | {(node, predictor, cut)}, one[1] + other[1], prior


@pytest.mark.parametrize("split_prior", ["uniform", "minnesota"])
def test_one_tree_matches_its_enumerated_posterior(split_prior, rng):
    x, weight = rng.normal(size=(18, 2)), rng.uniform(0.5, 3, 18)
    y = 0.7 * np.sign(x[:, 0]) * (x[:, 1] > -0.5) + rng.normal(0, weight**-0.5)
    trees = one_equation(x, y, split_prior=split_prior, trees=1, cuts=2, min_leaf=2)
    leaf_variance, phi, exact = (np.ptp(y) / 4) ** 2, np.array([1, 0.5]), {}
    for rules, leaves, prior in every_tree(*partitions(x, 2)):
        counts = np.bincount([rule[1] for rule in rules], minlength=2)
        choice = counts.sum() * np.log(0.5)
        if split_prior == "minnesota":
            choice = gammaln(phi + counts).sum() - gammaln(phi.sum() + counts.sum())
        member = np.array(leaves, float)
        covariance = leaf_variance * member.T @ member + np.diag(1 / weight)
        misfit = y @ np.linalg.solve(covariance, y) + np.linalg.slogdet(covariance)[1]
        exact[rules] = np.log(prior) + choice - misfit / 2
    visits = Counter()
    for _ in range(4000):
        for _ in range(10):
            update(trees, y[None], weight[None], rng)
        visits[rules_of(trees.forests, 0)] += 1 / 4000
    assert len(exact) > 100 and visits.keys() <= exact.keys()
    assert [visits[rules] for rules in exact] == pytest.approx(
        softmax(list(exact.values())), abs=0.025
    )


def test_swaps_alone_match_the_posterior_over_relabellings(rng):
    x, weight = rng.normal(size=(40, 1)) + rng.normal(0, 0.4, (40, 3)), np.full(40, 0.3)
    y = x[:, 0] + rng.normal(0, 0.7, 40)
    trees = one_equation(x, y, trees=6, min_leaf=2, cuts=5)
    forests, splits, leaf_precision = (
        trees.forests,
        trees.prior.splits,
        trees.prior.leaf_precision[0],
    )
    goes_left, phi = partitions(x, 5)[0], np.array([1, 0.5, 0.25])

    def log_posterior(forest):
        covariance = np.diag(1 / weight)
        for rules in forest:
            leaf = np.ones(40, int)
            for node, predictor, cut in sorted(rules):
                leaf = np.where(leaf == node, 2 * node + ~goes_left[predictor][cut], leaf)
            if np.sum(np.bincount(leaf) >= 2) <= len(rules):
                return -np.inf
            covariance += (leaf[:, None] == leaf) / leaf_precision
        counts = np.bincount([rule[1] for rules in forest for rule in rules], minlength=3)
        misfit = y @ np.linalg.solve(covariance, y) + np.linalg.slogdet(covariance)[1]
        return gammaln(phi + counts).sum() - misfit / 2

    def present():
        return tuple(rules_of(forests, tree) for tree in range(6))

    exact = {}
    while np.isfinite(list(exact.values())).sum() < 6 or np.sort(splits.counts[0])[1] < 3:
        update(trees, y[None], weight[None], rng)
        relabelled = (
            tuple(frozenset((n, order[j], cut) for n, j, cut in rules) for rules in present())
            for order in permutations(range(3))
        )
        exact = {forest: log_posterior(forest) for forest in relabelled}

    forests.residual[:40], visits = y, Counter()
    for _ in range(8000):
        swap_predictors(forests, trees.prior, trees.schedule.leaf_system, 0, 10, rng)
        visits[present()] += 1 / 8000
    expected = softmax(list(exact.values()))
    assert [visits[forest] for forest in exact] == pytest.approx(expected, abs=0.025)
    assert expected.max() < 0.8


def prior_tree(goes_left, rows, ranges, chances, counts, rng, node=1):
    """A tree's value at each row with N(0, 1) leaves, or None if it is not valid."""
    if rows.sum() < 2:
        return None
    if rng.random() >= split_chance(node):
        return rows * rng.standard_normal()
    predictor = np.searchsorted(chances, rng.random() * chances[-1])
    counts[predictor] += 1
    low, high = ranges[predictor]
    if low >= high:
        return None
    sides = children(goes_left, rows, ranges, predictor, int(low + (high - low) * rng.random()))
    left, right = (
        prior_tree(goes_left, *side, chances, counts, rng, 2 * node + number)
        for number, side in enumerate(sides)
    )
    return None if left is None or right is None else left + right


def prior_weights(settings, rng):
    """The Dirichlet's weights and the strengths behind them, as documented."""
    share = rng.beta(0.5, 1, 2)
    odds = share / (1 - share)
    if settings["split_prior"] != "minnesota":
        alpha = 3 * odds[0] if settings["split_prior"] == "dart" else 1e9
        return np.full(3, alpha / 3), [alpha]
    lambdas = odds * [2 / 1.25, 1] if "lambda1" in settings else [1, 0.5]
    return np.where(OWN, *lambdas) / LAG**2, lambdas


def joint_distribution_z(settings, rng, is_target=True, **wrong):
    x, weight = rng.normal(size=(16, 3)), rng.uniform(0.5, 2, (1, 16))
    trees = one_equation(x, np.linspace(-2, 2, 16), trees=2, cuts=4, min_leaf=2, **settings | wrong)
    trees.schedule.is_target[0] = is_target
    splits, ours, theirs = trees.prior.splits, [], []
    learned = splits.learned & splits.sparse

    def describe(counts, strengths, fit, y):
        logs = np.log(strengths)[learned]
        return [*counts, counts.sum(), max(counts), *logs, fit[0] ** 2, fit.var(), fit @ y]

    for _ in range(25_000):
        y = trees.fit + rng.standard_normal(16) / np.sqrt(weight)
        update(trees, y, weight, rng)
        ours.append(describe(splits.counts[0], splits.strength[0], trees.fit[0], y[0]))
    whole = partitions(x, 4)
    while len(theirs) < 10_000:
        (phi, strengths), counts = prior_weights(settings, rng), np.zeros(3)
        chances = rng.dirichlet(phi).cumsum()
        pair = [prior_tree(*whole, chances, counts, rng) for _ in range(2)]
        if all(tree is not None for tree in pair):
            fit = sum(pair) / np.sqrt(2)
            theirs.append(describe(counts, strengths, fit, rng.normal(fit, weight[0] ** -0.5)))
    return largest_z(ours, theirs)


LEARNED = {"split_prior": "minnesota", "lambda1": "learned", "lambda2": "learned"}
PRIORS = [{"split_prior": name} for name in ("uniform", "dart", "minnesota")] + [LEARNED]


@pytest.mark.parametrize("settings", PRIORS, ids=str)
def test_joint_distribution(settings, rng):
    assert joint_distribution_z(settings, rng) < AGREES


def test_joint_distribution_of_an_equation_that_is_no_target(rng):
    assert joint_distribution_z({"split_prior": "minnesota"}, rng, is_target=False) < AGREES


@pytest.mark.parametrize(
    ("settings", "wrong"),
    list(zip(PRIORS, [{"split_power": 1.5}, {"k": 2.2}, {"lambda2": 0.8}], strict=False)),
    ids=str,
)
def test_joint_distribution_sees_a_wrong_prior(settings, wrong, rng):
    assert joint_distribution_z(settings, rng, **wrong) > DISAGREES


def test_joint_distribution_sees_a_wrong_lambda_step(rng, monkeypatch):
    def tilt_lambda(trees, residuals, rng):
        before = trees.prior.splits.strength.copy(), trees.prior.splits.cumulative.copy()
        right_update(trees, residuals, rng)
        if rng.random() > (before[0].prod() / trees.prior.splits.strength.prod()) ** 0.3:
            trees.prior.splits.strength[:], trees.prior.splits.cumulative[:] = before

    right_update = Trees.update
    monkeypatch.setattr(Trees, "update", tilt_lambda)
    assert joint_distribution_z(LEARNED, rng) > DISAGREES


@pytest.mark.parametrize(("count", "periods"), [(3, 11), (300, 70)])
def test_a_joint_draw_of_the_leaves_matches_its_closed_form(count, periods, rng):
    x, y, weight = (
        rng.normal(size=(periods, 3)),
        rng.normal(size=periods),
        rng.uniform(1, 50, periods),
    )
    trees = one_equation(x, y, trees=count, min_leaf=2)
    for _ in range(20):
        update(trees, y[None], weight[None], rng)
    forests, leaf_precision = trees.forests, trees.prior.leaf_precision[0]
    tree, leaf = np.nonzero(forests.leaves[:, None] >> np.arange(64) & 1)
    members = (forests.labels[tree, :periods] == leaf[:, None]).astype(float)

    values = np.empty((4000, tree.size))
    for row in values:
        forests.residual[:periods] = y
        draw_all_leaves(forests, trees.schedule.leaf_system, 0, leaf_precision, rng)
        row[:] = forests.values[tree, leaf]
    exact = members * weight @ members.T + leaf_precision * np.eye(tree.size)
    white = (values - np.linalg.solve(exact, members * weight @ y)) @ np.linalg.cholesky(exact)
    assert np.abs(white.mean(axis=0)).max() < 0.075
    assert np.abs(white.T @ white / len(white) - np.eye(tree.size)).max() < 0.11
    assert forests.residual[:periods] == pytest.approx(y - values[-1] @ members, abs=0.002)


def test_counts_fits_and_predictions_do_not_drift(rng):
    x = rng.normal(size=(70, 3))
    y = np.sin(3 * x[:, 0]) * x[:, 1]
    trees = one_equation(x, y, split_prior="dart", trees=30)
    for _ in range(3000):
        update(trees, y[None], np.full((1, 70), 50.0), rng)
    used = [rule[1] for tree in range(30) for rule in rules_of(trees.forests, tree)]
    assert trees.prior.splits.counts[0].tolist() == np.bincount(used, minlength=3).tolist()
    assert sorted(trees.prior.splits.urn[0, : len(used)]) == sorted(used)
    assert trees.predict(x)[:, 0] == pytest.approx(trees.fit[0], abs=1e-3)


def test_prior_inclusion_matches_simulation(rng):
    trees = one_equation(rng.normal(size=(20, 3)), rng.normal(size=20), lambda1=0.3, lambda2=0.05)
    counts = rng.multinomial(40, rng.dirichlet([0.3, 0.05, 0.075], 20_000))
    expected = (counts > 0).mean(axis=0)
    assert prior_inclusion(trees.prior.splits, 0, 40) == pytest.approx(expected, abs=0.015)


def test_a_threshold_on_another_series_is_found(rng):
    data = rng.normal(size=(200, 4))
    data[1:, 0] += 3 * (data[:-1, 2] > 0)
    data[-1, 2] = 1
    model = TreeVar(split_prior="dart", lags=2, trees=50, chains=2, warmup=300, draws=200)
    forecast = model.fit(window_of(data, ["a"]), 1, rng)
    top = forecast.tables["pip"].nlargest(1, "split_share").iloc[0]
    assert (top["predictor"], top["lag"], top["pip"]) == ("c", 1, 1)
    assert forecast.location.mean() == pytest.approx(3, abs=0.5)


def test_the_errors_of_inclusion_are_its_spread_over_seeds(rng):
    window = window_of(rng.normal(size=(40, 2)), ["a"])
    model = TreeVar(lags=2, trees=5, factors=0, warmup=50, draws=80, thin=2)
    tables = pd.concat(model.fit(window, 1, rng).tables["pip"] for _ in range(25))
    by_predictor = tables.groupby(["predictor", "lag"])
    for name in ("pip", "split_share"):
        ratio = by_predictor[f"{name}_error"].mean() / by_predictor[name].std()
        assert ratio.mean() == pytest.approx(1, abs=0.25)
