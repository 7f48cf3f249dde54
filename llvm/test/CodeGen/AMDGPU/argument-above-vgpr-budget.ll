; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s
; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs -global-isel -stop-after=register-coalescer < %s | FileCheck --check-prefix=GISEL %s
; RUN: llc -mtriple=amdgpu12.01-amd-amdhsa -verify-machineinstrs < %s | FileCheck --check-prefix=TTMP %s

; The last argument arrives in v8, which is above the budget and so reserved.
; The call overwrites it all the same.

; CHECK-LABEL: read_after_call:
; CHECK: {{v_mov_b32_e32 v[0-7], v8|buffer_store_dword v8,}}
; CHECK: s_swappc_b64
; CHECK-NOT: v8
; CHECK: s_setpc_b64

; GISEL: [[LAST:%[0-9]+]]:vgpr_32 = COPY $vgpr8
; GISEL: SI_CALL
; GISEL: V_ADD_U32_e{{.*}}[[LAST]],
define i32 @read_after_call(<8 x i32> %low, i32 %last) #0 {
  %result = call i32 @callee()
  %sum = add i32 %result, %last
  ret i32 %sum
}

; The workgroup ID is reserved too, but no callee changes it, so it needs no copy.

; TTMP-LABEL: workgroup_id_after_call:
; TTMP-NOT: ttmp9
; TTMP: s_swappc_b64
; TTMP: ttmp9
define i32 @workgroup_id_after_call() {
  %result = call i32 @callee()
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  %sum = add i32 %result, %id
  ret i32 %sum
}

declare hidden i32 @callee()

attributes #0 = { "amdgpu-num-vgpr"="8" }
