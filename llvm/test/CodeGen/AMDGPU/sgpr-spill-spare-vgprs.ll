; RUN: llc -mtriple=amdgpu11.00 -mattr=+real-true16 -verify-machineinstrs < %s | FileCheck %s

; One VGPR is spare, but 34 callee-saved SGPRs would take two.

; CHECK-LABEL: {{^}}two_for_callee_saved:
; CHECK: v_writelane_b32 [[TEMP:v[0-9]+]], s4, 0
; CHECK-NEXT: scratch_store_b32 off, [[TEMP]],
define amdgpu_gfx void @two_for_callee_saved() "amdgpu-num-vgpr"="33" "amdgpu-flat-work-group-size"="1,64" {
  %w = call <32 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; use $0", "v"(<32 x i32> %w)
  call void asm sideeffect "", "~{s[4:19]},~{s[20:27]},~{s[28:29]},~{s[64:71]}"()
  ret void
}

; The others guard against spilling to memory where a VGPR is spare. Here the
; return address finds no unused VGPR, so it leaves the spare one to %x.

; CHECK-LABEL: {{^}}none_for_callee_saved:
; CHECK: ; def [[X:s[0-9]+]]
; CHECK: v_writelane_b32 v32, [[X]],
; CHECK: s_swappc_b64
define void @none_for_callee_saved() "amdgpu-num-vgpr"="33" "amdgpu-flat-work-group-size"="1,64" {
  %x = call i32 asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "", "~{s[0:31]},~{s[34:35]},~{s[36:67]},~{s[68:99]},~{s[100:103]},~{s[104:105]},~{vcc}"()
  call void @callee()
  %w = call <32 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; use $0", "v"(<32 x i32> %w)
  call void asm sideeffect "; use $0", "s"(i32 %x)
  ret void
}

; Two halves share a VGPR.

; CHECK-LABEL: {{^}}halves:
; CHECK: v_writelane_b32
; CHECK: ScratchSize: 0
define amdgpu_kernel void @halves() "amdgpu-num-vgpr"="24" "amdgpu-flat-work-group-size"="1,64" {
  %x = call i32 asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "", "~{s[0:31]},~{s[32:63]},~{s[64:95]},~{s[96:103]},~{s[104:105]},~{vcc}"()
  %h = call { i16, i16, i16, i16, i16, i16, i16, i16, <16 x i32> } asm sideeffect "", "=v,=v,=v,=v,=v,=v,=v,=v,=v"()
  call void asm sideeffect "; use $0", "s"(i32 %x)
  ret void
}

declare hidden void @callee()
