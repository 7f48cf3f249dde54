# An ordinary HIP project. Nothing in it knows of the series.
cmake_minimum_required(VERSION 3.21)
project(multiply LANGUAGES HIP)

add_executable(multiply main.hip)
