"""Dense linear algebra on the leading parts of small arrays, for compiled code that may not allocate."""

import math

from pmda_ros.native.jit import compiled, vectorised
from pmda_ros.native.record import Matrix, Vector


@vectorised
def dot(first: Vector, second: Vector, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += first[i] * second[i]
    return total


@vectorised
def add_scaled(target: Vector, scale: float, source: Vector, count: int) -> None:
    for i in range(count):
        target[i] += scale * source[i]


@vectorised
def add_products(target: Matrix, first: Matrix, second: Matrix, count: int, lower: bool) -> None:
    """Add the products of the rows of `first` and `second`, over `count` columns; if `lower`, at least that triangle.

    Two rows meet two at a time, which halves the loads. An odd last row stands in for its missing partner.
    """
    for i in range(0, len(first), 2):
        i2 = min(i + 1, len(first) - 1)
        for j in range(0, i + 1 if lower else len(second), 2):
            j2 = min(j + 1, len(second) - 1)
            a = b = c = d = 0.0
            for k in range(count):
                a, b = a + first[i, k] * second[j, k], b + first[i, k] * second[j2, k]
                c, d = c + first[i2, k] * second[j, k], d + first[i2, k] * second[j2, k]
            a, b, c, d = a + target[i, j], b + target[i, j2], c + target[i2, j], d + target[i2, j2]
            target[i, j], target[i, j2], target[i2, j], target[i2, j2] = a, b, c, d


@compiled
def solve_positive(system: Matrix, columns: Matrix, size: int) -> bool:
    """Solve in place for each column, from the system's lower triangle; false unless that is positive definite."""
    width = columns.shape[1]
    for row in range(size):
        for other in range(row + 1):
            rest = system[row, other] - dot(system[row], system[other], other)
            if other == row and not 0.0 < rest < math.inf:
                return False
            system[row, other] = math.sqrt(rest) if other == row else rest / system[other, other]
    for row in range(size):
        for other in range(row):
            add_scaled(columns[row], -system[row, other], columns[other], width)
        for i in range(width):
            columns[row, i] /= system[row, row]
    for row in range(size - 1, -1, -1):
        for other in range(row + 1, size):
            add_scaled(columns[row], -system[other, row], columns[other], width)
        for i in range(width):
            columns[row, i] /= system[row, row]
    return True
