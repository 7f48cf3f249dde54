; RUN: llc -mtriple=amdgpu9.42-amd-amdhsa -verify-machineinstrs -o - %s | FileCheck %s

; A record on the device heap is read, released, and only then used. LangRef
; makes !invariant.load hold only while the memory is dereferenceable, and a
; call without nofree may end that. So the values have to be kept in registers
; or spilled. This guards that no load follows the call.

; CHECK-LABEL: read_then_release:
; CHECK: s_load_dword
; CHECK: s_swappc_b64
; CHECK-NOT: s_load_dword
; CHECK: s_endpgm
declare hidden void @release(ptr addrspace(1)) #0

define amdgpu_kernel void @read_then_release(ptr addrspace(1) %rec) #0 {
  %p1 = getelementptr inbounds i8, ptr addrspace(1) %rec, i64 64
  %p2 = getelementptr inbounds i8, ptr addrspace(1) %rec, i64 128
  %p3 = getelementptr inbounds i8, ptr addrspace(1) %rec, i64 192
  %a = load <16 x i32>, ptr addrspace(1) %rec, align 64, !invariant.load !0
  %b = load <16 x i32>, ptr addrspace(1) %p1, align 64, !invariant.load !0
  %c = load <16 x i32>, ptr addrspace(1) %p2, align 64, !invariant.load !0
  %d = load <16 x i32>, ptr addrspace(1) %p3, align 64, !invariant.load !0
  call void @release(ptr addrspace(1) %rec)
  call void asm sideeffect "; use $0", "s"(<16 x i32> %a)
  call void asm sideeffect "; use $0", "s"(<16 x i32> %b)
  call void asm sideeffect "; use $0", "s"(<16 x i32> %c)
  call void asm sideeffect "; use $0", "s"(<16 x i32> %d)
  ret void
}

attributes #0 = { nounwind }

!0 = !{}
