; RUN: llc -mtriple=amdgpu11.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; Guards against a wrong value.
; The last def of the tuple writes 7 to one dword. It goes with a split product
; that gets its own stack slot, and is narrowed. Another product must not repeat
; it as a def of the whole tuple: after the clobber, element 1 is reloaded.

; CHECK: ; clobber in loop
; CHECK-NOT: ; use
; CHECK: scratch_load
; CHECK: ; use
; CHECK: s_endpgm

define amdgpu_kernel void @halves() #0 {
b0:
  %t1 = call <8 x i16> asm sideeffect "; def $0", "=v"()
  %t3 = extractelement <8 x i16> %t1, i32 1
  call void asm sideeffect "; use $0", "v"(i16 %t3)
  %t4 = call i32 asm sideeffect "; condition $0", "=s"()
  %t5 = icmp eq i32 %t4, 0
  br i1 %t5, label %b5, label %b1

b1:
  %t6 = call i16 asm sideeffect "; def $0", "=v"()
  %t8 = insertelement <8 x i16> %t1, i16 %t6, i32 1
  call void asm sideeffect "; clobber", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5}"()
  br label %b2

b2:
  %t10 = bitcast <8 x i16> %t8 to <4 x i32>
  %t11 = insertelement <4 x i32> %t10, i32 7, i32 3
  %t12 = bitcast <4 x i32> %t11 to <8 x i16>
  br label %b3

b3:
  %t14 = extractelement <8 x i16> %t12, i32 1
  call void asm sideeffect "; use $0", "v"(i16 %t14)
  %t16 = extractelement <8 x i16> %t12, i32 1
  call void asm sideeffect "; use $0", "v"(i16 %t16)
  call void asm sideeffect "; clobber in loop", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7}"()
  %t18 = extractelement <8 x i16> %t12, i32 1
  call void asm sideeffect "; use $0", "v"(i16 %t18)
  %t20 = extractelement <8 x i16> %t12, i32 1
  call void asm sideeffect "; use $0", "v"(i16 %t20)
  %t21 = call i32 asm sideeffect "; condition $0", "=s"()
  %t22 = icmp eq i32 %t21, 0
  br i1 %t22, label %b3, label %b4

b4:
  call void asm sideeffect "; clobber", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7}"()
  call void asm sideeffect "; use $0", "v"(<8 x i16> %t12)
  br label %b5

b5:
  ret void
}

attributes #0 = { "amdgpu-num-vgpr"="8" }
