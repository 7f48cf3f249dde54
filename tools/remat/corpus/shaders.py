"""Synthetic pixel shaders that use more image descriptors than there are SGPRs for."""

from __future__ import annotations

SHAPES = {f"descriptors-{count}-{shape}": (count, shape)
          for count in (16, 32) for shape in ("loop", "branches")}


def shader(count: int, shape: str) -> str:
    """Loads all descriptors from one table up front, then uses them out of order."""
    lines = [f"define amdgpu_ps float @main(ptr addrspace(4) inreg align 32 dereferenceable({32 * count}) %table,"
             " i32 inreg %n, i32 %x) {", "entry:"]
    for n in range(count):
        lines += [f"  %p{n} = getelementptr inbounds <8 x i32>, ptr addrspace(4) %table, i64 {n}",
                  f"  %d{n} = load <8 x i32>, ptr addrspace(4) %p{n}, align 32, !invariant.load !0"]
    last = f"join{count - 1}" if shape == "branches" else "loop"
    lines += ["  br label %loop", "loop:", f"  %i = phi i32 [ 0, %entry ], [ %next, %{last} ]",
              f"  %v0 = phi i32 [ %x, %entry ], [ %v{count}, %{last} ]"]
    for n in range(count):
        load = ("call i32 @llvm.amdgcn.image.load.1d.i32.i32.v8i32"
                f"(i32 1, i32 %v{n}, <8 x i32> %d{n * 7 % count}, i32 0, i32 0)")
        if shape == "loop":
            lines.append(f"  %v{n + 1} = {load}")
            continue
        lines += [f"  %c{n} = icmp ugt i32 %i, {n}", f"  br i1 %c{n}, label %use{n}, label %join{n}",
                  f"use{n}:", f"  %u{n} = {load}", f"  br label %join{n}", f"join{n}:",
                  f"  %v{n + 1} = phi i32 [ %u{n}, %use{n} ], [ %v{n}, %{f'join{n - 1}' if n else 'loop'} ]"]
    lines += ["  %next = add i32 %i, 1", "  %more = icmp ult i32 %next, %n",
              "  br i1 %more, label %loop, label %exit", "exit:",
              f"  %r = bitcast i32 %v{count} to float", "  ret float %r", "}", "!0 = !{}"]
    return "\n".join(['target triple = "amdgcn-amd-amdpal"', *lines, ""])
