; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; SCC is live into %setup, for a select that feeds only the high half of %off.
; The select dies once the low half is computed in the loop.

; CHECK-NOT: s_cselect_b32
; CHECK: ; %loop
; CHECK: v_mad_u64_u32

define amdgpu_kernel void @scc(ptr addrspace(1) %out, i32 %n, i32 %mode, i32 %a, i32 %b) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %m1 = add i32 %mode, 1
  %c = icmp ne i32 %m1, 8
  br i1 %c, label %setup, label %exit

setup:
  %m2 = xor i32 %mode, 7
  %c2 = icmp eq i32 %m2, 0
  %hi = select i1 %c2, i32 %n, i32 %b
  %lo = xor i32 %tid, 5
  %v0 = insertelement <2 x i32> poison, i32 %lo, i32 0
  %v1 = insertelement <2 x i32> %v0, i32 %hi, i32 1
  %base = bitcast <2 x i32> %v1 to i64
  %t = zext i32 %tid to i64
  %s = zext i32 %a to i64
  %m = mul i64 %t, %s
  %off = add i64 %m, %base
  %x0 = call <16 x i32> asm sideeffect "; def $0", "=v"()
  %x1 = call <16 x i32> asm sideeffect "; def $0", "=v"()
  %x3 = call <8 x i32> asm sideeffect "; def $0", "=v"()
  %x4 = call <5 x i32> asm sideeffect "; def $0", "=v"()
  %x2 = call <16 x i32> asm sideeffect "; def $0", "=v"()
  br label %loop

loop:
  %k = phi i32 [ 0, %setup ], [ %next, %loop ]
  call void asm sideeffect "; use", "v,v,v,v,v"(<8 x i32> %x3, <5 x i32> %x4, <16 x i32> %x0, <16 x i32> %x1, <16 x i32> %x2)
  %k64 = load volatile i64, ptr addrspace(3) null
  %off.k = add i64 %off, %k64
  %low = trunc i64 %off.k to i32
  %p = inttoptr i32 %low to ptr addrspace(3)
  store volatile i32 %tid, ptr addrspace(3) %p
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

attributes #0 = { nounwind }
