; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; A whole-wave value lives across a call, and the budget ends below the first
; callee-saved VGPR. Its active lanes go to memory; the callee keeps the others.

; CHECK-LABEL: across_call:
; CHECK: v_cndmask_b32_e64 [[VALUE:v[0-9]+]], 0,
; CHECK: buffer_store_dword [[VALUE]], off, s[0:3], [[SLOT:.*]] ; 4-byte Folded Spill
; CHECK: s_swappc_b64
; CHECK: buffer_load_dword [[VALUE]], off, s[0:3], [[SLOT]] ; 4-byte Folded Reload
; CHECK: v_mov_b32_dpp {{v[0-9]+}}, [[VALUE]] row_shr:1
define i32 @across_call(i32 %x) #0 {
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
  call void @callee()
  %shifted = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %all, i32 273, i32 15, i32 15, i1 false)
  %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %shifted)
  ret i32 %result
}

declare hidden void @callee()

attributes #0 = { "amdgpu-num-vgpr"="16" }
