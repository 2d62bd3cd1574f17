"""Random problems. Each feature is drawn on its own, so that they meet in every combination."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from problems import Floats, Problem, Response, Subset

DATA = Path(__file__).resolve().parents[2] / "data"
# The columns of each bundled file that have a role, under the names that the drawn tables give them.
REAL = {
    "linear": {"diabetes": {}, "birthwt": {"bwt": "y"}, "pbc": {"bili": "y"}},
    "logistic": {"birthwt": {"low": "y"}, "pbc": {"hepato": "y"}, "veteran": {"status": "y"}},
    "poisson": {"insurance": {"Claims": "y", "log_holders": "o"}, "birthwt": {"ftv": "y"}},
    "cox": {
        "veteran": {"time": "y", "status": "event"},
        "pbc": {"time": "y", "status": "event"},
        "heart": {"stop": "y", "start": "start"},
    },
}
ROLES = {"y", "event", "start", "o", "id"}
# A term of a formula, as the variables that it multiplies.
Product = tuple[str, ...]


@cache
def _bundled(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / f"{name}.csv").dropna().rename(columns=lambda column: column.replace(".", "_"))


def _is_factor(column: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(column)


def _coded(column: pd.Series, every_level: bool = False) -> dict[str, Floats]:
    if not _is_factor(column):
        return {str(column.name): column.to_numpy(float)}
    levels = sorted(set(column))[0 if every_level else 1 :]
    return {f"{column.name}{level}": (column == level).to_numpy(float) for level in levels}


def _matrix(column: pd.Series, every_level: bool = False) -> Floats:
    return np.column_stack(list(_coded(column, every_level).values()))


def _natural_spline(x: Floats) -> Floats:
    """The span of ns(x, 2), in truncated powers."""
    knots = np.quantile(x, [0, 0.5, 1])
    first, second = ((np.maximum(x - knot, 0) ** 3) / (knots[2] - knot) for knot in knots[:2])
    return np.column_stack([x, first - second])


class Drawing:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.family = self.one_of(["linear", "linear", "logistic", "poisson", "cox", "cox"])
        self.features = {self.family}
        self.most_terms = self.between(4, 12 if self.family == "linear" or self.chance(0.1) else 9)

    def chance(self, share: float, feature: str | None = None) -> bool:
        drawn = self.rng.random() < share
        if drawn and feature:
            self.features.add(feature)
        return drawn

    def between(self, least: int, most: int) -> int:
        return int(self.rng.integers(least, max(least, most) + 1))

    def some_of(self, names: Sequence[str], least: int, most: int) -> list[str]:
        return [names[place] for place in self.rng.permutation(len(names))[: self.between(least, most)]]

    def one_of(self, names: Sequence[str]) -> str:
        return self.some_of(names, 1, 1)[0]

    def levels(self, rows: int, count: int) -> list[str]:
        return [f"l{level}" for level in self.rng.choice(count, rows, p=self.rng.dirichlet([3] * count))]

    def real_table(self, variables: int) -> pd.DataFrame:
        name = self.one_of(list(REAL[self.family]))
        table = _bundled(name).rename(columns=REAL[self.family][name])
        table = table.sample(min(len(table), self.between(30, 110)), random_state=self.rng)
        chosen = self.some_of([column for column in table if column not in ROLES], variables, variables)
        return table[chosen + [column for column in table if column in ROLES]].reset_index(drop=True)

    def simulated_predictors(self, variables: int) -> pd.DataFrame:
        rows = self.between(9, 16) if self.chance(0.08, "few rows") else self.between(25, 90)
        shared = self.rng.normal(size=rows) * self.rng.choice([0, 1, 4])
        table = pd.DataFrame()
        for place in range(variables):
            if self.chance(0.25):
                table[f"f{place}"] = self.levels(rows, self.between(2, 5))
            elif self.chance(0.2):
                table[f"b{place}"] = (self.rng.random(rows) < self.rng.uniform(0.08, 0.5)).astype(float)
            else:
                x = shared + self.rng.normal(size=rows) + self.rng.choice([0, 0, 10])
                table[f"x{place}"] = x * 10.0 ** self.rng.choice([0, 0, -3, 4])
        return table

    def add_dependent(self, table: pd.DataFrame, name: str) -> None:
        """Adds a column, or a set of dummies, that others wholly or nearly explain."""
        first, second = (table[self.one_of([c for c in table if c not in ROLES])] for _ in range(2))
        if not _is_factor(first):
            if self.chance(0.3, "copied column"):
                table[name] = first * self.rng.choice([1, -2])
            elif not _is_factor(second) and 0.01 < first.std() / (second.std() or 1) < 100 and self.chance(0.5, "sum"):
                table[name] = first + second
            else:
                self.features.add("collinear column")
                table[name] = first + first.std() * 10 ** self.rng.uniform(-4, -1) * self.rng.normal(size=len(table))
        elif self.chance(0.4, "shared level"):
            table[name] = np.where(first == first.iloc[0], "none", self.levels(len(table), 2))
        elif self.chance(0.4, "nested factor"):
            table[name] = first.where(first != first.iloc[0], first.iloc[-1])
        elif first.nunique() <= 4:
            self.features.add("full dummy set")
            for place, dummy in enumerate(_coded(first, every_level=True).values()):
                table[f"{name}_{place}"] = dummy

    def add_response(self, table: pd.DataFrame) -> None:
        rows, eta = len(table), np.zeros(len(table))
        for name in self.some_of(list(table), 0, 4):
            effect = _matrix(table[name], every_level=True)
            effect = effect @ self.rng.normal(size=effect.shape[1])
            eta += self.rng.choice([0.2, 0.5, 0.5, 1, 1, 3]) * (effect - effect.mean()) / (effect.std() or 1)
        if self.family == "linear":
            table["y"] = 3 + eta + self.rng.normal(size=rows) * self.rng.choice([0.001, 0.3, 1, 1, 3])
        elif self.family == "logistic":
            table["y"] = (self.rng.logistic(size=rows) < eta - self.rng.choice([0, 1])).astype(int)
        elif self.family == "poisson":
            table["y"] = self.rng.poisson(np.exp(np.minimum(eta, 4) + self.rng.choice([-1, 0.5, 3])))
        else:
            times = self.rng.exponential(size=rows) / np.exp(eta)
            table["y"] = np.ceil(times.argsort().argsort() / (5 if self.chance(0.5, "tied times") else 1)) + 1
            table["event"] = (self.rng.random(rows) < self.rng.uniform(0.5, 1)).astype(int)
            if self.chance(0.3):
                table["start"] = np.floor(table["y"] * self.rng.random(rows) * (self.rng.random(rows) < 0.6))

    def add_uninformative(self, table: pd.DataFrame) -> None:
        """Adds to a Cox table a variable that varies, but partly or wholly outside the risk sets."""
        if self.chance(0.5, "level that leaves before any event"):
            early = self.rng.random(len(table)) < 0.1
            table["y"] += 2
            table.loc[early, ["y", "event"]] = 1, 0
            if "start" in table:
                table.loc[early, "start"] = 0
            table["early"] = np.where(early, "left", self.levels(len(table), self.between(1, 3)))
        else:
            self.features.add("periods")
            cut = np.floor(table["y"].median())
            late = table["y"] > cut
            table["start"] = np.maximum(table.get("start", 0), np.where(late, cut, -0.5))
            table["period"] = np.where(late, self.levels(len(table), self.between(1, 2)), "first")

    def add_roles(self, table: pd.DataFrame, variables: list[str]) -> dict[str, str]:
        rows = len(table)
        if self.chance(0.3):
            table["w"] = np.exp(self.rng.normal(size=rows) * self.rng.choice([0.3, 1, 2.5]))
        if self.chance(0.15):
            table["times"] = self.rng.choice([1, 1, 2, 3], rows)
        if "o" not in table and self.chance(0.25):
            table["o"] = self.rng.normal(size=rows) * 0.5
        if "id" not in table and self.chance(0.15):
            table["id"] = self.rng.integers(rows // 2, size=rows)
        if self.family == "cox" and self.chance(0.4):
            factors = [name for name in variables if _is_factor(table[name])]
            aliased = factors and self.chance(0.4, "strata that alias a factor")
            table["centre"] = table[self.one_of(factors)] if aliased else self.levels(rows, self.between(2, 4))
        roles = {"weights": "w", "counts": "times", "offset": "o", "cluster": "id", "strata": "centre"}
        return {flag: column for flag, column in (roles | {"start": "start"}).items() if column in table}

    def response(self, rows: pd.DataFrame) -> Response:
        def column(name: str, otherwise: float) -> Floats:
            return np.asarray(rows[name], float) if name in rows else np.full(len(rows), otherwise, float)

        return Response(
            self.family,
            y=column("y", 0),
            weights=column("w", 1),
            offset=column("o", 0),
            events=column("event", 0) == 1,
            start=column("start", -1),
            strata=pd.factorize(rows["centre"])[0] if "centre" in rows else np.zeros(len(rows), np.intp),
            efron=self.chance(0.6),
            intercept=self.family != "cox" and self.chance(0.9),
        )

    def plain_terms(self, problem: Problem, rows: pd.DataFrame, variables: list[str]) -> None:
        problem.flags += ["-y", "y", "-x", ",".join(variables), *(["--event", "event"] if "event" in rows else [])]
        if self.family != "cox" and not problem.response.intercept:
            problem.give("no-intercept")
        columns = {name: x[:, None] for variable in variables for name, x in _coded(rows[variable]).items()}
        if len(variables) < len(columns) <= self.most_terms + 1 and self.chance(0.3):
            problem.give("split-factors")
            problem.terms = columns
            return
        problem.terms = {name: _matrix(rows[name]) for name in variables}
        if len(variables) > 4 and self.chance(0.2):
            members = self.some_of(variables, 2, 3)
            problem.give("group", "tied=" + ",".join(members))
            problem.terms["tied"] = np.hstack([problem.terms.pop(name) for name in members])

    def formula_terms(self, problem: Problem, rows: pd.DataFrame, variables: list[str]) -> None:
        problem.response.intercept = self.family != "cox"
        lower: dict[str, list[str]] = {}
        products: list[Product] = []
        for name in variables:
            x = _matrix(rows[name])[:, 0]
            smooth = len(set(x)) > 12 and x.min() < np.median(x) < x.max()
            # A penalty depends on the basis, and only the span of these is known here.
            if smooth and not problem.ridge and self.chance(0.15, "spline"):
                problem.terms[f"ns({name}, 2)"] = _natural_spline((x - x.mean()) / x.std())
                continue
            products.append((name,))
            for power in range(2, self.between(2, 3) + 1) if smooth and self.chance(0.2, "power") else ():
                problem.terms[f"I({name}^{power})"] = x[:, None] ** power
                lower[f"I({name}^{power})"] = [name if power == 2 else f"I({name}^2)"]
        plain = [name for (name,) in products]
        for order in (2, 3):
            for product in combinations(plain, order):
                below = [part for part in combinations(product, order - 1) if part in products]
                room = len(products) + len(problem.terms) < self.most_terms
                if room and len(below) == order and self.chance(0.6, f"interaction of {order}"):
                    products.append(product)
                    lower[":".join(product)] = [":".join(part) for part in below]
        for product in products:
            x = np.ones((len(rows), 1))
            for name in product:
                x = (_matrix(rows[name])[:, :, None] * x[:, None, :]).reshape(len(rows), -1)
            problem.terms[":".join(product)] = x
        problem.give("formula", ("Surv(y, event)" if "event" in rows else "y") + " ~ " + " + ".join(problem.terms))
        hierarchy = self.one_of(["strong", "strong", "weak", "none"])
        if lower and (hierarchy != "strong" or self.chance(0.5)):
            problem.give("hierarchy", hierarchy)
        if hierarchy != "none":
            enough = all if hierarchy == "strong" else any
            problem.constraints.append(lambda s: all(enough(t in s for t in lower[term]) for term in s & set(lower)))

    def add_constraints(self, problem: Problem) -> None:
        names = list(problem.terms)
        if self.chance(0.3):
            forced = self.some_of(names, 1, min(2, len(names) - 1))
            problem.forced = frozenset(forced)
            problem.give("include", ",".join(forced))
        if self.chance(0.35):
            return
        while self.chance(0.3):
            self.add_count(problem, "at-most-one", range(2))
        while self.chance(0.25):
            self.add_count(problem, "at-least-one", range(1, 99))
        for term in self.some_of(names, 1, 3) if self.chance(0.35) else ():
            self.add_requirement(problem, term)
        if self.chance(0.3):
            # Halves add up exactly, so a budget that is just met is no borderline.
            costs = {term: self.between(1, 8) / 2 for term in self.some_of(names, 2, len(names))}
            budget = self.between(2, int(1.5 * sum(costs.values()))) / 2
            problem.give("cost", ",".join(f"{term}={cost}" for term, cost in costs.items()))
            problem.give("budget", budget)
            problem.constraints.append(lambda s: sum(costs.get(term, 0) for term in s) <= budget)
        if self.chance(0.25):
            limit = self.rng.uniform(0.2, 0.99)
            single = {name: term[:, 0] for name, term in problem.terms.items() if term.shape[1] == 1}
            apart = [{a, b} for a, b in combinations(single, 2) if abs(np.corrcoef(single[a], single[b])[0, 1]) > limit]
            problem.give("max-correlation", limit)
            problem.constraints.append(lambda s: not any(pair <= s for pair in apart))

    def add_count(self, problem: Problem, flag: str, allowed: range) -> None:
        members = self.some_of(list(problem.terms), 2, 4)
        problem.give(flag, ",".join(members))
        problem.constraints.append(lambda s: len(s.intersection(members)) in allowed)

    def add_requirement(self, problem: Problem, term: str) -> None:
        needed = self.some_of([name for name in problem.terms if name != term], 1, 2)
        problem.give("requires", f"{term}={','.join(needed)}")
        problem.constraints.append(lambda s: term not in s or s >= Subset(needed))

    def add_search(self, problem: Problem) -> None:
        rows, least, most = len(problem.response.y), len(problem.forced), len(problem.terms)
        roomy = 2 * problem.columns < min(rows, int(problem.response.events.sum()) or rows)
        if self.chance(0.75):
            cp = ["cp"] if self.family == "linear" and roomy and not problem.ridge else []
            problem.rule = self.one_of(["aic", "aicc", "bic", "bic", "hqc", "ebic", "ebic", "mbic2", *cp])
            problem.give("select", problem.rule)
            problem.features.add(problem.rule)
        if problem.rule == "ebic" and self.chance(0.4):
            problem.gamma = 0.5
            problem.give("gamma", problem.gamma)
        if problem.rule in ("ebic", "mbic2") and self.chance(0.2):
            problem.screened_from = 200
            problem.give("screened-from", problem.screened_from)
        if not (problem.rule and roomy) or self.chance(0.3):
            most = max(least, min(most, rows // 2))
            if self.chance(0.4):
                least = self.between(least, most)
                most = self.between(least, most)
            problem.give("k", f"{least}..{most}")
        problem.sizes = range(least, most + 1)
        if problem.rule and not problem.ridge and self.chance(0.55):
            problem.within = float(self.rng.choice([0.7, 2.5, 6.3, 15]))
            problem.give("within", problem.within)
            if self.chance(0.15):
                problem.max_models = self.between(1, 12)
                problem.give("max-models", problem.max_models)
        elif self.chance(0.4):
            problem.nbest = self.between(2, 6)
            problem.give("nbest", problem.nbest)
        if self.family == "linear" and len(problem.terms) <= 8 and self.chance(0.2, "highs"):
            problem.give("backend", "highs")
        # Searches that are cut short have bounds worth checking.
        problem.limited = self.chance(0.2, "cut short")
        problem.flags += ["--work-limit", str(10 ** self.rng.uniform(-7, -3) if problem.limited else 20)]
        problem.flags += ["--threads", str(self.between(1, 2))]

    def problem(self) -> Problem | None:
        """None if the data hold something that the command sets aside or refuses."""
        formula = self.chance(0.35)
        wanted = max(3, self.most_terms // 2) if formula else self.most_terms
        dependent = self.between(1, wanted // 3) if self.chance(0.6) else 0
        real = self.chance(0.35, "real data")
        table = self.real_table(wanted - dependent) if real else self.simulated_predictors(wanted - dependent)
        for place in range(dependent):
            self.add_dependent(table, f"d{place}")
        if not real:
            self.add_response(table)
        if self.family == "cox" and self.chance(0.2):
            self.add_uninformative(table)
        variables = self.some_of([name for name in table if name not in ROLES], wanted, wanted)
        roles = self.add_roles(table, variables)
        rows = table.loc[table.index.repeat(table.get("times", 1))]
        too_few_events = "event" in table and not 5 <= table["event"].sum() < len(table)
        if too_few_events or any(table[name].nunique() < 2 for name in [*variables, "y"]):
            return None
        problem = Problem(table, ["--family", self.family], self.response(rows), {}, self.features)
        for flag, column in roles.items():
            problem.give(flag, column)
        if self.family == "cox" and not problem.response.efron:
            problem.give("ties", "breslow")
        if self.chance(0.15):
            problem.ridge = float(self.rng.choice([0.001, 0.05, 1]))
            problem.give("ridge", problem.ridge)
        (self.formula_terms if formula else self.plain_terms)(problem, rows, variables)
        if problem.columns > 30 or any(not np.ptp(term, axis=0).any() for term in problem.terms.values()):
            return None
        self.add_constraints(problem)
        self.add_search(problem)
        return problem


def draw(seed: int) -> Problem:
    attempts = (Drawing(1000 * seed + attempt).problem() for attempt in range(1000))
    return next(problem for problem in attempts if problem)
