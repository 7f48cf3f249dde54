; RUN: llc -mtriple=amdgpu9.0a-amd-amdhsa -verify-machineinstrs -stop-after=amdgpu-reserve-wwm-regs < %s | FileCheck %s

; The VGPR that holds the spilled SGPR is copied to an AGPR around the assembly.
; That copy writes all threads, so no other value may share the AGPR.

; CHECK: wwmReservedRegs:
; CHECK: - '$agpr[[N:[0-9]+]]'
; CHECK: $agpr[[N]] = lr-split COPY
define amdgpu_kernel void @f() #0 {
  %x = call i32 asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "", "~{s[30:31]},~{s33},~{s[34:35]},~{s[36:39]},~{s[48:55]},~{s[64:71]},~{s[80:87]}"()
  call void @callee()
  call void asm sideeffect "; use $0", "s"(i32 %x)
  ret void
}

; This one needs all its AGPRs, so the VGPR goes to memory instead.

; CHECK-LABEL: name: needs_agprs
; CHECK: SI_SPILL_WWM_{{A?}}V32_SAVE
define amdgpu_kernel void @needs_agprs() #0 {
  %x = call i32 asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "", "~{s[30:31]},~{s33},~{s[34:35]},~{s[36:39]},~{s[48:55]},~{s[64:71]},~{s[80:87]}"()
  call void @callee()
  call void asm sideeffect "; use $0", "s"(i32 %x)
  %a = call <32 x float> asm sideeffect "; def $0", "=a"()
  %b = call <4 x float> asm sideeffect "; def $0", "=a"()
  call void asm sideeffect "; use $0 $1", "a,a"(<32 x float> %a, <4 x float> %b)
  ret void
}

declare hidden void @callee()

attributes #0 = { "amdgpu-waves-per-eu"="7" }
