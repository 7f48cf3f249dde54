; RUN: llc -mtriple=amdgpu9.00 -global-isel -O3 < %s | FileCheck %s

; The operand of the assembly is extended to s32. That folds into the extension
; to i32, whose type changes, and the table of CSE has to hear of it.

; CHECK: ; use v{{[0-9]+}}
define i32 @anyext_of_trunc(i16 %x) {
  %wide = zext i16 %x to i32
  br label %next

next:
  %narrow = trunc i32 %wide to i16
  call void asm sideeffect "; use $0", "v"(i16 %narrow)
  ret i32 %wide
}
