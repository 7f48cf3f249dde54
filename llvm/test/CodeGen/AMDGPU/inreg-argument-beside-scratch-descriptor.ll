; RUN: llc -mtriple=amdgpu10.30-amd-amdpal -global-isel=0 < %s | FileCheck %s
; RUN: llc -mtriple=amdgpu10.30-amd-amdpal -global-isel=1 < %s | FileCheck %s

; Without flat scratch, a callee gets the scratch descriptor in s[0:3], or in
; s[48:51] if it is a chain function. Both sides of a call must skip those when
; they assign inreg arguments, wherever the caller keeps its own descriptor.

; CHECK-LABEL: {{^}}callee:
; CHECK: ; use s16
define hidden void @callee(i32 inreg %x) {
  call void asm sideeffect "; use $0", "s"(i32 %x)
  ret void
}

; CHECK-LABEL: {{^}}from_kernel:
; CHECK: s_mov_b32 s16, 42
define amdgpu_kernel void @from_kernel() {
  call void @callee(i32 inreg 42)
  ret void
}

; CHECK-LABEL: {{^}}from_shader:
; CHECK: s_mov_b32 s16, 42
define amdgpu_cs void @from_shader() {
  call void @callee(i32 inreg 42)
  ret void
}

; CHECK-LABEL: {{^}}chain_callee:
; CHECK: ; use s52
define amdgpu_cs_chain void @chain_callee(<48 x i32> inreg %low, i32 inreg %x) {
  call void asm sideeffect "; use $0", "s"(i32 %x)
  ret void
}

; CHECK-LABEL: {{^}}chain_from_shader:
; CHECK: s_mov_b32 s52, 42
define amdgpu_cs void @chain_from_shader() {
  call void (ptr, i32, { <48 x i32>, i32 }, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr @chain_callee, i32 -1, { <48 x i32>, i32 } inreg { <48 x i32> poison, i32 42 }, i32 0, i32 0)
  unreachable
}
