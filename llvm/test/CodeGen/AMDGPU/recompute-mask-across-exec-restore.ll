; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; Guards against a value that is wrong in some threads.
; Threads go round %head alone until the last one is ready for %body. A compare
; that is repeated in %head is zero for those that came out earlier, so %body
; must not share it.

; CHECK: ; %head
; CHECK-NOT: {{v_cmp_[a-z]+_u32[_e0-9]* [^,]+, (39|40), v[0-9]+([[:space:]]+[^[:space:]].*)*; %body[[:space:]]+((;|s_|v_[^c]|v_c[^m]).*[[:space:]]+)*v_cndmask}}
; CHECK: s_endpgm

define amdgpu_kernel void @retry(ptr addrspace(1) %out) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %low.tid = icmp ult i32 %tid, 40
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  br label %head

head:
  %i = phi i32 [ %tid, %entry ], [ %i.1, %head ], [ %i.2, %body ]
  %v = select i1 %low.tid, i32 %i, i32 %tid
  store volatile i32 %v, ptr addrspace(1) %q
  %i.1 = add i32 %i, 1
  %low = and i32 %i.1, 3
  %again = icmp ne i32 %low, 0
  br i1 %again, label %head, label %body

body:
  %w = select i1 %low.tid, i32 %i, i32 -1
  %p = getelementptr i32, ptr addrspace(1) %q, i32 %i.1
  store volatile i32 %w, ptr addrspace(1) %p
  %x0 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x1 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x2 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x3 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x4 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x5 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x6 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x7 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x8 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x9 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x10 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "; use $0", "s"(<4 x i32> %x0)
  call void asm sideeffect "; use $0", "s"(<4 x i32> %x1)
  call void asm sideeffect "; use $0", "s"(<4 x i32> %x2)
  call void asm sideeffect "; use $0", "s"(<4 x i32> %x3)
  call void asm sideeffect "; use $0", "s"(<4 x i32> %x4)
  call void asm sideeffect "; use $0", "s"(<4 x i32> %x5)
  call void asm sideeffect "; use $0", "s"(<4 x i32> %x6)
  call void asm sideeffect "; use $0", "s"(<4 x i32> %x7)
  call void asm sideeffect "; use $0", "s"(<4 x i32> %x8)
  call void asm sideeffect "; use $0", "s"(<4 x i32> %x9)
  call void asm sideeffect "; use $0", "s"(<4 x i32> %x10)
  %i.2 = add i32 %i, 129
  %more = icmp ult i32 %i.2, 400
  br i1 %more, label %head, label %exit

exit:
  ret void
}

attributes #0 = { nounwind "amdgpu-num-sgpr"="56" }
