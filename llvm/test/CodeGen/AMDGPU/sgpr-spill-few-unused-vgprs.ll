; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; The spilled SGPRs fill two VGPRs, but the assembly leaves only v23 unused. The
; two take turns in that.

; CHECK: v_writelane_b32 v23
; CHECK: buffer_store_dword v23
; CHECK: buffer_load_dword v23
; CHECK: v_readlane_b32 s{{[0-9]+}}, v23
define amdgpu_kernel void @two_for_one() "amdgpu-num-vgpr"="24" "amdgpu-flat-work-group-size"="1,256" {
  %x0 = call <16 x i32> asm sideeffect "; def $0", "=s"()
  %x1 = call <16 x i32> asm sideeffect "; def $0", "=s"()
  %x2 = call <16 x i32> asm sideeffect "; def $0", "=s"()
  %x3 = call <16 x i32> asm sideeffect "; def $0", "=s"()
  %x4 = call <16 x i32> asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "", "~{v[0:15]},~{v[16:22]},~{s[4:7]},~{s[8:15]},~{s[16:31]},~{s[36:51]},~{s[52:67]},~{s[68:83]},~{s[84:91]}"()
  call void asm sideeffect "; use $0", "s"(<16 x i32> %x0)
  call void asm sideeffect "; use $0", "s"(<16 x i32> %x1)
  call void asm sideeffect "; use $0", "s"(<16 x i32> %x2)
  call void asm sideeffect "; use $0", "s"(<16 x i32> %x3)
  call void asm sideeffect "; use $0", "s"(<16 x i32> %x4)
  ret void
}
