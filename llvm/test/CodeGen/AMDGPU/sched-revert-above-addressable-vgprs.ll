; RUN: llc -mtriple=amdgpu12.01-amd-amdhsa -verify-machineinstrs < %s | FileCheck %s

; The loop fits as it is written. The scheduler runs all the WMMAs first, which
; takes more VGPRs than a wave can name. That order has to be undone, although
; the SIMD would have room for more than the fewest waves that are asked for.

; CHECK: ; ScratchSize: 0
define amdgpu_kernel void @tiles(ptr addrspace(3) %lds, ptr addrspace(1) %out, i32 %n) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr [288 x i8], ptr addrspace(3) %lds, i32 %id
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum0 = phi <8 x float> [ zeroinitializer, %entry ], [ %sum28, %loop ]
  %sum1 = phi <8 x float> [ zeroinitializer, %entry ], [ %sum29, %loop ]
  %sum2 = phi <8 x float> [ zeroinitializer, %entry ], [ %sum30, %loop ]
  %sum3 = phi <8 x float> [ zeroinitializer, %entry ], [ %sum31, %loop ]
  fence syncscope("workgroup") seq_cst
  %pa0 = getelementptr i8, ptr addrspace(3) %row, i32 0
  %a0 = load <2 x i32>, ptr addrspace(3) %pa0
  %p0 = getelementptr i8, ptr addrspace(3) %row, i32 2304
  %b0 = load <2 x i32>, ptr addrspace(3) %p0
  %c0 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a0, i1 true, <2 x i32> %b0, <8 x i32> zeroinitializer, i1 false)
  %f0 = sitofp <8 x i32> %c0 to <8 x float>
  %sum4 = fadd <8 x float> %sum0, %f0
  %p1 = getelementptr i8, ptr addrspace(3) %row, i32 4608
  %b1 = load <2 x i32>, ptr addrspace(3) %p1
  %c1 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a0, i1 true, <2 x i32> %b1, <8 x i32> zeroinitializer, i1 false)
  %f1 = sitofp <8 x i32> %c1 to <8 x float>
  %sum5 = fadd <8 x float> %sum1, %f1
  %p2 = getelementptr i8, ptr addrspace(3) %row, i32 6912
  %b2 = load <2 x i32>, ptr addrspace(3) %p2
  %c2 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a0, i1 true, <2 x i32> %b2, <8 x i32> zeroinitializer, i1 false)
  %f2 = sitofp <8 x i32> %c2 to <8 x float>
  %sum6 = fadd <8 x float> %sum2, %f2
  %p3 = getelementptr i8, ptr addrspace(3) %row, i32 9216
  %b3 = load <2 x i32>, ptr addrspace(3) %p3
  %c3 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a0, i1 true, <2 x i32> %b3, <8 x i32> zeroinitializer, i1 false)
  %f3 = sitofp <8 x i32> %c3 to <8 x float>
  %sum7 = fadd <8 x float> %sum3, %f3
  %pa1 = getelementptr i8, ptr addrspace(3) %row, i32 16
  %a1 = load <2 x i32>, ptr addrspace(3) %pa1
  %p4 = getelementptr i8, ptr addrspace(3) %row, i32 2320
  %b4 = load <2 x i32>, ptr addrspace(3) %p4
  %c4 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a1, i1 true, <2 x i32> %b4, <8 x i32> zeroinitializer, i1 false)
  %f4 = sitofp <8 x i32> %c4 to <8 x float>
  %sum8 = fadd <8 x float> %sum4, %f4
  %p5 = getelementptr i8, ptr addrspace(3) %row, i32 4624
  %b5 = load <2 x i32>, ptr addrspace(3) %p5
  %c5 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a1, i1 true, <2 x i32> %b5, <8 x i32> zeroinitializer, i1 false)
  %f5 = sitofp <8 x i32> %c5 to <8 x float>
  %sum9 = fadd <8 x float> %sum5, %f5
  %p6 = getelementptr i8, ptr addrspace(3) %row, i32 6928
  %b6 = load <2 x i32>, ptr addrspace(3) %p6
  %c6 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a1, i1 true, <2 x i32> %b6, <8 x i32> zeroinitializer, i1 false)
  %f6 = sitofp <8 x i32> %c6 to <8 x float>
  %sum10 = fadd <8 x float> %sum6, %f6
  %p7 = getelementptr i8, ptr addrspace(3) %row, i32 9232
  %b7 = load <2 x i32>, ptr addrspace(3) %p7
  %c7 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a1, i1 true, <2 x i32> %b7, <8 x i32> zeroinitializer, i1 false)
  %f7 = sitofp <8 x i32> %c7 to <8 x float>
  %sum11 = fadd <8 x float> %sum7, %f7
  %pa2 = getelementptr i8, ptr addrspace(3) %row, i32 32
  %a2 = load <2 x i32>, ptr addrspace(3) %pa2
  %p8 = getelementptr i8, ptr addrspace(3) %row, i32 2336
  %b8 = load <2 x i32>, ptr addrspace(3) %p8
  %c8 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a2, i1 true, <2 x i32> %b8, <8 x i32> zeroinitializer, i1 false)
  %f8 = sitofp <8 x i32> %c8 to <8 x float>
  %sum12 = fadd <8 x float> %sum8, %f8
  %p9 = getelementptr i8, ptr addrspace(3) %row, i32 4640
  %b9 = load <2 x i32>, ptr addrspace(3) %p9
  %c9 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a2, i1 true, <2 x i32> %b9, <8 x i32> zeroinitializer, i1 false)
  %f9 = sitofp <8 x i32> %c9 to <8 x float>
  %sum13 = fadd <8 x float> %sum9, %f9
  %p10 = getelementptr i8, ptr addrspace(3) %row, i32 6944
  %b10 = load <2 x i32>, ptr addrspace(3) %p10
  %c10 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a2, i1 true, <2 x i32> %b10, <8 x i32> zeroinitializer, i1 false)
  %f10 = sitofp <8 x i32> %c10 to <8 x float>
  %sum14 = fadd <8 x float> %sum10, %f10
  %p11 = getelementptr i8, ptr addrspace(3) %row, i32 9248
  %b11 = load <2 x i32>, ptr addrspace(3) %p11
  %c11 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a2, i1 true, <2 x i32> %b11, <8 x i32> zeroinitializer, i1 false)
  %f11 = sitofp <8 x i32> %c11 to <8 x float>
  %sum15 = fadd <8 x float> %sum11, %f11
  %pa3 = getelementptr i8, ptr addrspace(3) %row, i32 48
  %a3 = load <2 x i32>, ptr addrspace(3) %pa3
  %p12 = getelementptr i8, ptr addrspace(3) %row, i32 2352
  %b12 = load <2 x i32>, ptr addrspace(3) %p12
  %c12 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a3, i1 true, <2 x i32> %b12, <8 x i32> zeroinitializer, i1 false)
  %f12 = sitofp <8 x i32> %c12 to <8 x float>
  %sum16 = fadd <8 x float> %sum12, %f12
  %p13 = getelementptr i8, ptr addrspace(3) %row, i32 4656
  %b13 = load <2 x i32>, ptr addrspace(3) %p13
  %c13 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a3, i1 true, <2 x i32> %b13, <8 x i32> zeroinitializer, i1 false)
  %f13 = sitofp <8 x i32> %c13 to <8 x float>
  %sum17 = fadd <8 x float> %sum13, %f13
  %p14 = getelementptr i8, ptr addrspace(3) %row, i32 6960
  %b14 = load <2 x i32>, ptr addrspace(3) %p14
  %c14 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a3, i1 true, <2 x i32> %b14, <8 x i32> zeroinitializer, i1 false)
  %f14 = sitofp <8 x i32> %c14 to <8 x float>
  %sum18 = fadd <8 x float> %sum14, %f14
  %p15 = getelementptr i8, ptr addrspace(3) %row, i32 9264
  %b15 = load <2 x i32>, ptr addrspace(3) %p15
  %c15 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a3, i1 true, <2 x i32> %b15, <8 x i32> zeroinitializer, i1 false)
  %f15 = sitofp <8 x i32> %c15 to <8 x float>
  %sum19 = fadd <8 x float> %sum15, %f15
  %pa4 = getelementptr i8, ptr addrspace(3) %row, i32 64
  %a4 = load <2 x i32>, ptr addrspace(3) %pa4
  %p16 = getelementptr i8, ptr addrspace(3) %row, i32 2368
  %b16 = load <2 x i32>, ptr addrspace(3) %p16
  %c16 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a4, i1 true, <2 x i32> %b16, <8 x i32> zeroinitializer, i1 false)
  %f16 = sitofp <8 x i32> %c16 to <8 x float>
  %sum20 = fadd <8 x float> %sum16, %f16
  %p17 = getelementptr i8, ptr addrspace(3) %row, i32 4672
  %b17 = load <2 x i32>, ptr addrspace(3) %p17
  %c17 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a4, i1 true, <2 x i32> %b17, <8 x i32> zeroinitializer, i1 false)
  %f17 = sitofp <8 x i32> %c17 to <8 x float>
  %sum21 = fadd <8 x float> %sum17, %f17
  %p18 = getelementptr i8, ptr addrspace(3) %row, i32 6976
  %b18 = load <2 x i32>, ptr addrspace(3) %p18
  %c18 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a4, i1 true, <2 x i32> %b18, <8 x i32> zeroinitializer, i1 false)
  %f18 = sitofp <8 x i32> %c18 to <8 x float>
  %sum22 = fadd <8 x float> %sum18, %f18
  %p19 = getelementptr i8, ptr addrspace(3) %row, i32 9280
  %b19 = load <2 x i32>, ptr addrspace(3) %p19
  %c19 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a4, i1 true, <2 x i32> %b19, <8 x i32> zeroinitializer, i1 false)
  %f19 = sitofp <8 x i32> %c19 to <8 x float>
  %sum23 = fadd <8 x float> %sum19, %f19
  %pa5 = getelementptr i8, ptr addrspace(3) %row, i32 80
  %a5 = load <2 x i32>, ptr addrspace(3) %pa5
  %p20 = getelementptr i8, ptr addrspace(3) %row, i32 2384
  %b20 = load <2 x i32>, ptr addrspace(3) %p20
  %c20 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a5, i1 true, <2 x i32> %b20, <8 x i32> zeroinitializer, i1 false)
  %f20 = sitofp <8 x i32> %c20 to <8 x float>
  %sum24 = fadd <8 x float> %sum20, %f20
  %p21 = getelementptr i8, ptr addrspace(3) %row, i32 4688
  %b21 = load <2 x i32>, ptr addrspace(3) %p21
  %c21 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a5, i1 true, <2 x i32> %b21, <8 x i32> zeroinitializer, i1 false)
  %f21 = sitofp <8 x i32> %c21 to <8 x float>
  %sum25 = fadd <8 x float> %sum21, %f21
  %p22 = getelementptr i8, ptr addrspace(3) %row, i32 6992
  %b22 = load <2 x i32>, ptr addrspace(3) %p22
  %c22 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a5, i1 true, <2 x i32> %b22, <8 x i32> zeroinitializer, i1 false)
  %f22 = sitofp <8 x i32> %c22 to <8 x float>
  %sum26 = fadd <8 x float> %sum22, %f22
  %p23 = getelementptr i8, ptr addrspace(3) %row, i32 9296
  %b23 = load <2 x i32>, ptr addrspace(3) %p23
  %c23 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a5, i1 true, <2 x i32> %b23, <8 x i32> zeroinitializer, i1 false)
  %f23 = sitofp <8 x i32> %c23 to <8 x float>
  %sum27 = fadd <8 x float> %sum23, %f23
  %pa6 = getelementptr i8, ptr addrspace(3) %row, i32 96
  %a6 = load <2 x i32>, ptr addrspace(3) %pa6
  %p24 = getelementptr i8, ptr addrspace(3) %row, i32 2400
  %b24 = load <2 x i32>, ptr addrspace(3) %p24
  %c24 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a6, i1 true, <2 x i32> %b24, <8 x i32> zeroinitializer, i1 false)
  %f24 = sitofp <8 x i32> %c24 to <8 x float>
  %sum28 = fadd <8 x float> %sum24, %f24
  %p25 = getelementptr i8, ptr addrspace(3) %row, i32 4704
  %b25 = load <2 x i32>, ptr addrspace(3) %p25
  %c25 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a6, i1 true, <2 x i32> %b25, <8 x i32> zeroinitializer, i1 false)
  %f25 = sitofp <8 x i32> %c25 to <8 x float>
  %sum29 = fadd <8 x float> %sum25, %f25
  %p26 = getelementptr i8, ptr addrspace(3) %row, i32 7008
  %b26 = load <2 x i32>, ptr addrspace(3) %p26
  %c26 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a6, i1 true, <2 x i32> %b26, <8 x i32> zeroinitializer, i1 false)
  %f26 = sitofp <8 x i32> %c26 to <8 x float>
  %sum30 = fadd <8 x float> %sum26, %f26
  %p27 = getelementptr i8, ptr addrspace(3) %row, i32 9312
  %b27 = load <2 x i32>, ptr addrspace(3) %p27
  %c27 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <2 x i32> %a6, i1 true, <2 x i32> %b27, <8 x i32> zeroinitializer, i1 false)
  %f27 = sitofp <8 x i32> %c27 to <8 x float>
  %sum31 = fadd <8 x float> %sum27, %f27
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit

exit:
  store volatile <8 x float> %sum28, ptr addrspace(1) %out
  store volatile <8 x float> %sum29, ptr addrspace(1) %out
  store volatile <8 x float> %sum30, ptr addrspace(1) %out
  store volatile <8 x float> %sum31, ptr addrspace(1) %out
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,128" "amdgpu-waves-per-eu"="1,2" }
