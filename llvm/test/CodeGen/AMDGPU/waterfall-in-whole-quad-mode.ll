; RUN: llc -mtriple=amdgpu11.00-amd-amdpal -verify-machineinstrs < %s | FileCheck %s

; The store needs exact mode. Whole quad mode must come back above the end of
; its waterfall loop. Below, it would overwrite the threads that are left.

; CHECK:      s_and_not1_b32 [[LEFT:s[0-9]+]], [[LEFT]], exec_lo
; CHECK:      buffer_store_b128
; CHECK:      s_mov_b32 exec_lo, [[LEFT]]
; CHECK-NEXT: s_cbranch_execnz
define amdgpu_ps <4 x float> @f(<8 x i32> %image, <4 x i32> inreg %sampler, float %x, <4 x i32> %buffer, i32 %offset) {
  %first = call <4 x float> @llvm.amdgcn.image.sample.1d.v4f32.f32(i32 15, float %x, <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.v4f32(<4 x float> %first, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  %y = extractelement <4 x float> %first, i32 0
  %second = call <4 x float> @llvm.amdgcn.image.sample.1d.v4f32.f32(i32 15, float %y, <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)
  ret <4 x float> %second
}
