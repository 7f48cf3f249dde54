; RUN: llc -mtriple=amdgpu9.42-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s
; RUN: llc -mtriple=amdgpu9.42-amd-amdhsa -amdgpu-reload-invariants=false < %s | FileCheck --check-prefix=OFF %s

; The pointers are preloaded, and are read only after a loop that needs nearly
; all SGPRs. The padding after %n is preloaded too.

; OFF: v_writelane_b32

; CHECK-LABEL: epilogue_pointers:
; CHECK-NOT: v_writelane_b32
; CHECK: s_cbranch_scc
; CHECK-DAG: s_load_dwordx2 [[A:s\[[0-9:]+\]]], s[{{[0-9:]+}}], 0x8
; CHECK-DAG: global_store_dword v{{[0-9]+}}, v{{[0-9]+}}, [[A]] offset:4{{$}}
; CHECK-DAG: s_load_dwordx2 [[F:s\[[0-9:]+\]]], s[{{[0-9:]+}}], 0x30
; CHECK-DAG: global_store_dword v{{[0-9]+}}, v{{[0-9]+}}, [[F]] offset:24{{$}}
; CHECK: s_endpgm
define amdgpu_kernel void @epilogue_pointers(i32 inreg %n, ptr addrspace(1) inreg %a, ptr addrspace(1) inreg %b, ptr addrspace(1) inreg %c, ptr addrspace(1) inreg %d, ptr addrspace(1) inreg %e, ptr addrspace(1) inreg %f) #0 {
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
  %a.1 = getelementptr i32, ptr addrspace(1) %a, i64 1
  %f.6 = getelementptr i32, ptr addrspace(1) %f, i64 6
  store i32 %next, ptr addrspace(1) %a.1
  store i32 %next, ptr addrspace(1) %b
  store i32 %next, ptr addrspace(1) %c
  store i32 %next, ptr addrspace(1) %d
  store i32 %next, ptr addrspace(1) %e
  store i32 %next, ptr addrspace(1) %f.6
  ret void
}

attributes #0 = { "amdgpu-num-sgpr"="48" "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" }
