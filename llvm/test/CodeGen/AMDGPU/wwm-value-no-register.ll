; RUN: not llc -mtriple=amdgpu9.00-amd-amdhsa -verify-machineinstrs -filetype=null %s 2>&1 | FileCheck --implicit-check-not=error %s

; A whole-wave value needs a VGPR that is unused in the whole function, and
; arguments fill the budget.

; CHECK: error: {{.*}}register budget has no room for a whole-wave value in function 'many_arguments'
define <16 x i32> @many_arguments(<16 x i32> %args) "amdgpu-num-vgpr"="16" {
  %x = extractelement <16 x i32> %args, i32 0
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
  %shifted = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %all, i32 273, i32 15, i32 15, i1 false)
  %first = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %shifted)
  %result = insertelement <16 x i32> %args, i32 %first, i32 0
  ret <16 x i32> %result
}
