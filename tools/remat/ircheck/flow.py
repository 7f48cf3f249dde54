"""The control flow of a random function: branches, cycles, and the jumps out of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .builder import Builder, Value, vector

Step = Callable[[], None]
MOST_DEPTH, MOST_ROUNDS = 3, 4


class Edge(NamedTuple):
    block: str
    # The sums, and what else the phis merge.
    values: list[Value]
    scope: list[Value]


@dataclass
class Label:
    name: str
    # Whether threads that arrive together have come by the same edge.
    uniform: bool
    edges: list[Edge] = field(default_factory=list)
    # Once the block is written, the numbers of the lines with its phis.
    phis: range = range(0)


class Exit(NamedTuple):
    """A break, a continue, or without a label a return."""
    label: Label | None
    uniform: bool
    values: Sequence[Value] = ()
    # What must hold too, so that the cycle ends.
    guard: str = ""


class Flow(Builder):
    def __init__(self, seed: str, debug: bool) -> None:
        super().__init__(seed, debug)
        self.exits = [Exit(None, uniform) for uniform in (True, False) if self.rng.random() < 0.25]
        self.depth = 0
        self.is_divergent = self.some_have_returned = False

    @property
    def all_active(self) -> bool:
        return not self.is_divergent and not self.some_have_returned

    def leave(self) -> None:
        """Ends the block with a return."""
        raise NotImplementedError

    def edge(self, label: Label, values: Sequence[Value] = ()) -> str:
        """Adds an edge from this block, and returns the operand for its terminator."""
        label.edges.append(edge := Edge(self.block, [*self.sums, *values], list(self.values)))
        for line, value in zip(label.phis, edge.values):
            self.lines[line] = self.lines[line].replace("[", f"[ {value.name}, %{self.block} ], [", 1)
        return f"label %{label.name}"

    def arrive(self, label: Label) -> list[Value]:
        """Starts a block. Returns what its edges carry besides the sums."""
        self.start(label.name)
        shared = set.intersection(*(set(edge.scope) for edge in label.edges))
        self.values = [value for value in label.edges[0].scope if value in shared]
        merged = []
        for column in zip(*(edge.values for edge in label.edges)):
            inputs = ", ".join(f"[ {value.name}, %{edge.block} ]" for value, edge in zip(column, label.edges))
            merged.append(Value(self.let(f"phi {vector(column[0].dwords)} {inputs}"), column[0].dwords,
                                label.uniform and all(value.uniform for value in column)))
        label.phis = range(len(self.lines) - len(merged), len(self.lines))
        self.sums = merged[:2]
        if not merged[0].uniform:
            self.sums[0] = Value(self.let(f"call i32 @llvm.amdgcn.readfirstlane({merged[0]})"), 1, True)
        return [self.keep(value.name, value.dwords, value.uniform) for value in merged[2:]]

    @contextmanager
    def construct(self, uniform: bool, is_cycle: bool) -> Iterator[None]:
        """Leaves only the exits that keep a uniform construct uniform, this one or one around it."""
        saved, before = (self.exits, self.depth, self.is_divergent), set(self.values)
        self.exits = [out for out in self.exits if out.uniform == uniform or (uniform and not is_cycle)]
        self.depth += 1
        self.is_divergent |= not uniform
        yield
        self.exits, self.depth, self.is_divergent = saved
        if not uniform:  # each thread has the values of the round in which it left
            self.values = [value if value in before else replace(value, uniform=False) for value in self.values]

    def jump(self) -> None:
        out, rest = self.rng.choice(self.exits[-4:]), self.fresh("rest")
        taken = self.condition(out.uniform or self.rng.random() < 0.1)
        if out.guard:
            taken = self.let(f"and i1 {taken}, {out.guard}")
        if out.label:
            self.do(f"br i1 {taken}, {self.edge(out.label, out.values)}, label %{rest}")
        else:
            early, scope = self.fresh("early"), list(self.values)
            self.do(f"br i1 {taken}, label %{early}, label %{rest}")
            self.start(early)
            self.leave()
            self.values = scope
            self.some_have_returned |= not out.uniform
        self.start(rest)

    def branch(self, steps: Sequence[Step]) -> None:
        rng = self.rng
        uniform, arms = rng.random() < 0.4, [self.fresh("arm") for _ in range(rng.choice((1, 1, 1, 2, 2, 3)))]
        end, dwords = Label(self.fresh("join"), uniform), rng.choice((1, 1, 2, 4, 8))
        if len(arms) == 3:
            self.do(f"switch i32 {self.let(f'and {self.sums[not uniform]}, 11')}, label %{arms[0]} "
                    f"[ i32 3, label %{arms[1]} i32 9, label %{arms[2]} ]")
        else:
            other = f"label %{arms[1]}" if arms[1:] else self.edge(end, [self.take(dwords, True)])
            self.do(f"br i1 {self.condition(uniform)}, label %{arms[0]}, {other}")
        scope, sums = self.values, self.sums
        with self.construct(uniform, False):
            for number, arm in enumerate(arms):
                self.start(arm)
                self.values, self.sums = list(scope), list(sums)
                self.nest(steps[number::len(arms)])
                result = self.take(dwords, True) if rng.random() < 0.9 else Value(self.undefined, dwords, True)
                self.do(f"br {self.edge(end, [result])}")
        self.arrive(end)

    def assertion(self) -> None:
        """It holds for any likely input."""
        failed, rest = self.fresh("failed"), self.fresh("rest")
        self.do(f"br i1 {self.let(f'icmp eq i32 %n, {self.rng.getrandbits(30)}')}, label %{failed}, label %{rest}")
        self.start(failed)
        self.do("call void @llvm.trap()")
        self.do("unreachable")
        self.start(rest)

    def in_one_mode(self, steps: Sequence[Step]) -> None:
        """The first step directly follows the test, and so may reuse it."""
        arm, end = self.fresh("mode"), Label(self.fresh("join"), True)
        self.do(f"br i1 {self.test_mode()}, label %{arm}, {self.edge(end)}")
        self.start(arm)
        steps[0]()
        self.nest(steps[1:])
        self.do(f"br {self.edge(end)}")
        self.arrive(end)

    def advance(self, carried: Value, rounds: Value) -> list[Value]:
        rounds = replace(rounds, name=self.let(f"add {rounds}, 1"))
        text = f"xor {carried}, {rounds.name}" if carried.dwords == 1 else f"insertelement {carried}, {rounds}, i32 1"
        return [replace(carried, name=self.let(text)), rounds]

    def cycle(self, steps: Sequence[Step]) -> None:
        """A loop with one back edge or with several, or an irreducible cycle with two entries."""
        rng = self.rng
        uniform, shape = rng.random() < 0.35, rng.choices(("plain", "several", "irreducible"), (2, 3, 1))[0]
        heads = [Label(self.fresh("head"), uniform or shape == "plain") for _ in range(1 + (shape == "irreducible"))]
        latch, end = Label(self.fresh("latch"), uniform), Label(self.fresh("exit"), uniform)
        state = [self.take(rng.choice((1, 1, 2, 4, 8))), Value("0", 1, True)]
        choice = f"i1 {self.condition(uniform)}, " if heads[1:] else ""
        self.do(f"br {choice}{', '.join(self.edge(head, state) for head in heads)}")
        with self.construct(uniform, True):
            outer, middle = self.exits, len(steps) // len(heads)
            for head, part in zip(heads, (steps[:middle], steps[middle:])):
                if head is not heads[0]:
                    self.do(f"br {self.edge(head, state)}")
                state = self.advance(*self.arrive(head))
                self.exits = [*outer, Exit(end, uniform, state[:1])]
                if shape != "plain":
                    guard = self.let(f"icmp ult {state[1]}, {MOST_ROUNDS}") if self.is_runnable else ""
                    self.exits += [Exit(heads[0], uniform, state, guard)] * 3
                else:
                    self.exits.append(Exit(latch, uniform))
                self.nest(part, 0.7 if shape == "several" else 0.2)
            if latch.edges:
                self.do(f"br {self.edge(latch)}")
                self.arrive(latch)
            again = self.condition(uniform)
            if self.is_runnable or rng.random() < 0.3:
                again = self.let(f"icmp ult {state[1]}, {self.let(f'select i1 {again}, i32 {MOST_ROUNDS}, i32 2')}")
            self.do(f"br i1 {again}, {self.edge(heads[0], state)}, {self.edge(end, state[:1])}")
            self.arrive(end)

    def waterfall(self, steps: Sequence[Step]) -> None:
        """Runs the steps once for each key, in the threads that have it."""
        head, latch = Label(self.fresh("fall"), True), Label(self.fresh("latch"), False)
        work, end = self.fresh("work"), self.fresh("exit")
        key = self.let(f"and {self.sums[1]}, {MOST_ROUNDS - 1}")
        self.do(f"br {self.edge(head)}")
        with self.construct(False, True):
            self.exits = []
            self.arrive(head)
            first = self.keep(self.let(f"call i32 @llvm.amdgcn.readfirstlane(i32 {key})"), 1, True)
            is_mine = self.let(f"icmp eq {first}, {key}")
            self.do(f"br i1 {is_mine}, label %{work}, {self.edge(latch)}")
            self.start(work)
            self.nest(steps)
            self.do(f"br {self.edge(latch)}")
            self.arrive(latch)
            self.do(f"br i1 {is_mine}, label %{end}, {self.edge(head)}")
        self.start(end)
        self.sums[0] = Value(self.let(f"call i32 @llvm.amdgcn.readfirstlane({self.sums[0]})"), 1, True)

    def nest(self, steps: Sequence[Step], jumps: float = 0.15) -> None:
        """Writes the steps in order, with constructs around some runs of them, and jumps between them."""
        rng = self.rng
        while steps:
            count = 1
            if self.depth < MOST_DEPTH and rng.random() < 0.35 / (1 + self.depth):
                count = rng.randint(1, min(len(steps), 8))
                rng.choices((self.branch, self.cycle, self.waterfall), (8, 11, 1))[0](steps[:count])
            else:
                steps[0]()
            steps = steps[count:]
            if steps and self.exits and rng.random() < jumps:
                self.jump()
