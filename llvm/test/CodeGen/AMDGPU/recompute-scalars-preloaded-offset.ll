; RUN: llc -mtriple=amdgpu9.42 -verify-machineinstrs < %s | FileCheck %s

; Without an OS in the triple, the explicit arguments start at 0x24, and so the
; pointers are at 0x2c to 0x54.

; CHECK: ; %exit
; CHECK-NOT: s_load_dword{{.*}}, 0x{{(1?[0-9a-f]|2[048])$}}
; CHECK: s_load_dwordx2 {{.*}}, 0x54
; CHECK-NOT: s_load_dword{{.*}}, 0x{{(1?[0-9a-f]|2[048])$}}

define amdgpu_kernel void @late(i32 inreg %n, ptr addrspace(1) inreg %p0, ptr addrspace(1) inreg %p1, ptr addrspace(1) inreg %p2, ptr addrspace(1) inreg %p3, ptr addrspace(1) inreg %p4, ptr addrspace(1) inreg %p5) #0 {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x0 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x1 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x2 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x3 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x4 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x5 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x6 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  %x7 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "; use", "s,s,s,s,s,s,s,s"(<4 x i32> %x0, <4 x i32> %x1, <4 x i32> %x2, <4 x i32> %x3, <4 x i32> %x4, <4 x i32> %x5, <4 x i32> %x6, <4 x i32> %x7)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  store volatile i32 %next, ptr addrspace(1) %p0
  store volatile i32 %next, ptr addrspace(1) %p1
  store volatile i32 %next, ptr addrspace(1) %p2
  store volatile i32 %next, ptr addrspace(1) %p3
  store volatile i32 %next, ptr addrspace(1) %p4
  store volatile i32 %next, ptr addrspace(1) %p5
  ret void
}

attributes #0 = { "amdgpu-num-sgpr"="48" "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" }
