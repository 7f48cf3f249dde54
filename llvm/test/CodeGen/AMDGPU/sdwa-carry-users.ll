; RUN: llc -mtriple=amdgpu8.02 < %s | FileCheck --implicit-check-not=v_and_b32 -DCO= %s
; RUN: llc -mtriple=amdgpu9.00 < %s | FileCheck --implicit-check-not=v_and_b32 -DCO=_co %s

; A byte feeds the low halves of two 64-bit operations.

; CHECK-LABEL: add_and_sub:
; CHECK: v_add[[CO]]_u32_sdwa v0, vcc, v0, v4 {{.*}} src1_sel:BYTE_0
; CHECK-NEXT: v_addc[[CO]]_u32_e32 v1, vcc, 0, v1, vcc
; CHECK-NEXT: v_sub[[CO]]_u32_sdwa v2, vcc, v2, v4 {{.*}} src1_sel:BYTE_0
; CHECK-NEXT: v_subbrev[[CO]]_u32_e32 v3, vcc, 0, v3, vcc
define i64 @add_and_sub(i64 %a, i64 %c, i32 %b) {
  %byte = and i32 %b, 255
  %wide = zext i32 %byte to i64
  %sum = add i64 %a, %wide
  %difference = sub i64 %c, %wide
  %result = xor i64 %sum, %difference
  ret i64 %result
}
