; RUN: llc -mtriple=amdgpu12.01-amd-amdhsa -verify-machineinstrs < %s | FileCheck --implicit-check-not=scratch_store --implicit-check-not=scratch_load %s

; Two neighbours read dwords 1 and 3. Guards against two loads where one can
; cover the hole between them.

; CHECK: scratch_store_b128
; CHECK-COUNT-3: scratch_load_b

define amdgpu_kernel void @odd_dwords() #0 {
b0:
  %t1 = call <4 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "; clobber", "~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11}"()
  call void asm sideeffect "; clobber", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11}"()
  br label %b1

b1:
  %t3 = extractelement <4 x i32> %t1, i32 0
  call void asm sideeffect "; use $0", "v"(i32 %t3)
  call void asm sideeffect "; clobber", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11}"()
  %t5 = extractelement <4 x i32> %t1, i32 1
  call void asm sideeffect "; use $0", "v"(i32 %t5)
  %t7 = extractelement <4 x i32> %t1, i32 3
  call void asm sideeffect "; use $0", "v"(i32 %t7)
  br label %b2

b2:
  call void asm sideeffect "; use $0", "v"(<4 x i32> %t1)
  ret void
}

attributes #0 = { "amdgpu-num-vgpr"="12" }
