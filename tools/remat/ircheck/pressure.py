"""Chooses a function's budget of registers, and writes the code that uses it up."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from .. import budgets
from ..budgets import Budget
from .builder import Value, vector
from .families import Families, Family
from .flow import Step

TINY_SHARE = 0.2


def in_one_block(steps: Sequence[Step]) -> None:
    for step in steps:
        step()


class Pressure(Families):
    def __init__(self, seed: str, cpu: str, debug: bool) -> None:
        super().__init__(seed, cpu, debug)
        self.budget = self.choose_budget()

    def choose_budget(self) -> Budget:
        rng, most = self.rng, budgets.register_file(self.cpu).most_waves
        if (roll := rng.random()) < TINY_SHARE:
            sgprs, vgprs = rng.choice((40, 42, 44, 48, 48, 56, 64)), rng.choice((16, 24, 24, 32, 40))
            # On CDNA, the attribute grants as many AGPRs again.
            return Budget(f'"amdgpu-flat-work-group-size"="1,256" "amdgpu-num-sgpr"="{sgprs}" '
                          f'"amdgpu-num-vgpr"="{vgprs}"', sgprs - budgets.SPECIAL_SGPRS, vgprs << self.is_cdna, True)
        if roll < 0.8:
            return budgets.for_waves(self.cpu, rng.choice((most, most, most, most - 1, most - 2, most // 2)))
        return budgets.for_workgroup(self.cpu, rng.choice((256, 1024, 1024)))

    def ballast(self, scalar: bool, meanwhile: Sequence[Step]) -> None:
        """Values that fill the budget, and cannot be computed again. Each is read alone, so all can be spilled."""
        rng = self.rng
        left = (self.budget.sgprs - 8 if scalar else self.budget.vgprs) - rng.choice((0, 0, 0, 1, 2, 4, 8))
        widest, values = 8 if scalar or left < 48 else 16 if left < 128 else 32, []
        while left > 0:
            dwords = min(widest, 1 << left.bit_length() - 1)
            name = self.let(f'call {vector(dwords)} asm sideeffect "; def $0", "={"s" if scalar else "v"}"()')
            values.append(Value(name, dwords, scalar))
            left -= dwords
        in_one_block(meanwhile)
        for value in values:
            self.pin(value)

    def clobber(self, scalar: bool) -> None:
        """Takes most registers for a moment, as a call does. It spares those that may be reserved."""
        if scalar:
            names = [f"s{n}" for n in range(4, self.budget.sgprs - 24) if n not in (32, 33, 34)]
        else:
            count = min(self.budget.vgprs >> self.is_cdna, 256) - self.rng.choice((2, 2, 2, 3, 4))
            names = [f"{bank}{n}" for bank in "va"[:1 + self.is_cdna] for n in range(count)]
        self.do(f'call void asm sideeffect "; clobber", "{",".join(f"~{{{name}}}" for name in names)}"()')

    def episode(self) -> list[Step]:
        """The steps that define a family, make registers short, and read the family before, meanwhile and after."""
        rng = self.rng
        weights = {self.offsets: 12 if self.has_derivatives else 4, self.strides: 1, self.bounds: 4, self.rows: 3,
                   self.halves: 4 if self.cpu.startswith("gfx1") else 0.5}
        define, = rng.choices(list(weights), list(weights.values()))
        scalar, count = define in (self.strides, self.bounds), rng.choice((2, 2, 4, 6, 12, 24))
        family: Family = []
        read = functools.partial(self.read_family, family, self.has_derivatives or rng.random() < 0.4)
        squeeze: Step = functools.partial(self.ballast, scalar, [read] * (rng.random() < 0.4))
        if rng.random() < (0.85 if define == self.halves else 0.1):
            squeeze = functools.partial(self.clobber, scalar)

        is_invariant = True
        if define == self.halves:
            body: list[Step] = [functools.partial(in_one_block, [read, squeeze, read])]
        elif define == self.rows:  # a multiplication is repeated only for few readers
            body = rng.sample([squeeze, read], 2)
        elif define == self.bounds and rng.random() < 0.5:  # readers that could share a copy
            body = [read, read, squeeze]
        else:
            body = [squeeze, *[read] * rng.randint(0, 2), *[self.look_up] * (not scalar and rng.random() < 0.4)]
            rng.shuffle(body)
            is_invariant = rng.random() < 0.3
        steps: list[Step] = [lambda: family.extend(define(count)), *body]
        if is_invariant or rng.random() < 0.6:  # a hot loop, without or with the definitions
            steps[is_invariant:] = [functools.partial(self.cycle, steps[is_invariant:])]
        steps += [read] * (rng.random() < 0.7)
        if rng.random() < (0.6 if define == self.rows else 0.1):
            return [functools.partial(self.in_one_mode, steps)]
        return steps
