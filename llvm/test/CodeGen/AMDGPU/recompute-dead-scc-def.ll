; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; Guards against a stale live range of SCC.
; Only the low half of %offset is computed in the loop, so the S_ADDC_U32 of
; %base dies. Its dead def must leave the live range of SCC, also if that is
; first computed when the instruction has become a KILL.

; CHECK: ; %loop
; CHECK: v_mad_u64_u32

define amdgpu_kernel void @low_half_of_offset(i64 %a, i64 %b, i32 %stride) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %end = shl i64 %a, 3
  %step = add i64 %a, %end
  %base = add i64 %a, %b
  %row = zext i32 %tid to i64
  %wide = zext i32 %stride to i64
  %product = mul i64 %row, %wide
  %start = add i64 %base, %row
  %offset = add i64 %product, %start
  %first = mul i64 %a, %b
  br label %loop

loop:
  %i = phi i64 [ %first, %entry ], [ %next, %loop ]
  %x = call <32 x i32> asm sideeffect "; def $0", "=v"()
  %y = call <16 x i32> asm sideeffect "; def $0", "=v"()
  %z = call <12 x i32> asm sideeffect "; def $0", "=v"()
  %w = call <3 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; use $0", "v"(<32 x i32> %x)
  call void asm sideeffect "; use $0 $1 $2", "v,v,v"(<16 x i32> %y, <12 x i32> %z, <3 x i32> %w)
  %sum = xor i64 %offset, %i
  %low = trunc i64 %sum to i32
  call void asm sideeffect "; use $0 $1", "v,v"(i32 %low, i32 %tid)
  %next = add i64 %i, %step
  %more = icmp ne i64 %next, %end
  br i1 %more, label %loop, label %exit

exit:
  ret void
}
