; RUN: llc -mtriple=amdgpu9.00-amd-amdpal -verify-machineinstrs < %s | FileCheck %s

; The select has to see the SCC of the compare. The address of %b is computed
; between them, with that SCC in one of its bits.

; CHECK: s_cmp_eq_u32 s4, 0
; CHECK-NEXT: s_addc_u32 [[B:s[0-9]+]], s32, 0x400
; CHECK-NEXT: s_mul_i32 [[B]], [[B]], 0x80000001
; CHECK-NEXT: s_lshr_b32 [[B]], [[B]], 6
; CHECK-NEXT: s_bitcmp1_b32 [[B]], 25
; CHECK-NEXT: s_bitset0_b32 [[B]], 25
; CHECK-NEXT: v_mov_b32
; CHECK-NEXT: s_cselect_b32 s{{[0-9]+}}, [[B]], s5

define amdgpu_gfx void @select(i32 inreg %c, ptr addrspace(5) inreg %other) {
  %a = alloca [4 x i32], addrspace(5)
  %b = alloca [4 x i32], addrspace(5)
  store volatile i32 1, ptr addrspace(5) %a
  %zero = icmp eq i32 %c, 0
  %p = select i1 %zero, ptr addrspace(5) %b, ptr addrspace(5) %other
  store volatile i32 2, ptr addrspace(5) %p
  ret void
}
