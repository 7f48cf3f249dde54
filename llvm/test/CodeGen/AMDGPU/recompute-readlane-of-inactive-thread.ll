; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; Guards against a value that is wrong in some threads.
; Thread 0 alone reads the values of thread 5. Repeating them in %then would
; gain a wave, but only thread 0 is active there.

; CHECK: ; %then
; CHECK-NOT: v_xor_b32
; CHECK: s_endpgm

define amdgpu_kernel void @leader(ptr addrspace(1) %out, i32 %n) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %v0 = xor i32 %tid, 1000
  store volatile i32 %v0, ptr addrspace(3) null
  %v1 = xor i32 %tid, 1001
  store volatile i32 %v1, ptr addrspace(3) null
  %v2 = xor i32 %tid, 1002
  store volatile i32 %v2, ptr addrspace(3) null
  %v3 = xor i32 %tid, 1003
  store volatile i32 %v3, ptr addrspace(3) null
  %v4 = xor i32 %tid, 1004
  store volatile i32 %v4, ptr addrspace(3) null
  br label %loop

loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x0 = call <16 x i32> asm sideeffect "; def $0", "=v"()
  %x1 = call <3 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; use", "v,v"(<16 x i32> %x0, <3 x i32> %x1)
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %after, !prof !0

after:
  %leader = icmp eq i32 %tid, 0
  br i1 %leader, label %then, label %exit

then:
  %r0 = call i32 @llvm.amdgcn.readlane.i32(i32 %v0, i32 5)
  %p0 = getelementptr i32, ptr addrspace(1) %out, i32 0
  store volatile i32 %r0, ptr addrspace(1) %p0
  %r1 = call i32 @llvm.amdgcn.readlane.i32(i32 %v1, i32 5)
  %p1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  store volatile i32 %r1, ptr addrspace(1) %p1
  %r2 = call i32 @llvm.amdgcn.readlane.i32(i32 %v2, i32 5)
  %p2 = getelementptr i32, ptr addrspace(1) %out, i32 2
  store volatile i32 %r2, ptr addrspace(1) %p2
  %r3 = call i32 @llvm.amdgcn.readlane.i32(i32 %v3, i32 5)
  %p3 = getelementptr i32, ptr addrspace(1) %out, i32 3
  store volatile i32 %r3, ptr addrspace(1) %p3
  %r4 = call i32 @llvm.amdgcn.readlane.i32(i32 %v4, i32 5)
  %p4 = getelementptr i32, ptr addrspace(1) %out, i32 4
  store volatile i32 %r4, ptr addrspace(1) %p4
  br label %exit

exit:
  ret void
}

attributes #0 = { nounwind "amdgpu-flat-work-group-size"="1,256" }
!0 = !{!"branch_weights", i32 1000, i32 1}
