; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; Guards against a value that is wrong in some threads.
; Threads go round %head alone until the last one is ready for %body, though
; both blocks are in one loop. The mask of the compare is then zero for those
; that came out earlier, so the select must not be repeated in %body.

; CHECK: ; %body
; CHECK-NOT: v_cndmask_b32
; CHECK: s_endpgm

define amdgpu_kernel void @retry(ptr addrspace(1) %out, ptr addrspace(1) %log) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %log, i32 %tid
  br label %head

head:
  %i = phi i32 [ %tid, %entry ], [ %i.1, %head ], [ %i.2, %body ]
  %f = uitofp i32 %i to float
  %big = fcmp ogt float %f, 2.0
  %v = select i1 %big, i32 17, i32 42
  store volatile i32 %v, ptr addrspace(1) %q
  %i.1 = add i32 %i, 1
  %low = and i32 %i.1, 3
  %again = icmp ne i32 %low, 0
  br i1 %again, label %head, label %body

body:
  %x0 = call <16 x i32> asm sideeffect "; def $0", "=v"()
  %x1 = call <8 x i32> asm sideeffect "; def $0", "=v"()
  %x2 = call <4 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; use", "v,v,v"(<16 x i32> %x0, <8 x i32> %x1, <4 x i32> %x2)
  %slot = add i32 %i, %tid
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %slot
  store volatile i32 %v, ptr addrspace(1) %p
  %i.2 = add i32 %i, 129
  %more = icmp ult i32 %i.2, 400
  br i1 %more, label %head, label %exit

exit:
  ret void
}

attributes #0 = { nounwind "amdgpu-num-vgpr"="32" }
