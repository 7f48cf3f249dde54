; RUN: not llc -mtriple=amdgpu9.42-amd-amdhsa -filetype=null %s 2>&1 | FileCheck --implicit-check-not=error --implicit-check-not='warning: <unknown>' %s

; A workgroup of 1024 threads leaves each wave 128 vector registers. A kernel is
; given the most VGPRs of any function that it may call, plus the most AGPRs.
; That can be too many though each function keeps to its budget.

define internal void @many_vgprs() "amdgpu-agpr-alloc"="0" {
  call void asm sideeffect "", "~{v119}"()
  ret void
}

; CHECK: warning: {{.*}}failed to meet occupancy target given by 'amdgpu-waves-per-eu' in 'fewer_waves'
define amdgpu_kernel void @fewer_waves() "amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="4" {
  call void asm sideeffect "", "~{a15}"()
  call void @many_vgprs()
  ret void
}

; CHECK: error: {{.*}}vector registers for a workgroup of 1024 (136) exceeds limit (128) in function 'too_many'
define amdgpu_kernel void @too_many() "amdgpu-flat-work-group-size"="1,1024" {
  call void asm sideeffect "", "~{a15}"()
  call void @many_vgprs()
  ret void
}

define amdgpu_kernel void @just_fits() "amdgpu-flat-work-group-size"="1,1024" {
  call void asm sideeffect "", "~{a7}"()
  call void @many_vgprs()
  ret void
}

define amdgpu_kernel void @smaller_workgroup() "amdgpu-flat-work-group-size"="1,768" {
  call void asm sideeffect "", "~{a15}"()
  call void @many_vgprs()
  ret void
}

; CHECK: error: {{.*}}vector registers for a workgroup of 1024 (136) exceeds limit (128) in function 'default_size'
define amdgpu_kernel void @default_size() {
  call void asm sideeffect "", "~{a15}"()
  call void @many_vgprs()
  ret void
}

; CHECK: warning: {{.*}}vector registers for a workgroup of 1024 (136) exceeds limit (128) in function 'own_assembly'
define amdgpu_kernel void @own_assembly() {
  call void asm sideeffect "", "~{v119},~{a15}"()
  ret void
}
