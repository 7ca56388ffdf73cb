"""Seeded statements with subscripts, indices, vectors and declared names, each with its meaning in plain Python.

Every text is made together with a function of a point, in fractions. Nothing here is shared with the product.
"""

from fractions import Fraction
from itertools import product

LENGTH = 3
GRID = (-1, 0, Fraction(1, 2), 2)


class RandomStatement:
    """A claim about a sequence `a`, a vector `x` and one number, which may be called e or pi."""

    def __init__(self, random):
        self.random, self.number = random, random.choice(["e", "pi", "c", "gamma"])
        self.declared = random.random() < 0.5
        self.with_vector = random.random() < 0.4
        (left, self.left), (right, self.right) = self.side(), self.side()
        total, _ = self.series()
        self.strict = random.random() < 0.2
        # The sum on both sides names every position, and cancels.
        self.inequality = f"{left} + {total} {'<' if self.strict else '<='} {total} + {right}"
        clauses = [self.clause() for _ in range(random.randint(1, 3))]
        self.conditions = [lambda p: -1 <= p["c"] <= 2, *(meaning for _, meaning in clauses)]
        texts = [f"-1 <= {self.number} <= 2", f"{self.number} real", *(text for text, _ in clauses)]
        texts += [f"a in R^{LENGTH}"] * self.declared + ["x in R^2"] * self.with_vector
        random.shuffle(texts)
        self.where = "; ".join(texts)

    def spelt(self, position):
        forms = [f"a[{position}]", f"a_{{{position}}}"]
        return self.random.choice(forms + [f"a_{position}"] * (len(str(position)) == 1))

    def series(self):
        k, first = self.random.choice("kij"), self.random.choice([1, 1, 2])
        text, term = self.random.choice(
            [
                (self.spelt(k), lambda a, k: a[k]),
                (f"{self.spelt(k)}^2", lambda a, k: a[k] ** 2),
                (f"{self.spelt(k)}/{k}", lambda a, k: Fraction(a[k], k)),
                (f"{self.spelt(k)}*{self.spelt(f'4-{k}')}", lambda a, k: a[k] * a[4 - k]),
            ]
        )
        return f"sum({text}, {k}={first}..3)", lambda p: sum(term(p["a"], k) for k in range(first, 4))

    def side(self):
        i, c = self.random.randint(1, LENGTH), self.number
        options = [
            (self.spelt(i), lambda p: p["a"][i]),
            (self.spelt(i), lambda p: p["a"][i]),
            (f"{c}*{self.spelt(i)}", lambda p: p["c"] * p["a"][i]),
            (f"{c}^2", lambda p: p["c"] ** 2),
            (str(i - 1), lambda p: i - 1),
            self.series(),
        ]
        of_vector = [
            (f"norm((x + {c}) - x)^2", lambda p: 2 * p["c"] ** 2),
            ("sum(x - x + 1)", lambda p: 2),
            ("<x, x>", lambda p: p["x"][0] ** 2 + p["x"][1] ** 2),
            ("x1*x_2", lambda p: p["x"][0] * p["x"][1]),
            ("norm(x, 1)", lambda p: abs(p["x"][0]) + abs(p["x"][1])),
        ]
        return self.random.choice(options + of_vector * self.with_vector)

    def clause(self):
        at, start, c = self.spelt, self.random.randint(1, 3), self.number
        k = self.random.choice(["m", "t"])

        def each(first, last, holds):
            return lambda p: all(holds(p["a"], k) for k in range(first, last + 1))

        options = [
            (f"{at(k + '+1')} <= {at(k)}", each(1, 2, lambda a, k: a[k + 1] <= a[k])),
            (f"{at(k)} >= {at(k + '-1')}/2", each(2, 3, lambda a, k: a[k] >= Fraction(a[k - 1], 2))),
            (f"0 <= {at(k)} <= 1/{k}", each(1, 3, lambda a, k: 0 <= a[k] <= Fraction(1, k))),
            (f"{at(k)} <= 0 for {k} >= {start}", each(start, 3, lambda a, k: a[k] <= 0)),
            (f"{at(k)} >= 0 for {k} = 1..{start}", each(1, start, lambda a, k: a[k] >= 0)),
            (f"a[s+1] >= a[s]; s > {start - 1}", None),
            ("a >= 0", each(1, 3, lambda a, k: a[k] >= 0)),
            (f"{at(start)} = {c}", lambda p: p["a"][start] == p["c"]),
            (f"{c} <= 0 or {c} >= 1", lambda p: p["c"] <= 0 or p["c"] >= 1),
            (f"{c} in {{-1, 2}}", lambda p: p["c"] in (-1, 2)),
        ]
        text, meaning = self.random.choice(options + [("x != 0", lambda p: any(p["x"]))] * self.with_vector)
        if meaning is None:  # All the limits on s hold together.
            self.start = max(start, getattr(self, "start", 1))
            return text, lambda p: each(self.start, 2, lambda a, k: a[k + 1] >= a[k])(p)
        return text, meaning

    def allows(self, point):
        return all(condition(point) for condition in self.conditions)

    def fails_at(self, point):
        gap = self.right(point) - self.left(point)
        return self.allows(point) and (gap < 0 or (self.strict and gap == 0))

    def points(self):
        vectors = (
            [(0, 0), (1, 0), (-1, 2), (Fraction(1, 2), Fraction(1, 2))] if self.with_vector else [(1, 1)]
        )
        for c, x, *a in product(GRID, vectors, *[GRID] * LENGTH):
            yield {"c": c, "x": x, "a": dict(enumerate(a, 1))}

    def point(self, witness):
        """A witness as a point. The sequence comes as a list, or element by element."""

        def listed(name):
            return [Fraction(value) for value in witness[name].strip("[]").split(",")]

        a = listed("a") if "a" in witness else [Fraction(witness[f"a[{k}]"]) for k in (1, 2, 3)]
        x = listed("x") if "x" in witness else (1, 1)
        return {"c": Fraction(witness[self.number]), "x": x, "a": dict(enumerate(a, 1))}
