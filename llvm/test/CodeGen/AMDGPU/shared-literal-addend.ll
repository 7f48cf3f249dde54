; RUN: llc -mtriple=amdgpu6.00 < %s | FileCheck -check-prefix=MAD %s
; RUN: llc -mtriple=amdgpu7.01 < %s | FileCheck -check-prefix=MAD %s
; RUN: llc -mtriple=amdgpu8.02 < %s | FileCheck -check-prefixes=MAD,HALF %s
; RUN: llc -mtriple=amdgpu9.00 < %s | FileCheck -check-prefix=MAD %s
; RUN: llc -mtriple=amdgpu9.42 < %s | FileCheck -check-prefix=FMA %s

; These guard the same result where SIFoldOperands brings it about.
; RUN: llc -mtriple=amdgpu10.10 < %s | FileCheck -check-prefixes=MAD,FMA %s
; RUN: llc -mtriple=amdgpu11.00 -amdgpu-enable-vopd=0 < %s | FileCheck -check-prefix=FMA %s
; RUN: llc -mtriple=amdgpu12.00 -amdgpu-enable-vopd=0 < %s | FileCheck -check-prefix=FMA %s

; FMA-LABEL: fused:
; FMA-NOT: _mov
; FMA-DAG: v_fmaak_f32 v{{[0-9]}}, v0, v1, 0x449a4000
; FMA-DAG: v_fmaak_f32 v{{[0-9]}}, v0, v2, 0x449a4000
define float @fused(float %a, float %b, float %c) {
  %x = call float @llvm.fma.f32(float %a, float %b, float 1234.0)
  %y = call float @llvm.fma.f32(float %a, float %c, float 1234.0)
  %result = fmul float %x, %y
  ret float %result
}

; MAD-LABEL: unfused:
; MAD-NOT: _mov
; MAD-DAG: v_madak_f32 v{{[0-9]}}, v0, v1, 0x449a4000
; MAD-DAG: v_madak_f32 v{{[0-9]}}, v0, v2, 0x449a4000
define float @unfused(float %a, float %b, float %c) #0 {
  %ab = fmul float %a, %b
  %ac = fmul float %a, %c
  %x = fadd float %ab, 1234.0
  %y = fadd float %ac, 1234.0
  %result = fmul float %x, %y
  ret float %result
}

; HALF-LABEL: unfused_half:
; HALF-NOT: _mov
; HALF-DAG: v_madak_f16 v{{[0-9]}}, v0, v1, 0x64d2
; HALF-DAG: v_madak_f16 v{{[0-9]}}, v0, v2, 0x64d2
define half @unfused_half(half %a, half %b, half %c) #0 {
  %ab = fmul half %a, %b
  %ac = fmul half %a, %c
  %x = fadd half %ab, 1234.0
  %y = fadd half %ac, 1234.0
  %result = fmul half %x, %y
  ret half %result
}

attributes #0 = { denormal_fpenv(preservesign) }
