; RUN: llc -mtriple=amdgpu9.00-amd-amdpal -verify-machineinstrs < %s | FileCheck %s
; RUN: llc -mtriple=amdgpu9.00-amd-amdpal -stop-after=finalize-isel < %s | FileCheck --check-prefix=MIR %s

; With ten waves, a shader has its scratch descriptor in s[72:75], which a callee
; may overwrite. Here no callee-saved SGPRs are left to move it to.

; CHECK-LABEL: {{^}}restored:
; CHECK: s_swappc_b64
; CHECK-DAG: s_mov_b64 s[72:73], s[0:1]
; CHECK-DAG: s_mov_b64 s[74:75], s[2:3]
; CHECK: buffer_store_dword {{v[0-9]+}}, off, s[72:75], 0
define amdgpu_cs void @restored() #0 {
  %slot = alloca i32, addrspace(5)
  call void asm sideeffect "", "~{s[36:39]},~{s[48:55]},~{s[64:69]}"()
  call void @callee()
  store volatile i32 0, ptr addrspace(5) %slot
  ret void
}

; A whole-wave spill must not save EXEC in a part of the descriptor.

; CHECK-LABEL: {{^}}whole_wave_spill:
; CHECK: s_or_saveexec_b64 s[70:71], -1
; CHECK-NEXT: buffer_store_dword {{v[0-9]+}}, off, s[72:75], 0
define amdgpu_cs void @whole_wave_spill() #0 {
  %x = call i32 asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "", "~{s[30:31]},~{s33},~{s[34:35]},~{s[36:39]},~{s[48:55]},~{s[64:71]}"()
  call void @callee()
  call void asm sideeffect "; use $0", "s"(i32 %x)
  ret void
}

; Where there is room, the descriptor moves down and needs no restoring.

; CHECK-LABEL: {{^}}moved_down:
; CHECK: s_swappc_b64
; CHECK-NOT: s_mov_b
; CHECK: buffer_store_dword {{v[0-9]+}}, off, s[36:39], 0
define amdgpu_cs void @moved_down() #0 {
  %slot = alloca i32, addrspace(5)
  call void @callee()
  store volatile i32 0, ptr addrspace(5) %slot
  ret void
}

; A function with a stack keeps the two apart, even if it makes no call.

; MIR-LABEL: name: no_call
; MIR: scratchRSrcReg: '$sgpr72_sgpr73_sgpr74_sgpr75'
; MIR: sgprForEXECCopy: '$sgpr70_sgpr71'
define amdgpu_cs void @no_call() #0 {
  %slot = alloca i32, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %slot
  ret void
}

declare hidden void @callee()

attributes #0 = { "amdgpu-waves-per-eu"="10" }
