; RUN: llc -mtriple=amdgpu9.42-amd-amdhsa -verify-machineinstrs < %s | FileCheck --check-prefixes=CHECK,SHARED %s
; RUN: llc -mtriple=amdgpu12.01-amd-amdhsa -verify-machineinstrs < %s | FileCheck --check-prefixes=CHECK,APART %s

; Loads that cost more than their own latency.

; The loop reads more arguments than fit, while an LDS read is in flight. Before
; gfx12, waiting for a scalar load would wait for that read too.

; CHECK-LABEL: during_lds_read:
; CHECK: ; issued
; SHARED-NOT: s_load
; APART: s_load
; CHECK: ; needed
define amdgpu_kernel void @during_lds_read(ptr addrspace(3) %p, i32 %n, <8 x i32> %a0, <8 x i32> %a1, <8 x i32> %a2, <8 x i32> %a3, <8 x i32> %a4, <8 x i32> %a5, <8 x i32> %a6) "amdgpu-num-sgpr"="48" {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %data = load volatile <4 x i32>, ptr addrspace(3) %p
  call void asm sideeffect "; issued", ""()
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a0)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a1)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a2)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a3)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a4)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a5)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a6)
  call void asm sideeffect "; needed $0", "v"(<4 x i32> %data)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

; The same loop, but the read has arrived.

; CHECK-LABEL: after_lds_read:
; CHECK: ; needed
; CHECK: s_load
; CHECK: s_cbranch
define amdgpu_kernel void @after_lds_read(ptr addrspace(3) %p, i32 %n, <8 x i32> %a0, <8 x i32> %a1, <8 x i32> %a2, <8 x i32> %a3, <8 x i32> %a4, <8 x i32> %a5, <8 x i32> %a6) "amdgpu-num-sgpr"="48" {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %data = load volatile <4 x i32>, ptr addrspace(3) %p
  call void asm sideeffect "; needed $0", "v"(<4 x i32> %data)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a0)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a1)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a2)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a3)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a4)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a5)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a6)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

; Guards against reading the dispatch packet twice, as the host shares it.

; CHECK-LABEL: dispatch_packet:
; CHECK: s_load
; CHECK-NOT: s_load
; CHECK: .Lfunc_end
define amdgpu_kernel void @dispatch_packet() "amdgpu-num-sgpr"="40" {
entry:
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %p = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 4
  %sizes = load <4 x i32>, ptr addrspace(4) %p, align 4
  call void asm sideeffect "; use $0", "s"(<4 x i32> %sizes)
  %x = call <16 x i32> asm sideeffect "; def $0", "=s"()
  %y = call <16 x i32> asm sideeffect "; def $0", "=s"()
  %z = call <8 x i32> asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "; use $0 $1", "s,s"(<16 x i32> %x, <16 x i32> %y)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %z)
  %c = call i32 asm sideeffect "; def $0", "=s"()
  %again = icmp eq i32 %c, 0
  br i1 %again, label %last, label %exit

last:
  call void asm sideeffect "; use $0", "s"(<4 x i32> %sizes)
  br label %exit

exit:
  ret void
}
