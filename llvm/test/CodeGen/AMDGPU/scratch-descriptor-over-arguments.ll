; RUN: not llc -mtriple=amdgpu9.00 -verify-machineinstrs -filetype=null %s 2>&1 | FileCheck --implicit-check-not=error %s

; The scratch descriptor is in the highest four SGPRs of the budget. It is an
; error if the function uses it, the calling convention needs those too, and no
; others are free.

; CHECK: error: {{.*}}register budget has no room for the scratch descriptor in function 'argument'
define amdgpu_ps void @argument(<20 x i32> inreg %low, i32 inreg %x) "amdgpu-num-sgpr"="30" {
  %slot = alloca i32, addrspace(5)
  call void asm sideeffect "", "~{s[0:15]},~{s[16:19]}"()
  store volatile i32 %x, ptr addrspace(5) %slot
  ret void
}

; CHECK: error: {{.*}}register budget has no room for the scratch descriptor in function 'result'
define amdgpu_ps <24 x i32> @result() "amdgpu-num-sgpr"="30" {
  %slot = alloca i32, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %slot
  ret <24 x i32> zeroinitializer
}

; CHECK: error: {{.*}}register budget has no room for the scratch descriptor in function 'stack_pointer'
define amdgpu_ps void @stack_pointer() "amdgpu-num-sgpr"="40" {
  call void asm sideeffect "", "~{s[4:7]},~{s[8:15]},~{s[16:31]}"()
  call amdgpu_gfx void @callee()
  ret void
}

; Without scratch memory, there is no descriptor.

define amdgpu_ps float @no_scratch(<20 x i32> inreg %low, float inreg %x) "amdgpu-num-sgpr"="30" {
  call void asm sideeffect "", "~{s[0:15]},~{s[16:19]}"()
  ret float %x
}

; Without a call, nothing sets up the stack pointer, so s[32:35] will do.

define amdgpu_ps void @unused_stack_pointer() "amdgpu-num-sgpr"="40" {
  %slot = alloca i32, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %slot
  ret void
}

declare hidden amdgpu_gfx void @callee()
