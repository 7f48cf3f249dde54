; RUN: llc -mtriple=amdgpu9.42-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; Moving the MFMA to AGPRs frees four VGPRs. Guards that %kept goes there, also
; if only the three dwords that are read were spilled.

; CHECK: v_mfma
; CHECK: ; ScratchSize: 0

define amdgpu_kernel void @three_of_four() #0 {
  %kept = call <4 x i32> asm sideeffect "; def $0", "=v"()
  %a = call <4 x i32> asm sideeffect "; def $0", "=a"()
  %v = call <4 x i32> asm sideeffect "; def $0", "={v[0:3]}"()
  %x = extractelement <4 x i32> %v, i32 0
  %y = extractelement <4 x i32> %v, i32 1
  %m = call <4 x i32> @llvm.amdgcn.mfma.i32.4x4x4i8(i32 %x, i32 %y, <4 x i32> zeroinitializer, i32 0, i32 0, i32 0)
  call void asm sideeffect "; use $0 $1 $2", "a,{v[0:3]},a"(<4 x i32> %m, <4 x i32> %v, <4 x i32> %a)
  %part = shufflevector <4 x i32> %kept, <4 x i32> poison, <3 x i32> <i32 0, i32 1, i32 2>
  call void asm sideeffect "; use $0", "v"(<3 x i32> %part)
  ret void
}

attributes #0 = { "amdgpu-num-vgpr"="8" "amdgpu-agpr-alloc"="8,8" }
