"""Kernels of one shape at any size. Each shape is one on which code or compile time could grow too fast."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

Lines = Iterator[str]
WIDE = "<8 x i32>"
# As many as the kernel has VGPRs on gfx900.
WORDS = 64
# More descriptors than fit in the SGPRs.
DESCRIPTORS = 24


def load_word(name: str, number: int) -> Lines:
    yield f"%{name}.at = getelementptr i32, ptr addrspace(1) %own, i32 {number}"
    yield f"%{name} = load volatile i32, ptr addrspace(1) %{name}.at"


def store(name: str, address: str = "%own") -> str:
    return f"store volatile i32 %{name}, ptr addrspace(1) {address}"


def read(value: str, bank: str = "s") -> str:
    return f'call void asm sideeffect "; use $0", "{bank}"({value})'


def load_wide(count: int, base: str) -> Lines:
    """All lanes are read at once, so the loads stay where they are."""
    for n in range(count):
        yield f"%at{n} = getelementptr inbounds i8, ptr addrspace(4) {base}, i64 {64 * n}"
        yield f"%w{n} = load {WIDE}, ptr addrspace(4) %at{n}, align 32, !invariant.load !0"
        yield read(f"{WIDE} %w{n}")


def guard(number: int, *body: str) -> Lines:
    yield f"%c{number} = icmp ugt i32 %n, {number * 7 % 1001}"
    yield f"br i1 %c{number}, label %then{number}, label %next{number}\nthen{number}:"
    yield from body
    yield f"br label %next{number}\nnext{number}:"


def read_lane(number: int, wide: int, lane: int, blocks: bool, bank: str = "s") -> Lines:
    body = (f"%e{number} = extractelement {WIDE} %w{wide}, i32 {lane}", read(f"i32 %e{number}", bank))
    yield from guard(number, *body) if blocks else body


def rounds(count: int) -> Lines:
    """An unrolled hash, whose state just fills the VGPRs."""
    for word in range(WORDS):
        yield from load_word(f"s0.{word}", word)
    for n in range(count):
        for word in range(WORDS):
            yield f"%x{n}.{word} = xor i32 %s{n}.{word}, %s{n}.{(word + 1 + n % (WORDS - 1)) % WORDS}"
            yield f"%s{n + 1}.{word} = add i32 %x{n}.{word}, %s{n}.{(7 * word + 3) % WORDS}"
    yield from (store(f"s{count}.{word}") for word in range(WORDS))


def assertions(count: int) -> Lines:
    """A long expression is live where VGPRs are short, and each failed assertion would store it."""
    level = [f"m{n}" for n in range(count)]
    yield from (f"%{name} = mul i32 %tid, {(n + 1) * 2654435761 % 2**31 | 1}" for n, name in enumerate(level))
    while len(level) > 1:
        yield f"%{level[0]}x = xor i32 %{level[0]}, %{level[1]}"
        level = [*level[2:], f"{level[0]}x"]
    yield store(level[0])
    for word in range(WORDS):
        yield from load_word(f"w{word}", word)
    for n in range(count):
        yield f"%bad{n} = icmp eq i32 %n, {7 * n + 1}\nbr i1 %bad{n}, label %fail{n}, label %ok{n}\nfail{n}:"
        yield f"%report{n} = getelementptr i32, ptr addrspace(1) %out, i32 {n}"
        yield store(level[0], f"%report{n}")
        yield f"call void @llvm.trap()\nunreachable\nok{n}:"
        yield from (store(f"w{(8 * n + word) % WORDS}") for word in range(8))
    yield from (store(f"w{word}") for word in range(WORDS))
    yield store("tid")


def strides(count: int) -> Lines:
    """A loop stores to addresses of which each is the one before plus a stride."""
    yield "%p0 = getelementptr i32, ptr addrspace(1) %own, i64 %stride"
    yield from (f"%p{n + 1} = getelementptr i32, ptr addrspace(1) %p{n}, i64 %stride" for n in range(count))
    yield "br label %loop\nloop:\n%i = phi i32 [0, %entry], [%next, %loop]"
    yield from (store("i", f"%p{n}") for n in range(count))
    yield "%next = add i32 %i, 1\n%more = icmp ult i32 %next, %n\nbr i1 %more, label %loop, label %exit\nexit:"


def under_scc(count: int) -> Lines:
    """Scalars are read between a comparison and its branch, and again below."""
    for n in range(count):
        yield from (f"%a{n} = xor i32 %n, {16 * n + 16}", read(f"i32 %a{n}"))
    yield from guard(1, store("tid"))
    yield from (read(f"i32 %a{n}") for n in range(count))


def loads(count: int, blocks: bool, base: str = "%data") -> Lines:
    """Wide scalar loads are all live at once, and one lane of each is read later."""
    yield from load_wide(count, base)
    yield from guard(count, 'call void asm sideeffect "", ""()')
    for n in range(count):
        yield from read_lane(n, n, n % 8, blocks)


def uses(count: int, blocks: bool) -> Lines:
    """A few wide scalar loads are read many times."""
    yield from load_wide(DESCRIPTORS, "%data")
    for n in range(count):
        yield from read_lane(n, n % DESCRIPTORS, n // DESCRIPTORS % 8, blocks)


def slots(count: int, blocks: bool, bank: str) -> Lines:
    """Wide values that only a slot can keep are read in parts."""
    yield from (f'%w{n} = call {WIDE} asm sideeffect "; def $0", "={bank}"()' for n in range(count))
    for n in range(2 * count):
        yield from read_lane(n, n % count, n % 3 + 4 * (n // count), blocks, bank)


def constants(count: int) -> Lines:
    """Constants of two dwords are each read twice, far apart."""
    yield from (read(f"i64 {0x123456789 * (n % count + 1)}") for n in range(2 * count))


def peepholes(count: int) -> Lines:
    """One extracted byte feeds many 64-bit additions, and one literal many multiply-adds."""
    yield "%word = load volatile i32, ptr addrspace(1) %out"
    yield "%byte = and i32 %word, 255\n%wide = zext i32 %byte to i64"
    for n in range(count):
        yield f"%x{n} = load volatile i64, ptr addrspace(1) %out\n%y{n} = add i64 %x{n}, %wide"
        yield f"store volatile i64 %y{n}, ptr addrspace(1) %out"
        yield f"%f{n} = load volatile float, ptr addrspace(1) %out"
        yield f"%g{n} = call float @llvm.fma(float %f{n}, float %f{n}, float 10.0)"
        yield f"store volatile float %g{n}, ptr addrspace(1) %out"


class Shape(NamedTuple):
    body: Callable[[int], Lines]
    # A size at which llc takes a fraction of a second.
    small: int

    def kernel(self, size: int) -> str:
        return "\n".join((
            'target triple = "amdgcn-amd-amdhsa"', "@table = external hidden addrspace(4) constant [1000000 x i32]",
            "define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %n, i64 %stride,",
            "                             ptr addrspace(4) dereferenceable(1000000) %data) {", "entry:",
            "%tid = call i32 @llvm.amdgcn.workitem.id.x()",
            "%own = getelementptr [128 x i32], ptr addrspace(1) %out, i32 %tid",
            *self.body(size), "ret void", "}", "!0 = !{}", ""))


# These come in one block, and with a block for each read.
READERS: dict[str, Callable[..., Lines]] = {
    "loads": loads, "uses": uses,
    "sgpr-slots": functools.partial(slots, bank="s"), "vgpr-slots": functools.partial(slots, bank="v")}
SHAPES = {
    "rounds": Shape(rounds, 4), "assertions": Shape(assertions, 20), "strides": Shape(strides, 50),
    "under-scc": Shape(under_scc, 150), "constants": Shape(constants, 100), "peepholes": Shape(peepholes, 30),
    "table": Shape(functools.partial(loads, blocks=False, base="@table"), 50),
    **{name + "-blocks" * blocks: Shape(functools.partial(body, blocks=blocks), 50)
       for name, body in READERS.items() for blocks in (False, True)}}
