; RUN: llc -mtriple=amdgpu8.03-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; A wave may add 1% to the outer loop, which is fewer than 20 instructions. Each
; value is one step from the one before, but only as long as that one stays in
; its register. So every other one must stay.

; CHECK: ; %tail
; CHECK-NOT: {{(v_(xor|add)_(.|[[:space:]])*){20}()}}
; CHECK: s_cbranch_scc
; CHECK: ; Occupancy: {{9|10}}

define amdgpu_kernel void @wave(ptr addrspace(1) %out, i32 %n, i32 %stride, i32 %key) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %o0 = add i32 %tid, %key
  %o1 = xor i32 %o0, %stride
  %o2 = add i32 %o1, %key
  %o3 = xor i32 %o2, %stride
  %o4 = add i32 %o3, %key
  %o5 = xor i32 %o4, %stride
  %o6 = add i32 %o5, %key
  %o7 = xor i32 %o6, %stride
  %o8 = add i32 %o7, %key
  %o9 = xor i32 %o8, %stride
  %o10 = add i32 %o9, %key
  %o11 = xor i32 %o10, %stride
  %o12 = add i32 %o11, %key
  %o13 = xor i32 %o12, %stride
  %o14 = add i32 %o13, %key
  %o15 = xor i32 %o14, %stride
  %o16 = add i32 %o15, %key
  %o17 = xor i32 %o16, %stride
  %o18 = add i32 %o17, %key
  %o19 = xor i32 %o18, %stride
  %o20 = add i32 %o19, %key
  %o21 = xor i32 %o20, %stride
  %o22 = add i32 %o21, %key
  %o23 = xor i32 %o22, %stride
  %o24 = add i32 %o23, %key
  %o25 = xor i32 %o24, %stride
  %o26 = add i32 %o25, %key
  %o27 = xor i32 %o26, %stride
  %o28 = add i32 %o27, %key
  %o29 = xor i32 %o28, %stride
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %tail ]
  %sum = phi i32 [ 1, %entry ], [ %s30, %tail ]
  br label %inner

inner:
  %j = phi i32 [ 0, %loop ], [ %j.next, %inner ]
  %t = phi i32 [ %sum, %loop ], [ %s0, %inner ]
  %s0 = call i32 @llvm.amdgcn.lerp(i32 %t, i32 %j, i32 1)
  %j.next = add i32 %j, 1
  %again = icmp ult i32 %j.next, 300
  br i1 %again, label %inner, label %tail, !prof !0

tail:
  %s1 = call i32 @llvm.amdgcn.lerp(i32 %s0, i32 1, i32 %o29)
  %s2 = call i32 @llvm.amdgcn.lerp(i32 %s1, i32 1, i32 %o28)
  %s3 = call i32 @llvm.amdgcn.lerp(i32 %s2, i32 1, i32 %o27)
  %s4 = call i32 @llvm.amdgcn.lerp(i32 %s3, i32 1, i32 %o26)
  %s5 = call i32 @llvm.amdgcn.lerp(i32 %s4, i32 1, i32 %o25)
  %s6 = call i32 @llvm.amdgcn.lerp(i32 %s5, i32 1, i32 %o24)
  %s7 = call i32 @llvm.amdgcn.lerp(i32 %s6, i32 1, i32 %o23)
  %s8 = call i32 @llvm.amdgcn.lerp(i32 %s7, i32 1, i32 %o22)
  %s9 = call i32 @llvm.amdgcn.lerp(i32 %s8, i32 1, i32 %o21)
  %s10 = call i32 @llvm.amdgcn.lerp(i32 %s9, i32 1, i32 %o20)
  %s11 = call i32 @llvm.amdgcn.lerp(i32 %s10, i32 1, i32 %o19)
  %s12 = call i32 @llvm.amdgcn.lerp(i32 %s11, i32 1, i32 %o18)
  %s13 = call i32 @llvm.amdgcn.lerp(i32 %s12, i32 1, i32 %o17)
  %s14 = call i32 @llvm.amdgcn.lerp(i32 %s13, i32 1, i32 %o16)
  %s15 = call i32 @llvm.amdgcn.lerp(i32 %s14, i32 1, i32 %o15)
  %s16 = call i32 @llvm.amdgcn.lerp(i32 %s15, i32 1, i32 %o14)
  %s17 = call i32 @llvm.amdgcn.lerp(i32 %s16, i32 1, i32 %o13)
  %s18 = call i32 @llvm.amdgcn.lerp(i32 %s17, i32 1, i32 %o12)
  %s19 = call i32 @llvm.amdgcn.lerp(i32 %s18, i32 1, i32 %o11)
  %s20 = call i32 @llvm.amdgcn.lerp(i32 %s19, i32 1, i32 %o10)
  %s21 = call i32 @llvm.amdgcn.lerp(i32 %s20, i32 1, i32 %o9)
  %s22 = call i32 @llvm.amdgcn.lerp(i32 %s21, i32 1, i32 %o8)
  %s23 = call i32 @llvm.amdgcn.lerp(i32 %s22, i32 1, i32 %o7)
  %s24 = call i32 @llvm.amdgcn.lerp(i32 %s23, i32 1, i32 %o6)
  %s25 = call i32 @llvm.amdgcn.lerp(i32 %s24, i32 1, i32 %o5)
  %s26 = call i32 @llvm.amdgcn.lerp(i32 %s25, i32 1, i32 %o4)
  %s27 = call i32 @llvm.amdgcn.lerp(i32 %s26, i32 1, i32 %o3)
  %s28 = call i32 @llvm.amdgcn.lerp(i32 %s27, i32 1, i32 %o2)
  %s29 = call i32 @llvm.amdgcn.lerp(i32 %s28, i32 1, i32 %o1)
  %s30 = call i32 @llvm.amdgcn.lerp(i32 %s29, i32 1, i32 %o0)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  store i32 %s30, ptr addrspace(1) %out
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,256" }
!0 = !{!"branch_weights", i32 299, i32 1}
