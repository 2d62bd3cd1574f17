"""Every claim of a result, held against the fits of all admissible subsets."""

from collections import Counter
from math import exp, inf, isclose
from typing import Any

from likelihoods import Borderline, criterion, fit_all
from problems import Problem, Subset

Json = dict[str, Any]


def _subset(model: Json) -> Subset:
    return frozenset(model["terms"])


class Enumeration:
    def __init__(self, problem: Problem, tally: Counter[str]) -> None:
        self.problem, self.tally = problem, tally
        self.fits = fit_all(problem, problem.admissible())
        (self.empty,) = fit_all(problem, [frozenset()]).values()
        self.tolerance = 1e-6 if "highs" in problem.features else 1e-9
        tally["subsets fitted"] += len(self.fits)

    def slack(self, objective: float) -> float:
        """The certificate's tolerance, and as much again as 1e-9 for the rounding on both sides."""
        response = self.problem.response
        # An exact fit, or a separated one, approaches its objective to an absolute accuracy only.
        floor = 1e-18 * self.empty.objective if response.family == "linear" else 2e-9 * float(response.weights.mean())
        return (self.tolerance + 1e-9) * abs(objective) + floor

    def check_objective(self, model: Json) -> None:
        assert _subset(model) in self.fits, f"{model['terms']} is not admissible"
        fit, objective = self.fits[_subset(model)], model["objective"]
        assert objective <= fit.objective + self.slack(objective), f"{model['terms']}: {objective}, but {fit}"
        if objective < fit.objective - self.slack(objective):
            if not fit.settled:
                raise Borderline("unsettled fit")
            raise AssertionError(f"{model['terms']}: {objective}, but {fit}")
        if not self.problem.ridge:
            assert model["degrees_of_freedom"] == fit.rank, f"{model['terms']}: {model['degrees_of_freedom']} df, {fit}"

    def check_size(self, model: Json) -> None:
        listed = [model, *model.get("runners_up", [])]
        for each in listed:
            self.check_objective(each)
        assert len(set(map(_subset, listed))) == len(listed), "a subset is listed twice"
        truth = sorted(fit.objective for subset, fit in self.fits.items() if len(subset) == model["k"])
        certificate = model["certificate"]
        assert certificate["lower_bound"] <= truth[0] + self.slack(truth[0]), f"k = {model['k']}: bound over {truth[0]}"
        self.tally[f"sizes: {certificate['status']}"] += 1
        if certificate["status"] == "optimal":
            assert len(listed) == min(self.problem.nbest, len(truth)), f"k = {model['k']}: {len(listed)} are listed"
            for each, best in zip(listed, truth, strict=False):
                assert each["objective"] <= best + self.slack(best), f"{each['terms']} is beaten by {best}"

    def score_ranges(self) -> dict[Subset, tuple[float, float]]:
        """The least and the most that each subset's score could be, within the slack."""
        score = criterion(self.problem)
        fits = self.fits.items()
        if self.problem.response.family == "linear" and any(
            f.objective < 1e-12 * self.empty.objective for _, f in fits
        ):
            raise Borderline("criterion of an exact fit")
        return {
            s: (
                score(f.objective - self.slack(f.objective), f.rank),
                score(f.objective + self.slack(f.objective), f.rank),
            )
            for s, f in fits
        }

    def check_choice(self, model: Json, scores: dict[Subset, tuple[float, float]]) -> None:
        self.check_objective(model)
        certificate, (least, most) = model["certificate"], scores[_subset(model)]
        score = model["criteria"][self.problem.rule]
        assert least <= score <= most, f"the choice scores {score}, but {least}"
        rival = min(scores, key=lambda subset: scores[subset][1])
        gap = 0 if certificate["status"] == "optimal" else certificate.get("criterion_gap", inf)
        assert least - gap <= scores[rival][1], (
            f"the choice, {score} - {gap}, is beaten by {set(rival)}: {scores[rival]}"
        )
        self.tally[f"choices: {certificate['status']}"] += 1

    def check_near_best(self, near: Json, scores: dict[Subset, tuple[float, float]], within: float) -> None:
        models = near["models"]
        listed = set(map(_subset, models))
        assert len(listed) == len(models) <= self.problem.max_models
        assert listed <= set(scores), "a near-best model is not admissible"
        total = sum(exp(-model["delta"] / 2) for model in models)
        for model in models:
            least, most = scores[_subset(model)]
            if model["score"] < least and not self.fits[_subset(model)].settled:
                raise Borderline("unsettled fit")
            assert least <= model["score"] <= most, f"{model['terms']} scores {model['score']}, but {least}"
            assert isclose(model["delta"], model["score"] - models[0]["score"], abs_tol=1e-9)
            assert isclose(model["weight"], exp(-model["delta"] / 2) / total)
        self.tally["near-best sets: " + ("complete" if near["complete"] else "incomplete")] += 1
        lowest, highest = (min(ends) for ends in zip(*scores.values(), strict=True))
        surely = {subset for subset, (_, most) in scores.items() if most <= lowest + within}
        perhaps = {subset for subset, (least, _) in scores.items() if least <= highest + within}
        if near["complete"]:
            assert surely <= listed, f"the near-best set lacks {surely - listed}"
            assert listed <= perhaps, f"the near-best set should not hold {listed - perhaps}"
            self.tally["near-best models"] += len(listed)
            self.tally["near-best models on the margin"] += len(perhaps - surely)
        elif not self.problem.limited and len(perhaps) <= self.problem.max_models:
            self.tally["near-best sets: incomplete without a limit"] += 1

    def check(self, result: Json) -> None:
        problem = self.problem
        assert set(result["terms"]) == set(problem.terms), f"the terms are {result['terms']}"
        feasible = {len(subset) for subset in self.fits}
        assert not feasible.intersection(result.get("infeasible_sizes", [])), "a feasible size is called infeasible"
        if not problem.limited:
            assert feasible - {0} <= {model["k"] for model in result["models"]}, "a size is missing"
        for model in result["models"]:
            self.check_size(model)
        if problem.rule and problem.ridge:
            # The choice is among the best subsets of each size, and its certificate is that of its size.
            self.check_objective(result["selected"])
            assert _subset(result["selected"]) in {frozenset(), *map(_subset, result["models"])}, (
                "the choice is not listed"
            )
        elif problem.rule:
            scores = self.score_ranges()
            self.check_choice(result["selected"], scores)
            if problem.within:
                self.check_near_best(result["near_best"], scores, problem.within)

    def check_refusal(self, message: str) -> None:
        if self.problem.limited and "reaches no model" in message:
            self.tally["cut short before any model"] += 1
            return
        if self.fits and self.problem.rule == "aicc":
            assert all(least == inf for least, _ in self.score_ranges().values()), message
        else:
            assert not self.fits, message
        self.tally["rightly refused"] += 1
