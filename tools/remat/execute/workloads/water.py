"""LAMMPS's k_amoeba_polar: the forces and torques that induced dipoles cause between the near atoms of water.

The host knows only the energy, and takes its derivatives numerically. Lengths are in angstroms.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from .host import Host, Vector, dot
from .rays import cross, minus

THREADS, THREADS_PER_ATOM = 256, 8
ATOMS = THREADS // THREADS_PER_ATOM
SPACING, BOND, ANGLE = 3.1, 0.96, math.radians(104.5)
CUTOFF, SKIN, EWALD, THOLE, HALF_COULOMB = 7.0, 2.0, 0.5, 0.39, 166.0
# Of oxygen and hydrogen. A radius is the sixth root of the polarizability.
CHARGES, RADII = (-0.52, 0.26), (0.97, 0.89)
# Above this bit, a neighbor's index says how many bonds away it is.
BONDS_SHIFT = 29
STEP, TOLERANCE = 1e-7, 1e-4


class Atom(NamedTuple):
    molecule: int
    element: int
    position: Vector
    dipole: Vector
    quadrupole: list[Vector]
    # AMOEBA has two induced dipoles for each atom.
    induced: list[Vector]


def plus(a: Vector, factor: float, b: Vector) -> Vector:
    return [x + factor * y for x, y in zip(a, b)]


def normalized(a: Vector) -> Vector:
    return [x / math.hypot(*a) for x in a]


def make_water(host: Host) -> Iterator[Atom]:
    """Molecules near the points of a lattice, from its middle outwards. Orientations and moments are random."""
    points = sorted(itertools.product(range(-4, 5), repeat=3), key=lambda point: math.hypot(*point))
    for molecule, point in enumerate(points):
        oxygen, first = plus(host.vector(3, 1 / 4), SPACING, list(point)), normalized(host.vector(3))
        second = normalized(plus(normalized(cross(first, host.vector(3))), 1 / math.tan(ANGLE), first))
        for element, position in ((0, oxygen), (1, plus(oxygen, BOND, first)), (1, plus(oxygen, BOND, second))):
            xx, xy, xz, yy, yz = host.vector(5, 1 / 32)
            yield Atom(molecule, element, position, host.vector(3, 1 / 8),
                       [[xx, xy, xz], [xy, yy, yz], [xz, yz, -xx - yy]], [host.vector(3, 1 / 16) for _ in range(2)])


def radial_factors(r: float, radius: float) -> tuple[Vector, Vector]:
    """(-1/r d/dr)^n of the potential of a charge, for n from 1 to 3, less the part that Ewald's sum leaves to the
    grid. A pair that interacts has Thole's damped potential, and one that is excluded has none."""
    u = THOLE * (r / radius) ** 3
    screened, bare, gaussian = math.erfc(EWALD * r) / r, 1 / r, math.exp(-(EWALD * r) ** 2) / EWALD / math.pi ** 0.5
    included, excluded = [], []
    for n, polynomial in enumerate((1, 1 + u, 1 + u + 0.6 * u * u), 1):
        screened = ((2 * n - 1) * screened + (2 * EWALD ** 2) ** n * gaussian) / r ** 2
        bare *= (2 * n - 1) / r ** 2
        included.append(screened - polynomial * math.exp(-u) * bare)
        excluded.append(screened - bare)
    return included, excluded


def energy(a: Atom, b: Atom) -> float:
    """Of each atom's induced dipoles, in the fields of the other's moments. The permanent ones do not act within a
    molecule. The potential of an atom at r is q b0 + (d . r) b1 + (r . Q r) b2."""
    included, excluded = radial_factors(math.dist(a.position, b.position), RADII[a.element] * RADII[b.element])
    b1, b2, b3 = excluded if a.molecule == b.molecule else included
    total = 0.0
    for source, probe in ((a, b), (b, a)):
        r, u = minus(probe.position, source.position), plus(probe.induced[0], 1, probe.induced[1])
        qr = [dot(row, r) for row in source.quadrupole]
        total += b1 * dot(u, source.dipole) + 2 * b2 * dot(u, qr)
        total -= dot(u, r) * (b1 * CHARGES[source.element] + b2 * dot(source.dipole, r) + b3 * dot(qr, r))
        first, second = source.induced[0], probe.induced[1]
        total += included[0] * dot(first, second) - included[1] * dot(first, r) * dot(second, r)
    return HALF_COULOMB * total


def nudged(atom: Atom) -> Iterator[Atom]:
    """Moves it by STEP along each axis, and then turns its permanent moments by STEP around each."""
    axes = [[float(row == column) for column in range(3)] for row in range(3)]
    for axis in axes:
        yield atom._replace(position=plus(atom.position, STEP, axis))
    for axis in axes:
        dipole, *rows = (plus(vector, STEP, cross(axis, vector)) for vector in (atom.dipole, *atom.quadrupole))
        columns = [list(column) for column in zip(*rows)]
        yield atom._replace(dipole=dipole, quadrupole=[plus(column, STEP, cross(axis, column)) for column in columns])


def polarization(host: Host) -> None:
    atoms, launch = list(make_water(host)), host.launch
    forces, torques = host.buffer("d", [0] * 3 * ATOMS), host.buffer()
    # Each thread has its share of an atom's list of neighbors, without those in the skin, after their count.
    shares = []
    for index, atom in enumerate(atoms[:ATOMS]):
        distances = [math.dist(atom.position, other.position) for other in atoms]
        listed = [n for n, distance in enumerate(distances) if 0 < distance < CUTOFF + SKIN]
        for thread in range(THREADS_PER_ATOM):
            share = [n | (atoms[n].molecule == atom.molecule) * (atom.element + atoms[n].element) << BONDS_SHIFT
                     for n in listed[thread::THREADS_PER_ATOM] if distances[n] < CUTOFF]
            shares.append([len(share), *share])
        rest, *changed = (sum(energy(state, atoms[n]) for n in listed if distances[n] < CUTOFF)
                          for state in (atom, *nudged(atom)))
        slopes = [(rest - value) / STEP for value in changed]
        host.expect(forces + 24 * index, "d", slopes[:3], TOLERANCE)
        host.expect(torques + 24 * index, "d", slopes[3:], TOLERANCE)

    positions = host.buffer("f", [value for atom in atoms for value in (*atom.position, atom.element)])
    # The kernel finds them through a global pointer.
    host.put(launch.code.symbols["pos_tex"].address, "Q", [positions])
    records = [[CHARGES[atom.element], *atom.dipole, *atom.quadrupole[0], *atom.quadrupole[1][1:],
                atom.quadrupole[2][2], atom.element, atom.molecule, *atom.induced[0], 0, *atom.induced[1], 0]
               for atom in atoms]
    moments = host.buffer("f", [value for at in range(0, 20, 4) for record in records for value in record[at:at + 4]])
    damping = host.buffer("f", [value for radius in RADII for value in (radius, THOLE, 0, 0)])
    scales_by_bonds = host.buffer("f", [1] * 4 + [0] * 8)
    heads = host.buffer("i", [*range(ATOMS), *[0] * ATOMS])
    neighbors = host.buffer("i", [0] * 2 * ATOMS + [n for row in itertools.zip_longest(*shares, fillvalue=0)
                                                    for n in row])
    launch.threads = THREADS, 1, 1
    launch.set_arguments([positions, moments, damping, scales_by_bonds, heads, heads, neighbors, forces, host.buffer(),
                          torques, 0, 0, ATOMS, len(atoms), ATOMS, THREADS_PER_ATOM, EWALD, HALF_COULOMB, CUTOFF ** 2,
                          0.0, 1.0])
