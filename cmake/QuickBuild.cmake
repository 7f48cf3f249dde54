# Included into LLVM's own CMake project to shorten the first build: libraries
# that llc links but barely runs are compiled without optimization.

function(remat_skip_optimization directory)
  set(hot
    LLVMAMDGPUCodeGen LLVMAMDGPUDesc LLVMAMDGPUUtils LLVMAnalysis LLVMAsmParser
    LLVMCodeGen LLVMCodeGenTypes LLVMCore LLVMFileCheck LLVMMC LLVMMIRParser
    LLVMSelectionDAG LLVMSupport LLVMTargetParser
    LLVMTableGen LLVMTableGenBasic LLVMTableGenCommon obj.LLVMTableGenBasic
    obj.LLVMTableGenCommon llvm-tblgen)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(target IN_LIST hot OR NOT type MATCHES "^(EXECUTABLE|(STATIC|OBJECT)_LIBRARY)$")
      continue()
    endif()
    # They still share the optimized libraries' precompiled headers, which clang
    # would refuse over the optimization level alone.
    target_compile_options(${target} PRIVATE -O0
      "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-validate-pch>")
  endforeach()
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    remat_skip_optimization("${child}")
  endforeach()
endfunction()

# Adding the host's back end would name it in llvm-config.h, and so rebuild
# everything. Only the JIT asks for that name.
function(remat_forget variable access)
  if(access STREQUAL "MODIFIED_ACCESS")
    unset(${variable} PARENT_SCOPE)
  endif()
endfunction()
foreach(part TARGET TARGETINFO TARGETMC ASMPRINTER ASMPARSER DISASSEMBLER)
  variable_watch(LLVM_NATIVE_${part} remat_forget)
endforeach()

cmake_language(DEFER CALL remat_skip_optimization "${CMAKE_SOURCE_DIR}")
