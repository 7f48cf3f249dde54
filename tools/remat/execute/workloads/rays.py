"""Cycles' integrator_intersect_closest: camera rays in a hierarchy of boxes around random triangles."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence

from ..irtypes import Types
from .host import Host, Vector, dot

TRIANGLES, RAYS_ACROSS, LEAF_SIZE, FAR = 4096, 8, 4, 100.0
# Offsets in Blender 3.4's KernelParamsHIP: of KernelBVH, and of the pointers to arrays.
BVH = 1104
NODES, LEAVES, KINDS, VISIBILITIES, INDICES, OBJECTS = range(2096, 2144, 8)
CORNER_INDICES, CORNERS = 2232, 2256
PATH_FLAGS, ORIGINS, DIRECTIONS, LIMITS, HIT_TRIANGLES, HIT_OBJECTS = 2544, 2632, 2640, 2656, 2712, 2720
PRIMITIVE_TRIANGLE, PATH_RAY_CAMERA, BVH_LAYOUT_BVH2, VISIBLE_TO_ALL = 1, 1, 1, 0x3FF
Triangle = list[Vector]


def minus(a: Vector, b: Vector) -> Vector:
    return [x - y for x, y in zip(a, b)]


def cross(a: Vector, b: Vector) -> Vector:
    return [a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)]


def distance(origin: Vector, direction: Vector, triangle: Triangle) -> float:
    """By Cramer's rule. A miss is infinitely far."""
    first, second, start = (minus(point, triangle[0]) for point in (*triangle[1:], origin))
    normal, side = cross(first, second), cross(start, direction)
    if not (scale := -dot(direction, normal)):
        return math.inf
    u, v, t = dot(second, side) / scale, -dot(first, side) / scale, dot(start, normal) / scale
    return t if u >= 0 and v >= 0 and u + v <= 1 and t > 0 else math.inf


class Hierarchy:
    def __init__(self, triangles: Sequence[Triangle]) -> None:
        self.triangles = triangles
        self.nodes: list[bytes] = []
        self.leaves: list[int] = []
        # The triangles in the order of the leaves.
        self.order: list[int] = []
        self.root = self.build(list(range(len(triangles))))

    def bounds(self, members: Sequence[int]) -> list[tuple[float, float]]:
        return [(min(axis), max(axis)) for axis in zip(*(point for n in members for point in self.triangles[n]))]

    def build(self, members: list[int]) -> int:
        """Returns the address of a node, in units of 16 bytes, or the negative number of a leaf."""
        if len(members) <= LEAF_SIZE:
            self.leaves += [len(self.order), len(self.order) + len(members), VISIBLE_TO_ALL, PRIMITIVE_TRIANGLE]
            self.order += members
            return -(len(self.leaves) // 4)
        _, longest = max((high - low, axis) for axis, (low, high) in enumerate(self.bounds(members)))
        members.sort(key=lambda n: self.triangles[n][0][longest])
        halves, index = (members[:len(members) // 2], members[len(members) // 2:]), len(self.nodes)
        self.nodes.append(b"")
        boxes = [left_or_right[end] for pair in zip(*map(self.bounds, halves)) for end in (0, 1)
                 for left_or_right in pair]
        self.nodes[index] = struct.pack("<4i12f", VISIBLE_TO_ALL, VISIBLE_TO_ALL, *map(self.build, halves), *boxes)
        return 4 * index


def closest_hits(host: Host) -> None:
    launch = host.launch
    launch.invent_arguments(Types(host.ir))
    parameters = launch.code.symbols["kernel_params"].address

    def array(offset: int) -> int:
        return int.from_bytes(launch.memory[parameters + offset], "little")

    centers = (host.vector(3) for _ in range(TRIANGLES))
    triangles = [[minus(center, host.vector(3, 1 / 8)) for _ in range(3)] for center in centers]
    tree = Hierarchy(triangles)
    host.put(parameters + BVH, "i", [tree.root, 0, 0, 0, 0, BVH_LAYOUT_BVH2, 0, 0])
    host.memory[array(NODES)] = b"".join(tree.nodes)
    for offset, values in ((LEAVES, tree.leaves), (INDICES, tree.order), (KINDS, [PRIMITIVE_TRIANGLE] * TRIANGLES),
                           (VISIBILITIES, [VISIBLE_TO_ALL] * TRIANGLES), (OBJECTS, [0] * TRIANGLES),
                           (CORNER_INDICES, [index for n in range(TRIANGLES) for index in (0, 0, 0, 3 * n)])):
        host.put(array(offset), "i", values)
    host.put(array(CORNERS), "f", [value for triangle in triangles for point in triangle for value in point])

    origin, count = [0.0, 0.0, -3.0], RAYS_ACROSS ** 2
    slopes = [(n - 3.3) / 41 for n in range(RAYS_ACROSS)]
    directions = [[value / math.hypot(x, y, 1) for value in (x, y, 1)] for y in slopes for x in slopes]
    host.put(array(ORIGINS), "f", origin * count)
    host.put(array(DIRECTIONS), "f", [value for direction in directions for value in direction])
    host.put(array(LIMITS), "f", [FAR] * count)
    for offset, value in ((PATH_FLAGS, PATH_RAY_CAMERA), (HIT_TRIANGLES, -1), (HIT_OBJECTS, -1)):
        host.put(array(offset), "i", [value] * count)
    launch.threads = count, 1, 1
    launch.set_arguments([host.buffer("i", range(count)), host.buffer(), count])

    hits = (min((FAR, -1), *((distance(origin, direction, triangle), n) for n, triangle in enumerate(triangles)))
            for direction in directions)
    host.expect(array(HIT_TRIANGLES), "i", [n for _, n in hits])
