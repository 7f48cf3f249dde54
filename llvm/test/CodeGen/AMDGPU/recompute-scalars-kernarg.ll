; RUN: llc -mtriple=amdgpu9.0a-amd-amdhsa -verify-machineinstrs < %s | FileCheck --implicit-check-not=v_writelane %s
; RUN: llc -mtriple=amdgpu9.0a-amd-amdhsa -amdgpu-reload-invariants=false < %s | FileCheck --check-prefix=OFF %s

; A loop reads more kernel arguments than there are SGPRs, and nothing else
; keeps their address alive.

; CHECK: Inner Loop Header
; CHECK-NEXT: s_load_dword
; CHECK: .sgpr_spill_count: 0

; OFF: v_writelane_b32

define amdgpu_kernel void @arguments_in_loop(i32 %n, <8 x i32> %a0, <8 x i32> %a1, <8 x i32> %a2, <8 x i32> %a3, <8 x i32> %a4, <8 x i32> %a5, <8 x i32> %a6, <8 x i32> %a7, <8 x i32> %a8, <8 x i32> %a9, <8 x i32> %a10, <8 x i32> %a11, <8 x i32> %a12, <8 x i32> %a13) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a0)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a1)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a2)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a3)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a4)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a5)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a6)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a7)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a8)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a9)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a10)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a11)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a12)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a13)
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit

exit:
  ret void
}
