; RUN: not llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs -filetype=null %s 2>&1 | FileCheck --implicit-check-not=error %s

; A whole-wave spill saves EXEC in the highest SGPRs of the budget. It is an
; error if the calling convention needs those. In each function, the VGPR that
; holds a spilled SGPR is itself spilled around the call.

; CHECK: error: {{.*}}register budget has no room for a copy of EXEC in function 'stack_pointer'
define void @stack_pointer() "amdgpu-num-sgpr"="38" "amdgpu-num-vgpr"="32" {
  %x = call i32 asm sideeffect "; def $0", "=s"()
  call void @callee()
  call void asm sideeffect "; use $0", "s"(i32 %x)
  ret void
}

; CHECK: error: {{.*}}register budget has no room for a copy of EXEC in function 'return_address'
define void @return_address() "amdgpu-num-sgpr"="36" "amdgpu-num-vgpr"="32" {
  %x = call i32 asm sideeffect "; def $0", "=s"()
  call void @callee()
  call void asm sideeffect "; use $0", "s"(i32 %x)
  ret void
}

; CHECK: error: {{.*}}register budget has no room for a copy of EXEC in function 'outgoing_argument'
define void @outgoing_argument() "amdgpu-num-sgpr"="34" "amdgpu-num-vgpr"="32" {
  %x = call i32 asm sideeffect "; def $0", "=s"()
  call void @callee_inreg(<14 x i32> inreg zeroinitializer)
  call void asm sideeffect "; use $0", "s"(i32 %x)
  ret void
}

; The SGPR is spilled, but its VGPR is not, so nothing saves EXEC.

define amdgpu_kernel void @no_whole_wave_spill() "amdgpu-num-sgpr"="38" "amdgpu-no-flat-scratch-init" {
  %x = call i32 asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "", "~{s[0:15]},~{s[16:27]},~{vcc}"()
  call void asm sideeffect "; use $0", "s"(i32 %x)
  ret void
}

declare hidden void @callee()
declare hidden void @callee_inreg(<14 x i32> inreg)
