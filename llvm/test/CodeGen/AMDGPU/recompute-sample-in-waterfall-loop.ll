; RUN: llc -mtriple=amdgpu10.30-amd-amdpal -verify-machineinstrs < %s | FileCheck %s

; Guards against a value that is wrong in some threads.
; In a waterfall loop only some threads of a quad may be active, but derivatives
; take the coordinates of all four. So those are computed before the loop.

; CHECK: v_readfirstlane_b32
; CHECK-NOT: v_xor_b32
; CHECK: image_sample

define amdgpu_ps <4 x float> @waterfall(ptr addrspace(4) inreg %table, <4 x i32> inreg %sampler, i32 inreg %n, i32 %which, float %u, float %v, float %w) #0 {
entry:
  %vi = bitcast float %v to i32
  %fi = xor i32 %vi, 4194304
  %flip = bitcast i32 %fi to float
  call void asm sideeffect "; use $0", "v"(float %flip)
  br label %loop

loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x0 = call <16 x i32> asm sideeffect "; def $0", "=v"()
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  %at = getelementptr <8 x i32>, ptr addrspace(4) %table, i32 %which
  %image = load <8 x i32>, ptr addrspace(4) %at
  %a = call <4 x float> @llvm.amdgcn.image.sample.3d.v4f32.f32(i32 15, float %u, float %flip, float %w, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  call void asm sideeffect "; use", "v,v,v,v,v"(<16 x i32> %x0, float %u, float %v, float %w, float %flip)
  ret <4 x float> %a
}

attributes #0 = { nounwind "amdgpu-num-vgpr"="30" }
