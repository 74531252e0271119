#!/bin/sh
# Runs the C and C++ test programs as gcc, g++ or clang builds them, so that their expected values are not ours alone.
set -eu
binary=$(mktemp)
trap 'rm -f "$binary"' EXIT
for program in "$(dirname "$0")"/../suite/c/programs/*.c*; do
    case $program in
        *.c) gcc -std=gnu11 -w "$program" -o "$binary" -lm ;;
        */modern.cu | */deduction.cu) g++ -std=c++20 -w -x c++ "$program" -o "$binary" ;;
        */constants.cu) clang --driver-mode=g++ -std=c++20 -w -x c++ "$program" -o "$binary" ;;
        *) g++ -std=c++17 -w -include initializer_list -include new -x c++ "$program" -o "$binary" ;;
    esac
    "$binary" || { echo "in $program"; exit 1; }
done
