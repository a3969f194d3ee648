"""Symmetric positive definite systems with seven diagonals, as cubic splines give them.

A *band* is a p × 4 array whose entry (i, k) is A[i, i + k], and zero past the matrix's edge. A
*factor* has the same layout and stands for A = UᵀDU with a unit triangle U: column 0 holds 1/D, and
the others hold U. A *design* has four adjacent entries in each row: `values`, from column `first`.

Nothing here takes a root or an absolute value, so a complex step differentiates through it.
"""

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Array, Floats, Ints


@kernel(fastmath=FUSED)
def add_gram(first: Ints, values: Floats, weights: Array, band: Array) -> None:
    """Add BᵀWB to `band`. It is fastest when rows that start in the same column are adjacent."""
    row = 0
    while row < len(first):
        j = first[row]
        g00 = g01 = g02 = g03 = g11 = g12 = g13 = g22 = g23 = g33 = 0.0
        while row < len(first) and first[row] == j:
            b0, b1, b2, b3 = values[row, 0], values[row, 1], values[row, 2], values[row, 3]
            w = weights[row]
            w0, w1, w2 = w * b0, w * b1, w * b2
            g00, g01, g02, g03 = g00 + w0 * b0, g01 + w0 * b1, g02 + w0 * b2, g03 + w0 * b3
            g11, g12, g13 = g11 + w1 * b1, g12 + w1 * b2, g13 + w1 * b3
            g22, g23, g33 = g22 + w2 * b2, g23 + w2 * b3, g33 + w * b3 * b3
            row += 1
        band[j, 0] += g00
        band[j, 1] += g01
        band[j, 2] += g02
        band[j, 3] += g03
        band[j + 1, 0] += g11
        band[j + 1, 1] += g12
        band[j + 1, 2] += g13
        band[j + 2, 0] += g22
        band[j + 2, 1] += g23
        band[j + 3, 0] += g33


@kernel(fastmath=FUSED)
def factorise_sum(band: Array, other: Floats, multiple: float, factor: Array) -> bool:
    """Factorise `band` + `multiple`·`other`, and say whether it is positive definite."""
    # What the finished rows take away from the next three.
    s00 = s01 = s02 = s11 = s12 = s22 = 0.0
    for i in range(len(band)):
        a0 = band[i, 0] + multiple * other[i, 0] - s00
        a1 = band[i, 1] + multiple * other[i, 1] - s01
        a2 = band[i, 2] + multiple * other[i, 2] - s02
        a3 = band[i, 3] + multiple * other[i, 3]
        if not a0.real > 0:
            return False
        scale = 1 / a0
        u1, u2, u3 = a1 * scale, a2 * scale, a3 * scale
        factor[i, 0], factor[i, 1], factor[i, 2], factor[i, 3] = scale, u1, u2, u3
        s00, s01, s02 = s11 + a1 * a1 * scale, s12 + a1 * u2, a1 * u3
        s11, s12, s22 = s22 + a2 * u2, a2 * u3, a3 * u3
    return True


@kernel(fastmath=FUSED)
def factorise_rows(first: Ints, values: Floats, weights: Array, factor: Array) -> bool:
    """Factorise BᵀWB without forming it, and say whether it is positive definite.

    This is Gentleman's Givens QR, which stays accurate when the weights differ by many orders of
    magnitude. `first` must ascend, and `factor` must come filled with zeros.
    """
    for row in range(len(first)):
        w = weights[row]
        b0, b1, b2, b3 = values[row, 0], values[row, 1], values[row, 2], values[row, 3]
        for i in range(first[row], first[row] + 4):
            pull = w * b0
            pivot = factor[i, 0] + pull * b0
            u1, u2, u3 = factor[i, 1], factor[i, 2], factor[i, 3]
            if pivot.real > 1e-290:
                scale = 1 / pivot
                old, new = factor[i, 0] * scale, pull * scale
                factor[i, 0], factor[i, 1] = pivot, old * u1 + new * b1
                factor[i, 2], factor[i, 3] = old * u2 + new * b2, old * u3 + new * b3
                w *= old
            b0, b1, b2, b3 = b1 - b0 * u1, b2 - b0 * u2, b3 - b0 * u3, 0.0
    for i in range(len(factor)):
        if not factor[i, 0].real > 0:
            return False
        factor[i, 0] = 1 / factor[i, 0]
    return True


@kernel(fastmath=FUSED)
def solve(factor: Floats, right: Floats, solution: Floats) -> None:
    """Solve A·`solution` = `right`. The two may be the same array."""
    s0 = s1 = s2 = 0.0
    for i in range(len(factor)):
        z = right[i] - s0
        s0, s1, s2 = s1 + factor[i, 1] * z, s2 + factor[i, 2] * z, factor[i, 3] * z
        solution[i] = z * factor[i, 0]
    x1 = x2 = x3 = 0.0
    for i in range(len(factor) - 1, -1, -1):
        x0 = solution[i] - factor[i, 3] * x3 - factor[i, 2] * x2 - factor[i, 1] * x1
        solution[i] = x0
        x1, x2, x3 = x0, x1, x2


@kernel(fastmath=FUSED)
def invert_band(factor: Array, inverse: Array) -> None:
    """The band of A⁻¹, by Takahashi's recurrence."""
    s11 = s12 = s13 = s22 = s23 = s33 = 0.0
    for i in range(len(factor) - 1, -1, -1):
        u1, u2, u3 = -factor[i, 1], -factor[i, 2], -factor[i, 3]
        s03 = u3 * s33 + u2 * s23 + u1 * s13
        s02 = u3 * s23 + u2 * s22 + u1 * s12
        s01 = u3 * s13 + u2 * s12 + u1 * s11
        s00 = factor[i, 0] + u3 * s03 + u2 * s02 + u1 * s01
        inverse[i, 0], inverse[i, 1], inverse[i, 2], inverse[i, 3] = s00, s01, s02, s03
        s11, s12, s13, s22, s23, s33 = s00, s01, s02, s11, s12, s22


@kernel(fastmath=FUSED)
def invert_band_stably(factor: Array, inverse: Array) -> None:
    """`invert_band` for an inverse whose neighbouring entries are nearly equal.

    Read A⁻¹ as the covariance of x. The recurrence carries that of (x₁, x₂, x₃) in factored form,
    x₁ = e₁, x₂ = l₂₁e₁ + e₂, x₃ = l₃₁e₁ + l₃₂e₂ + e₃, so small differences keep their own digits.
    """
    v1 = v2 = v3 = l21 = l31 = l32 = 0.0
    for i in range(len(factor) - 1, -1, -1):
        v0, u1, u2, u3 = factor[i, 0], -factor[i, 1], -factor[i, 2], -factor[i, 3]
        # x₀ = e₀ + a₁e₁ + a₂e₂ + u₃e₃
        a1, a2 = u1 + u2 * l21 + u3 * l31, u2 + u3 * l32
        given_two = v0 + u3 * u3 * v3
        given_one = given_two + a2 * a2 * v2
        s00, s01 = given_one + a1 * a1 * v1, a1 * v1
        s02 = l21 * s01 + a2 * v2
        s03 = l31 * s01 + l32 * a2 * v2 + u3 * v3
        inverse[i, 0], inverse[i, 1], inverse[i, 2], inverse[i, 3] = s00, s01, s02, s03
        share, scale = v2 / given_one, 1 / s00
        l21, l31, l32 = s01 * scale, s02 * scale, l21 - a1 * a2 * share
        v1, v2, v3 = s00, v1 * given_one * scale, given_two * share


@kernel(fastmath={"contract", "reassoc"})
def trace_of_product(band: Floats, other: Floats) -> float:
    """tr(AB), which needs the band of A only as far as B has one."""
    total = 0.0
    for i in range(len(band)):
        beside = band[i, 1] * other[i, 1] + band[i, 2] * other[i, 2] + band[i, 3] * other[i, 3]
        total += band[i, 0] * other[i, 0] + 2 * beside
    return total
