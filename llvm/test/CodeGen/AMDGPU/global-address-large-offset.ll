; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; The offset does not fit into 32 signed bits, so it is added on its own.

; CHECK: s_add_u32 [[LO:s[0-9]+]], s{{[0-9]+}}, table@rel32@lo+4{{$}}
; CHECK: s_add_u32 s{{[0-9]+}}, [[LO]], 0x90000000

@table = external hidden addrspace(4) constant [0 x i8]

define ptr addrspace(4) @far_entry() {
  %entry = getelementptr i8, ptr addrspace(4) @table, i64 u0x90000000
  ret ptr addrspace(4) %entry
}
