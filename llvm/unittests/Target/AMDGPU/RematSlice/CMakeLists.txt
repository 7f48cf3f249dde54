add_llvm_target_unittest(RematSliceTests
  RematSliceTest.cpp
  )
