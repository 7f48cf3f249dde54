; RUN: llc -mtriple=amdgpu9.00 -verify-machineinstrs < %s | FileCheck %s

; The scratch descriptor is built before any argument is read, so it must not be
; in a register that one arrives in. Here those are s0 to s31, and the highest
; four registers of the budget include the stack pointer.

; CHECK-LABEL: all_below_stack_pointer:
; CHECK: s_mov_b32 s40, SCRATCH_RSRC_DWORD0
; CHECK: ; use s[0:15] s[16:31]
define amdgpu_ps void @all_below_stack_pointer(<16 x i32> inreg %a, <16 x i32> inreg %b) #0 {
  %slot = alloca i32, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %slot
  call void asm sideeffect "; use $0 $1", "{s[0:15]},{s[16:31]}"(<16 x i32> %a, <16 x i32> %b)
  ret void
}

; The arguments reach the top of the budget.

; CHECK-LABEL: top_of_budget:
; CHECK: s_mov_b32 s28, SCRATCH_RSRC_DWORD0
; CHECK: ; use s[0:15] s[16:23]
define amdgpu_ps void @top_of_budget(<16 x i32> inreg %a, <8 x i32> inreg %b) #1 {
  %slot = alloca i32, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %slot
  call void asm sideeffect "; use $0 $1", "{s[0:15]},{s[16:23]}"(<16 x i32> %a, <8 x i32> %b)
  ret void
}

; A callee of this convention may overwrite s36 to s63.

; CHECK-LABEL: across_calls:
; CHECK: s_mov_b32 s64, SCRATCH_RSRC_DWORD0
define amdgpu_ps void @across_calls() #2 {
  call void asm sideeffect "", "~{s[0:31]}"()
  call amdgpu_gfx void @callee()
  call amdgpu_gfx void @callee()
  ret void
}

declare hidden amdgpu_gfx void @callee()

attributes #0 = { "amdgpu-num-sgpr"="42" }
attributes #1 = { "amdgpu-num-sgpr"="30" }
attributes #2 = { "amdgpu-num-sgpr"="44" }
