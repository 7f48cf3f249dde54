; RUN: llc -mtriple=amdgpu9.42 -verify-machineinstrs < %s | FileCheck %s

; Eight waves leave 32 VGPRs, which the result and the addend of the MFMA fill.
; Its factors fit only into AGPRs, and the callee-saved SGPR goes to memory.

; CHECK: v_writelane_b32 [[TEMP:v[0-9]+]], s20, 0
; CHECK-NEXT: scratch_store_dword off, [[TEMP]],
; CHECK: v_mfma_f32_16x16x1_4b_f32 v[{{[0-9:]+}}], a{{[0-9]+}}, a{{[0-9]+}}, v[
; CHECK: v_readlane_b32 s20,
define amdgpu_gfx void @callee_saved(float %a, float %b) "amdgpu-waves-per-eu"="8" "amdgpu-flat-work-group-size"="1,256" {
  %c = call <16 x float> asm sideeffect "; def $0", "=v,~{s20},~{a0}"()
  %d = call <16 x float> @llvm.amdgcn.mfma.f32.16x16x1f32(float %a, float %b, <16 x float> %c, i32 0, i32 0, i32 0)
  call void asm sideeffect "; use $0, $1", "v,v"(<16 x float> %c, <16 x float> %d)
  ret void
}
