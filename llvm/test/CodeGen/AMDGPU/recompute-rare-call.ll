; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s
; RUN: sed 's/i32 %%n) {/i32 %%n) optsize {/' %s | llc -mtriple=amdgpu9.00-amd-amdhsa | FileCheck --check-prefix=SIZE %s

; Guards the usual path of a loop. 32 values are live through it, and registers
; are short only at a call that is hardly ever made. The allocator spills and
; reloads around that call, which costs less than any step outside it.

; CHECK: ; %latch
; CHECK-NOT: {{v_xor_b32|Folded}}
; CHECK: s_cbranch_scc

; Under optsize, one step is still better than a spill and a reload.
; SIZE-NOT: Folded
; SIZE: s_endpgm

declare void @report(i32)

define amdgpu_kernel void @rare_call(ptr addrspace(1) %out, i32 %n) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %one = insertelement <16 x i32> poison, i32 %tid, i32 0
  %all = shufflevector <16 x i32> %one, <16 x i32> poison, <16 x i32> zeroinitializer
  %a = xor <16 x i32> %all, <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16>
  %b = xor <16 x i32> %all, <i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31, i32 32>
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %latch ]
  %s1 = insertelement <16 x i32> poison, i32 %sum, i32 0
  %s = shufflevector <16 x i32> %s1, <16 x i32> poison, <16 x i32> zeroinitializer
  %sa = sub <16 x i32> %s, %a
  %sb = and <16 x i32> %sa, %b
  %sum.next = call i32 @llvm.vector.reduce.add(<16 x i32> %sb)
  %bad = icmp eq i32 %i, 123456789
  br i1 %bad, label %cold, label %latch, !prof !0

cold:
  call void @report(i32 %i)
  br label %latch

latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  store i32 %sum.next, ptr addrspace(1) %out
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 100000}
