; RUN: llc -mtriple=amdgpu11.00-amd-amdhsa -verify-machineinstrs < %s | FileCheck --implicit-check-not=scratch_store %s

; A split product holds only one 16-bit element, which no store can write alone.
; It was reloaded from the slot, so it needs neither a store nor a slot of its own.

; CHECK: scratch_store_b64
; CHECK: scratch_load_b32 v0, off, off{{ +}};
; CHECK: ; ScratchSize: 12{{$}}

define amdgpu_kernel void @one_half() #0 {
b0:
  %t1 = call <4 x i16> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; clobber", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7}"()
  %t2 = call i32 asm sideeffect "; condition $0", "=s"()
  %t3 = icmp eq i32 %t2, 0
  br i1 %t3, label %b3, label %b1

b1:
  call void asm sideeffect "; use $0", "v"(<4 x i16> %t1)
  %t6 = extractelement <4 x i16> %t1, i32 0
  call void asm sideeffect "; use $0", "v"(i16 %t6)
  call void asm sideeffect "; use $0", "v"(<4 x i16> %t1)
  br label %b2

b2:
  %t9 = extractelement <4 x i16> %t1, i32 1
  call void asm sideeffect "; use $0", "v"(i16 %t9)
  call void asm sideeffect "; use $0", "v"(<4 x i16> %t1)
  call void asm sideeffect "; clobber", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7}"()
  %t12 = extractelement <4 x i16> %t1, i32 1
  call void asm sideeffect "; use $0", "v"(i16 %t12)
  br label %b3

b3:
  call void asm sideeffect "; clobber", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7}"()
  call void asm sideeffect "; use $0", "v"(<4 x i16> %t1)
  ret void
}

attributes #0 = { "amdgpu-num-vgpr"="8" }
