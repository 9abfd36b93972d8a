# A robot with a race, which only other seeds than 0 show.

cmake_minimum_required(VERSION 3.22)
project(courier LANGUAGES C CXX)

find_package(rehearse REQUIRED)

rehearse_add_test(courier_test courier_test.cpp)
