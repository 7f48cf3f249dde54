"""Kernels of rocSOLVER, on complex matrices that are stored by columns."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable

from .host import Host

TOLERANCE = 1e-10


def parts(values: Iterable[complex]) -> list[float]:
    return [part for value in values for part in (value.real, value.imag)]


def factor_panel(host: Host) -> None:
    """lasyf: the first columns of L and D in A = L D L^T. The diagonal is so large that no rows are swapped."""
    size, panel = 128, 32
    columns = [[complex(*host.vector(2)) + size * (row == column) for row in range(size)] for column in range(size)]
    matrix = host.buffer("d", parts(value for column in columns for value in column))
    host.launch.threads = 256, 1, 1
    host.launch.set_arguments([size, panel, host.buffer(), matrix, 0, size, 0, host.buffer(), 0, host.buffer(),
                               host.buffer()])

    for k, pivot in enumerate(columns[:panel - 1]):
        factors = [value / pivot[k] for value in pivot]
        for j in range(k + 1, size):
            columns[j][j:] = [value - factor * pivot[j] for value, factor in zip(columns[j][j:], factors[j:])]
        pivot[k + 1:] = factors[k + 1:]
    for j, column in enumerate(columns):
        host.expect(matrix + 16 * (j * size + j), "d", parts(column[j:]), TOLERANCE)


def tridiagonal_eigenvalues(host: Host) -> None:
    """steqr, on the matrix of second differences, whose eigenvalues are known. It runs in one thread."""
    size, epsilon = 24, sys.float_info.epsilon
    diagonal = host.buffer("d", [2] * size)
    vectors = host.buffer("d", parts(row == column for column in range(size) for row in range(size)))
    host.launch.threads = 1, 1, 1
    host.launch.set_arguments([
        size, diagonal, 0, host.buffer("d", [-1] * size), 0, vectors, 0, size, 0, host.buffer("i", [0]),
        host.buffer(), 30 * size, epsilon, math.sqrt(sys.float_info.min) / epsilon ** 2,
        math.sqrt(1 / sys.float_info.min) / 3])
    host.expect(diagonal, "d", [2 - 2 * math.cos(math.pi * (k + 1) / (size + 1)) for k in range(size)], TOLERANCE)
