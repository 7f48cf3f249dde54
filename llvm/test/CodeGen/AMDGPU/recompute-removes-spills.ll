; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck --check-prefix=ON --implicit-check-not='{{Folded|v_readlane}}' %s
; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -amdgpu-recompute=false -amdgpu-reload-invariants=false < %s | FileCheck --check-prefix=OFF %s

; In each loop, one kind of step takes the place of a spill.

@table = external hidden addrspace(4) constant [64 x i32]

; ON-LABEL: {{^}}vector_arithmetic:
; OFF-LABEL: {{^}}vector_arithmetic:
; OFF: {{Folded Reload|v_readlane}}
define amdgpu_kernel void @vector_arithmetic(i32 %n) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %a0 = xor i32 %tid, 1
  %a1 = xor i32 %tid, 2
  %a2 = xor i32 %tid, 3
  %a3 = xor i32 %tid, 4
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %f0 = call <16 x i32> asm sideeffect "; def $0", "=v"()
  %f1 = call <4 x i32> asm sideeffect "; def $0", "=v"()
  %f2 = call <2 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; use", "v,v,v"(<16 x i32> %f0, <4 x i32> %f1, <2 x i32> %f2)
  call void asm sideeffect "; use $0", "v"(i32 %a0)
  call void asm sideeffect "; use $0", "v"(i32 %a1)
  call void asm sideeffect "; use $0", "v"(i32 %a2)
  call void asm sideeffect "; use $0", "v"(i32 %a3)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

; ON-LABEL: {{^}}carry:
; OFF-LABEL: {{^}}carry:
; OFF: {{Folded Reload|v_readlane}}
define amdgpu_kernel void @carry(i64 %base, i32 %n) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i32 %tid to i64
  %a = add i64 %wide, %base
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %f0 = call <16 x i32> asm sideeffect "; def $0", "=v"()
  %f1 = call <4 x i32> asm sideeffect "; def $0", "=v"()
  %f2 = call <2 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; use", "v,v,v"(<16 x i32> %f0, <4 x i32> %f1, <2 x i32> %f2)
  call void asm sideeffect "; use $0", "v"(i64 %a)
  call void asm sideeffect "; use $0", "v"(i32 %tid)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

; ON-LABEL: {{^}}vector_select:
; OFF-LABEL: {{^}}vector_select:
; OFF: {{Folded Reload|v_readlane}}
define amdgpu_kernel void @vector_select(i32 %n) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %c = icmp ult i32 %tid, %n
  %a0 = select i1 %c, i32 %tid, i32 1
  %a1 = select i1 %c, i32 %tid, i32 2
  %a2 = select i1 %c, i32 %tid, i32 3
  %a3 = select i1 %c, i32 %tid, i32 4
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %f0 = call <16 x i32> asm sideeffect "; def $0", "=v"()
  %f1 = call <4 x i32> asm sideeffect "; def $0", "=v"()
  %f2 = call <2 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; use", "v,v,v"(<16 x i32> %f0, <4 x i32> %f1, <2 x i32> %f2)
  call void asm sideeffect "; use $0", "v"(i32 %a0)
  call void asm sideeffect "; use $0", "v"(i32 %a1)
  call void asm sideeffect "; use $0", "v"(i32 %a2)
  call void asm sideeffect "; use $0", "v"(i32 %a3)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

; ON-LABEL: {{^}}low_half:
; OFF-LABEL: {{^}}low_half:
; OFF: {{Folded Reload|v_readlane}}
define amdgpu_kernel void @low_half(i32 %stride, i64 %base, i32 %n) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %t = zext i32 %tid to i64
  %s = zext i32 %stride to i64
  %m = mul i64 %t, %s
  %a = add i64 %m, %base
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %f0 = call <16 x i32> asm sideeffect "; def $0", "=v"()
  %f1 = call <4 x i32> asm sideeffect "; def $0", "=v"()
  %f2 = call <3 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; use", "v,v,v"(<16 x i32> %f0, <4 x i32> %f1, <3 x i32> %f2)
  %j = zext i32 %i to i64
  %x = xor i64 %a, %j
  %low = trunc i64 %x to i32
  call void asm sideeffect "; use $0", "v"(i32 %low)
  call void asm sideeffect "; use $0", "v"(i32 %tid)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

; ON-LABEL: {{^}}scalar_load:
; OFF-LABEL: {{^}}scalar_load:
; OFF: {{Folded Reload|v_readlane}}
define amdgpu_kernel void @scalar_load(<8 x i32> %a0, <8 x i32> %a1, <8 x i32> %a2, i32 %n) #1 {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %f0 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  %f1 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  %f2 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "; use", "s,s,s"(<8 x i32> %f0, <8 x i32> %f1, <8 x i32> %f2)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a0)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a1)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a2)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

; ON-LABEL: {{^}}constant_table:
; OFF-LABEL: {{^}}constant_table:
; OFF: {{Folded Reload|v_readlane}}
define amdgpu_kernel void @constant_table(i32 %n) #1 {
entry:
  %a0 = load <8 x i32>, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 0), align 4
  %a1 = load <8 x i32>, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 64), align 4
  %a2 = load <8 x i32>, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 128), align 4
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %f0 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  %f1 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  %f2 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "; use", "s,s,s"(<8 x i32> %f0, <8 x i32> %f1, <8 x i32> %f2)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a0)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a1)
  call void asm sideeffect "; use $0", "s"(<8 x i32> %a2)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

; ON-LABEL: {{^}}scalar_arithmetic:
; OFF-LABEL: {{^}}scalar_arithmetic:
; OFF: {{Folded Reload|v_readlane}}
define amdgpu_kernel void @scalar_arithmetic(i32 %n) #1 {
entry:
  %a0 = xor i32 %n, 1
  %a1 = xor i32 %n, 2
  %a2 = xor i32 %n, 3
  %a3 = xor i32 %n, 4
  %a4 = xor i32 %n, 5
  %a5 = xor i32 %n, 6
  %a6 = xor i32 %n, 7
  %a7 = xor i32 %n, 8
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %f0 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  %f1 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  %f2 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  %f3 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "; use", "s,s,s,s"(<8 x i32> %f0, <8 x i32> %f1, <8 x i32> %f2, <4 x i32> %f3)
  call void asm sideeffect "; use $0", "s"(i32 %a0)
  call void asm sideeffect "; use $0", "s"(i32 %a1)
  call void asm sideeffect "; use $0", "s"(i32 %a2)
  call void asm sideeffect "; use $0", "s"(i32 %a3)
  call void asm sideeffect "; use $0", "s"(i32 %a4)
  call void asm sideeffect "; use $0", "s"(i32 %a5)
  call void asm sideeffect "; use $0", "s"(i32 %a6)
  call void asm sideeffect "; use $0", "s"(i32 %a7)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

; ON-LABEL: {{^}}mask:
; OFF-LABEL: {{^}}mask:
; OFF: {{Folded Reload|v_readlane}}
define amdgpu_kernel void @mask(i32 %n) #1 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %n to i1
  %lo0 = icmp ugt i32 %tid, 1
  %c0 = xor i1 %lo0, %odd
  %lo1 = icmp ugt i32 %tid, 2
  %c1 = xor i1 %lo1, %odd
  %lo2 = icmp ugt i32 %tid, 3
  %c2 = xor i1 %lo2, %odd
  %lo3 = icmp ugt i32 %tid, 4
  %c3 = xor i1 %lo3, %odd
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %f0 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  %f1 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  %f2 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  %f3 = call <4 x i32> asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "; use", "s,s,s,s"(<8 x i32> %f0, <8 x i32> %f1, <8 x i32> %f2, <4 x i32> %f3)
  %a0 = select i1 %c0, i32 %i, i32 %tid
  call void asm sideeffect "; use $0", "v"(i32 %a0)
  %a1 = select i1 %c1, i32 %i, i32 %tid
  call void asm sideeffect "; use $0", "v"(i32 %a1)
  %a2 = select i1 %c2, i32 %i, i32 %tid
  call void asm sideeffect "; use $0", "v"(i32 %a2)
  %a3 = select i1 %c3, i32 %i, i32 %tid
  call void asm sideeffect "; use $0", "v"(i32 %a3)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="10,10" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" }
attributes #1 = { "amdgpu-num-sgpr"="46" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" }
