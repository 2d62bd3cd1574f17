"""Fits of many subsets at once, by Newton's method in each one's singular vectors, and the criteria of such fits."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import inf, lgamma, log, pi

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, gammaln

from problems import Floats, Problem, Response, Subset

# A singular value of unit columns between these two is neither clearly 0 nor clearly not.
ROUNDING, CLEARLY_POSITIVE = 1e-13, 1e-7

# Both take a row of linear predictors for each subset. The second takes their bases too, and gives the gradients and
# Hessians of half the objective.
Objective = Callable[[Floats], Floats]
Derivatives = Callable[[Floats, Floats], tuple[Floats, Floats]]


class Borderline(Exception):
    """Double precision cannot tell what the right answer is."""


@dataclass
class Fit:
    """`objective` is that of actual coefficients, so never too low. It is the least possible if `settled`."""

    objective: float
    rank: int
    settled: bool


def _products(bases: Floats, residuals: Floats, curvatures: Floats) -> tuple[Floats, Floats]:
    return np.vecmat(residuals, bases), bases.mT @ (curvatures[..., None] * bases)


def _logistic(response: Response) -> tuple[Objective, Derivatives]:
    w, sign = response.weights, 1 - 2 * response.y

    def derivatives(eta: Floats, bases: Floats) -> tuple[Floats, Floats]:
        wrong = expit(sign * eta)
        return _products(bases, w * sign * wrong, w * wrong * (1 - wrong))

    return lambda eta: 2 * np.logaddexp(0, sign * eta) @ w, derivatives


def _poisson(response: Response) -> tuple[Objective, Derivatives]:
    w, y = response.weights, response.y
    return (
        lambda eta: 2 * (np.exp(eta) - y * eta + gammaln(y + 1)) @ w,
        lambda eta, bases: _products(bases, w * (np.exp(eta) - y), w * np.exp(eta)),
    )


def _risk_sets(response: Response) -> NDArray[np.bool_]:
    """For each event, the rows that are at risk."""
    times, strata = response.y[response.events, None], response.strata[response.events, None]
    return np.asarray((response.strata == strata) & (response.start < times) & (response.y >= times))


def _cox(response: Response) -> tuple[Objective, Derivatives]:
    w, time, events = response.weights, response.y, response.events
    # For each event, the weight of every row in its denominator, and the mean weight of the events tied with it.
    denominators, mean_weights = [], []
    for row, at_risk in zip(np.flatnonzero(events), _risk_sets(response), strict=True):
        tied = at_risk & events & (time == time[row])
        gone = tied[:row].sum() / tied.sum() if response.efron else 0
        denominators.append(w * (at_risk - gone * tied))
        mean_weights.append(w[tied].mean())
    risk, mean = np.array(denominators), np.array(mean_weights)

    def centred(eta: Floats) -> Floats:
        return np.asarray(eta - (eta.max(axis=1, keepdims=True) + eta.min(axis=1, keepdims=True)) / 2)

    def objective(eta: Floats) -> Floats:
        eta = centred(eta)
        values = 2 * (np.log(np.exp(eta) @ risk.T) @ mean - eta @ (w * events))
        return np.where(eta.max(axis=1) < 650, values, inf)

    def derivatives(eta: Floats, bases: Floats) -> tuple[Floats, Floats]:
        hazards = np.exp(centred(eta))
        sums = hazards @ risk.T
        expected = hazards * ((mean / sums) @ risk)
        means = risk @ (hazards[..., None] * bases) / sums[..., None]
        gradient, second_moments = _products(bases, expected - w * events, expected)
        return gradient, second_moments - means.mT @ (mean[:, None] * means)

    return objective, derivatives


def _newton(response: Response, bases: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """The objectives, and what further steps might yet take off them."""
    objective, derivatives = {"logistic": _logistic, "poisson": _poisson, "cox": _cox}[response.family](response)
    count, _, width = bases.shape
    position, eta = np.zeros((count, width)), np.tile(response.offset, (count, 1))
    values, promised = objective(eta), np.full(count, inf)
    active = np.arange(count)
    for _ in range(150):
        gradient, hessian = derivatives(eta[active], bases[active])
        gradient += penalties[active] * position[active]
        # Under separation the Hessian tends to a singular one.
        diagonal = penalties[active] + 1e-14 * (1 + np.trace(hessian, axis1=1, axis2=2))[:, None]
        steps = np.linalg.solve(hessian + diagonal[..., None] * np.eye(width), -gradient[..., None])[..., 0]
        promised[active] = np.abs(np.vecdot(steps, gradient))
        going = promised[active] > 1e-12
        active, steps = active[going], steps[going]
        steps /= np.maximum(1, np.abs(np.matvec(bases[active], steps)).max(axis=1, keepdims=True) / 50)
        trying = active
        for _ in range(30):
            if not trying.size:
                break
            moved = position[trying] + steps
            moved_eta = response.offset + np.matvec(bases[trying], moved)
            tried = objective(moved_eta) + np.vecdot(penalties[trying], moved**2)
            better = tried < values[trying]
            taken = trying[better]
            position[taken], eta[taken], values[taken] = moved[better], moved_eta[better], tried[better]
            trying, steps = trying[~better], steps[~better] / 2
        active = np.setdiff1d(active, trying)
        if not active.size:
            break
    return values, promised


def _centred(x: Floats, weights: Floats, groups: Iterable[int]) -> Floats:
    columns = x.copy()
    labels = np.fromiter(groups, int)
    for rows in labels == np.unique(labels)[:, None]:
        # The first row goes first, so that a constant leaves exact zeros.
        columns[rows] -= columns[rows][0]
        columns[rows] -= np.average(columns[rows], axis=0, weights=weights[rows])
    return columns


def _unit_columns(problem: Problem) -> Floats:
    """The columns of all terms, times the roots of the weights."""
    response = problem.response
    x, w = np.hstack(list(problem.terms.values())), response.weights
    if response.intercept or response.family == "cox":
        x = _centred(x, w, [0] * len(x))
    lengths = np.sqrt(w @ x**2)
    if response.family == "cox":
        # Only differences between rows that risk sets link tell in a partial likelihood.
        at_risk = _risk_sets(response)
        x = _centred(x, w, connected_components(at_risk.T @ at_risk)[1])
    return np.asarray(np.sqrt(w)[:, None] * x / np.where(lengths > 0, lengths, 1))


def _fit_stack(problem: Problem, designs: Floats) -> list[Fit]:
    response = problem.response
    roots = np.sqrt(response.weights)
    bases, singular, _ = np.linalg.svd(designs, full_matrices=False)
    if ((singular > ROUNDING) & (singular < CLEARLY_POSITIVE)).any():
        raise Borderline("unclear rank")
    kept = singular > ROUNDING
    bases *= kept[:, None, :]
    penalties = problem.ridge / np.where(kept, singular, 1) ** 2
    if response.family == "linear":
        y = response.y - response.offset
        y = roots * (y - np.average(y, weights=response.weights) if response.intercept else y)
        position = np.vecmat(y, bases) / (1 + penalties)
        values = ((y - np.matvec(bases, position)) ** 2).sum(axis=1) + np.vecdot(penalties, position**2)
        promised = np.zeros(len(values))
    else:
        if response.intercept:
            constant = np.broadcast_to(roots[:, None] / np.linalg.norm(roots), (len(bases), len(roots), 1))
            bases, penalties = np.concatenate([bases, constant], axis=2), np.pad(penalties, ((0, 0), (0, 1)))
        with np.errstate(all="ignore"):
            values, promised = _newton(response, bases / roots[:, None], penalties)
    return list(map(Fit, values.tolist(), kept.sum(axis=1).tolist(), (promised < 1e-10).tolist()))


def fit_all(problem: Problem, subsets: Iterable[Subset]) -> dict[Subset, Fit]:
    # A last column of zeros gives the empty model a design.
    x = np.pad(_unit_columns(problem), ((0, 0), (0, 1)))
    owners = [name for name, term in problem.terms.items() for _ in term.T]
    by_width: dict[int, dict[Subset, list[int]]] = defaultdict(dict)
    for subset in subsets:
        places = [place for place, owner in enumerate(owners) if owner in subset] or [-1]
        by_width[len(places)][subset] = places
    fits: dict[Subset, Fit] = {}
    for stack in by_width.values():
        designs = x[:, list(stack.values())].transpose(1, 0, 2)
        fits.update(zip(stack, _fit_stack(problem, designs), strict=True))
    return fits


def criterion(problem: Problem) -> Callable[[float, int], float]:
    """The problem's rule, as a function of an objective and a rank."""
    response = problem.response
    linear, rows = response.family == "linear", len(response.y)
    n = int(response.events.sum()) if response.family == "cox" else rows
    p = problem.screened_from or problem.columns
    if problem.rule == "cp":
        (full,) = fit_all(problem, [frozenset(problem.terms)]).values()
        variance = full.objective / (n - full.rank - response.intercept)
        return lambda rss, d: rss / variance - n + 2 * (d + response.intercept)

    def small_sample(d: int) -> float:
        k = d + response.intercept + linear
        return 2 * k * (k + 1) / (n - k - 1) if k < n - 1 else inf

    penalties: dict[str | None, Callable[[int], float]] = {
        "aic": lambda d: 2 * d,
        "aicc": lambda d: 2 * d + small_sample(d),
        "bic": lambda d: d * log(n),
        "hqc": lambda d: 2 * d * log(log(n)),
        "ebic": lambda d: d * log(n) + 2 * problem.gamma * (lgamma(p + 1) - lgamma(d + 1) - lgamma(p - d + 1)),
        "mbic2": lambda d: d * log(n) + 2 * d * log(p / 4) - 2 * lgamma(d + 1),
    }
    penalty = penalties[problem.rule]
    if not linear:
        return lambda deviance, d: deviance + penalty(d)
    constant = n * (1 + log(2 * pi / n)) - float(np.log(response.weights).sum())
    return lambda rss, d: (n * log(rss) + constant if rss > 0 else -inf) + penalty(d)
