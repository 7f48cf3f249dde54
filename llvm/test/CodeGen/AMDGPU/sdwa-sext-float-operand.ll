; RUN: llc -mtriple=amdgpu8.02 < %s | FileCheck %s
; RUN: llc -mtriple=amdgpu9.00 < %s | FileCheck %s
; RUN: llc -mtriple=amdgpu10.30 < %s | FileCheck %s

; SDWA cannot sign-extend into a floating-point operand.

; CHECK-LABEL: word_as_float:
; CHECK: v_ashrrev_i32_e32 v0, 16, v0
; CHECK-NEXT: v_add_f32_e32 v0, v0, v1
define float @word_as_float(i32 %a, float %b) {
  %word = ashr i32 %a, 16
  %cast = bitcast i32 %word to float
  %sum = fadd float %cast, %b
  ret float %sum
}

; CHECK-LABEL: byte_as_half:
; CHECK: v_ashrrev_i32_e32 v0, 24, v0
; CHECK-NEXT: v_add_f16_e32 v0, v0, v1
define half @byte_as_half(i32 %a, half %b) {
  %byte = ashr i32 %a, 24
  %low = trunc i32 %byte to i16
  %cast = bitcast i16 %low to half
  %sum = fadd half %cast, %b
  ret half %sum
}

; Guards the fold for an integer operand of a floating-point instruction.
; CHECK-LABEL: word_to_float:
; CHECK: v_cvt_f32_i32_sdwa v0, sext(v0) {{.*}} src0_sel:WORD_1
define float @word_to_float(i32 %a) {
  %word = ashr i32 %a, 16
  %converted = sitofp i32 %word to float
  ret float %converted
}
