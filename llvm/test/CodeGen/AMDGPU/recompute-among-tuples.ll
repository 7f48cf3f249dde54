; RUN: llc -mtriple=amdgpu9.42-amd-amdhsa -pass-remarks=regalloc-remat -filetype=null < %s 2>&1 | FileCheck --allow-empty %s

; A tuple has to be spilled in any case. Single registers that are freed beside
; it may not keep another aligned one, so %a is left to the allocator too.

; CHECK-NOT: recomputed
define amdgpu_kernel void @f(i32 %n) "amdgpu-num-vgpr"="13" "amdgpu-agpr-alloc"="0" {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %x = mul i32 %tid, %tid
  %b = call i32 asm sideeffect "; def $0", "=v"()
  %a = xor i32 %x, 1
  call void asm sideeffect "; use $0", "v"(i32 %a)
  %t0 = call <4 x i32> asm sideeffect "; def $0", "=v"()
  %t1 = call <4 x i32> asm sideeffect "; def $0", "=v"()
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %f0 = call <16 x i32> asm sideeffect "; def $0", "=v"()
  %f1 = call <4 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; use", "v,v,v,v"(<16 x i32> %f0, <4 x i32> %f1, i32 %tid, i32 %b)
  call void asm sideeffect "; use", "v,v"(i32 %a, <4 x i32> %t0)
  call void asm sideeffect "; use", "v"(<4 x i32> %t1)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}
