; RUN: llc -mtriple=amdgpu9.00-amd-amdpal -verify-machineinstrs -o - %s | FileCheck %s

; Four image descriptors are loaded in pairs, and used out of order in a loop
; with few SGPRs. Each image operation loads its own, and nothing goes through
; VGPR lanes.

; CHECK-LABEL: descriptors_in_loop:
; CHECK: Loop Header
; CHECK-NOT: {{v_writelane_b32|v_readlane_b32}}
; CHECK: s_cbranch_scc
define amdgpu_ps float @descriptors_in_loop(ptr addrspace(4) inreg dereferenceable(512) %table, i32 inreg %count, i32 %x) #0 {
entry:
  %p0 = getelementptr inbounds i8, ptr addrspace(4) %table, i64 0
  %d0 = load <8 x i32>, ptr addrspace(4) %p0, align 32, !invariant.load !0
  %p1 = getelementptr inbounds i8, ptr addrspace(4) %table, i64 32
  %d1 = load <8 x i32>, ptr addrspace(4) %p1, align 32, !invariant.load !0
  %p2 = getelementptr inbounds i8, ptr addrspace(4) %table, i64 64
  %d2 = load <8 x i32>, ptr addrspace(4) %p2, align 32, !invariant.load !0
  %p3 = getelementptr inbounds i8, ptr addrspace(4) %table, i64 96
  %d3 = load <8 x i32>, ptr addrspace(4) %p3, align 32, !invariant.load !0
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %c0 = phi i32 [ %x, %entry ], [ %c4, %loop ]
  %c1 = call i32 @llvm.amdgcn.image.load.1d.i32.i32.v8i32(i32 1, i32 %c0, <8 x i32> %d0, i32 0, i32 0)
  %c2 = call i32 @llvm.amdgcn.image.load.1d.i32.i32.v8i32(i32 1, i32 %c1, <8 x i32> %d2, i32 0, i32 0)
  %c3 = call i32 @llvm.amdgcn.image.load.1d.i32.i32.v8i32(i32 1, i32 %c2, <8 x i32> %d1, i32 0, i32 0)
  %c4 = call i32 @llvm.amdgcn.image.load.1d.i32.i32.v8i32(i32 1, i32 %c3, <8 x i32> %d3, i32 0, i32 0)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %exit

exit:
  %q = getelementptr inbounds i32, ptr addrspace(4) %table, i32 %next
  %bias = load i32, ptr addrspace(4) %q, align 4
  %sum = add i32 %c4, %bias
  %r = bitcast i32 %sum to float
  ret float %r
}

attributes #0 = { "amdgpu-num-sgpr"="34" }

!0 = !{}
