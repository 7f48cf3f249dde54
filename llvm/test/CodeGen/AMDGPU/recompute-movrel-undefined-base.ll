; RUN: llc -mtriple=amdgpu11.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s
; RUN: llc -mtriple=amdgpu11.00-amd-amdhsa -global-isel -verify-machineinstrs < %s | FileCheck %s

; Guards against separating the base of an indexed read from its table.
; V_MOVRELS names the table twice: its first lane as the base, and all of it
; implicitly. That lane is undefined here, and must stay with the others.

; CHECK: {{[sv]}}_movrels_b32

define amdgpu_kernel void @table(ptr addrspace(1) %out, i32 %n) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  br label %loop

loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x0 = call <32 x i32> asm sideeffect "; def $0", "=v"()
  %x1 = call <32 x i32> asm sideeffect "; def $0", "=v"()
  %x2 = call <32 x i32> asm sideeffect "; def $0", "=v"()
  %x3 = call <32 x i32> asm sideeffect "; def $0", "=v"()
  %x4 = call <32 x i32> asm sideeffect "; def $0", "=v"()
  %x5 = call <16 x i32> asm sideeffect "; def $0", "=v"()
  %x7 = call <32 x i32> asm sideeffect "; def $0", "=v"()
  %x8 = call <32 x i32> asm sideeffect "; def $0", "=v"()
  %x6 = call <8 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; use", "v,v,v,v,v,v,v,v,v"(<32 x i32> %x7, <32 x i32> %x8, <32 x i32> %x0, <32 x i32> %x1, <32 x i32> %x2, <32 x i32> %x3, <32 x i32> %x4, <16 x i32> %x5, <8 x i32> %x6)
  %k.1 = or i32 %k, 1
  %k.2 = and i32 %k.1, 15
  %e = extractelement <16 x i32> <i32 poison, i32 101, i32 102, i32 103, i32 104, i32 105, i32 106, i32 107, i32 108, i32 109, i32 110, i32 111, i32 112, i32 113, i32 114, i32 115>, i32 %k.2
  store volatile i32 %e, ptr addrspace(1) %p
  call void asm sideeffect "; use", "v"(<32 x i32> %x0)
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

attributes #0 = { nounwind "amdgpu-flat-work-group-size"="1,256" }
