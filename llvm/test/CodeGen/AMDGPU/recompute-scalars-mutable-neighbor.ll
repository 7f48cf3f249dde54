; RUN: llc -mtriple=amdgpu9.42-amd-amdhsa -verify-machineinstrs -o - %s | FileCheck %s

; A record has a fixed header and, next to it, state that the kernel reads and
; then overwrites. Only the header's load is invariant. The old state is used
; after the store and a barrier, and this guards that it is not loaded there,
; even if the two loads were merged into one.

; CHECK-LABEL: header_and_state:
; CHECK: global_store_dword
; CHECK-NOT: {{s_load_dwordx8.*0xf0|s_load_dword.*0x10[048c]}}
; CHECK: s_endpgm
define amdgpu_kernel void @header_and_state(ptr addrspace(1) %rec, i32 %n) #0 {
entry:
  %ph = getelementptr inbounds i8, ptr addrspace(1) %rec, i64 240
  %ps = getelementptr inbounds i8, ptr addrspace(1) %rec, i64 256
  %header = load <4 x i32>, ptr addrspace(1) %ph, align 16, !invariant.load !0
  %old = load <2 x i64>, ptr addrspace(1) %ps, align 16
  call void asm sideeffect "; first $0 $1", "s,s"(<4 x i32> %header, <2 x i64> %old)
  store i32 0, ptr addrspace(1) %ps
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = call <16 x i32> asm sideeffect "; def $0", "=s"()
  %y = call <16 x i32> asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "; use $0 $1", "s,s"(<16 x i32> %x, <16 x i32> %y)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  call void asm sideeffect "; header $0", "s"(<4 x i32> %header)
  call void asm sideeffect "; old state $0", "s"(<2 x i64> %old)
  ret void
}

attributes #0 = { "amdgpu-num-sgpr"="48" }

!0 = !{}
