; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -stop-after=finalize-isel -o - %s | FileCheck %s

; The register that holds EXEC during a whole-wave spill must not be one that
; the spill takes its address from.

; CHECK-LABEL: name: stack_pointer
; CHECK: stackPtrOffsetReg: '$sgpr32'
; CHECK: sgprForEXECCopy: '$sgpr34_sgpr35'
define amdgpu_kernel void @stack_pointer() #0 {
  %slot = alloca i32, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %slot
  ret void
}

; CHECK-LABEL: name: scratch_descriptor
; CHECK: scratchRSrcReg: '$sgpr44_sgpr45_sgpr46_sgpr47'
; CHECK: sgprForEXECCopy: '$sgpr48_sgpr49'
define amdgpu_kernel void @scratch_descriptor() #1 {
  ret void
}

; CHECK-LABEL: name: descriptor_at_stack_pointer
; CHECK: scratchRSrcReg: '$sgpr36_sgpr37_sgpr38_sgpr39'
; CHECK: sgprForEXECCopy: '$sgpr34_sgpr35'
define amdgpu_kernel void @descriptor_at_stack_pointer() #2 {
  ret void
}

; CHECK-LABEL: name: return_address
; CHECK: sgprForEXECCopy: '$sgpr34_sgpr35'
define void @return_address() #0 {
  ret void
}

attributes #0 = { "amdgpu-num-sgpr"="38" "amdgpu-no-flat-scratch-init" }
attributes #1 = { "amdgpu-num-sgpr"="52" "amdgpu-no-flat-scratch-init" }
attributes #2 = { "amdgpu-num-sgpr"="40" "amdgpu-no-flat-scratch-init" }
