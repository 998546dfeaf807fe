# Also a custom project, with a program that calls it.
cmake_minimum_required(VERSION 3.19)
project(gather_sum CXX)
find_package(ASC REQUIRED)

npu_op_package(sums TYPE RUN)
npu_op_code_gen(SRC op_host/gather_sum.cpp PACKAGE sums OUT_DIR ${ASCEND_AUTOGEN_PATH})
file(GLOB generated ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)
npu_op_library(cust_opapi ACLNN ${generated})
npu_op_library(cust_optiling TILING op_host/gather_sum.cpp)
npu_op_kernel_options(kernels ALL OPTIONS -DBASE=1000)
npu_op_kernel_library(kernels SRC_BASE ${CMAKE_CURRENT_SOURCE_DIR}/op_kernel TILING_LIBRARY cust_optiling)
npu_op_package_add(sums LIBRARY cust_opapi cust_optiling kernels)
