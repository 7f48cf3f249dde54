; RUN: llc -O0 -mtriple=amdgpu9.0a-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s
; RUN: llc -O0 -global-isel -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; Guards against an error where the copy of EXEC has moved down to the return
; address of a leaf function, or to an input that nothing reads.

; CHECK-LABEL: {{^}}leaf:
; CHECK-NOT: s_or_saveexec_b64 s[30:31]
; CHECK: s_setpc_b64 s[30:31]
define void @leaf(ptr addrspace(1) %p, i32 %t) {
  call void asm sideeffect "", "~{s[4:7]},~{s[8:15]},~{s[16:23]},~{s[24:27]},~{s[28:29]}"()
  %c = icmp eq i32 %t, 0
  br i1 %c, label %then, label %exit

then:
  store i32 1, ptr addrspace(1) %p
  br label %exit

exit:
  ret void
}

; CHECK-LABEL: {{^}}kernel:
; CHECK: s_or_saveexec_b64
define amdgpu_kernel void @kernel(ptr addrspace(1) %p) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %c = icmp eq i32 %t, 0
  br i1 %c, label %then, label %exit

then:
  store i32 1, ptr addrspace(1) %p
  br label %exit

exit:
  ret void
}
