; RUN: llc -mtriple=amdgpu12.01-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; The call overwrites %e, which the next round of the outer loop reads again.
; Its reload at the end of the waterfall loop must run for the threads that have
; made the call. Below the write of EXEC, it would run only for the others.

; CHECK:      s_swappc_b64
; CHECK-NEXT: scratch_load
; CHECK:      s_and_not1_wrexec_b32
; CHECK-NEXT: s_cbranch_execnz
define amdgpu_kernel void @f(ptr %callee, ptr addrspace(1) %in, i32 %n) "amdgpu-num-vgpr"="40" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %v = load <8 x i32>, ptr addrspace(1) %p
  %fp = load volatile ptr, ptr addrspace(1) %p
  %e = extractelement <8 x i32> %v, i32 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %c = icmp ult i32 %i, %e
  br i1 %c, label %a, label %latch
a:
  call void %callee(i32 inreg %e)
  br label %latch
latch:
  store volatile <8 x i32> %v, ptr addrspace(1) %in
  store volatile i32 %e, ptr addrspace(1) %in
  store volatile ptr %fp, ptr addrspace(1) %in
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
