; RUN: llc -mtriple=amdgpu12.01-amd-amdhsa -verify-machineinstrs < %s | FileCheck --implicit-check-not=scratch_store %s

; The spills of the tuple before and after the loop write different lanes. One in
; the entry block stands for both.

; CHECK: scratch_store_b32
; CHECK: scratch_store_b128
; CHECK: s_cbranch_scc1

define amdgpu_kernel void @two_spills() #0 {
b0:
  %t1 = call <4 x i32> asm sideeffect "; def $0", "=v"()
  %t3 = extractelement <4 x i32> %t1, i32 2
  call void asm sideeffect "; use $0", "v"(i32 %t3)
  %t4 = call i32 asm sideeffect "; def $0", "=v"()
  %t6 = insertelement <4 x i32> %t1, i32 %t4, i32 1
  call void asm sideeffect "; use $0", "v"(<4 x i32> %t6)
  %t8 = call i32 asm sideeffect "; def $0", "=v"()
  %t10 = insertelement <4 x i32> %t6, i32 %t8, i32 2
  %t11 = call i32 asm sideeffect "; condition $0", "=s"()
  %t12 = icmp eq i32 %t11, 0
  br i1 %t12, label %b2, label %b1

b1:
  call void asm sideeffect "; use $0", "v"(<4 x i32> %t10)
  call void asm sideeffect "; clobber", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11}"()
  %t15 = extractelement <4 x i32> %t10, i32 0
  call void asm sideeffect "; use $0", "v"(i32 %t15)
  %t17 = extractelement <4 x i32> %t10, i32 3
  call void asm sideeffect "; use $0", "v"(i32 %t17)
  %t19 = extractelement <4 x i32> %t10, i32 0
  call void asm sideeffect "; use $0", "v"(i32 %t19)
  %t20 = call i32 asm sideeffect "; condition $0", "=s"()
  %t21 = icmp eq i32 %t20, 0
  br i1 %t21, label %b1, label %b2

b2:
  %t23 = extractelement <4 x i32> %t10, i32 1
  call void asm sideeffect "; use $0", "v"(i32 %t23)
  %t25 = insertelement <4 x i32> %t10, i32 500, i32 3
  call void asm sideeffect "; clobber", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10}"()
  call void asm sideeffect "; clobber", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11}"()
  call void asm sideeffect "; clobber", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10}"()
  br label %b3

b3:
  %t27 = extractelement <4 x i32> %t25, i32 2
  call void asm sideeffect "; use $0", "v"(i32 %t27)
  %t29 = extractelement <4 x i32> %t25, i32 1
  call void asm sideeffect "; use $0", "v"(i32 %t29)
  %t31 = extractelement <4 x i32> %t25, i32 2
  call void asm sideeffect "; use $0", "v"(i32 %t31)
  %t33 = extractelement <4 x i32> %t25, i32 2
  call void asm sideeffect "; use $0", "v"(i32 %t33)
  %t34 = call i32 asm sideeffect "; def $0", "=v"()
  %t36 = insertelement <4 x i32> %t25, i32 %t34, i32 2
  ret void
}

attributes #0 = { "amdgpu-num-vgpr"="12" }
