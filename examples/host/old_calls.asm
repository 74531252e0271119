; Launches ../saxpy.c with the calls of CUDA 3.1, for NASM on x86-64 Linux:
; gpuc ../saxpy.c --emit nasm -o saxpy.inc && nasm -f elf64 old_calls.asm
; gpuc exec -- cc old_calls.o -lcuda -o old_calls && gpuc exec -- ./old_calls
default rel
global main

COUNT   equ 1000
THREADS equ 250

; Calls a function of the driver with up to four integers, and leaves if it fails.
%macro driver 1-5 0, 0, 0, 0
    extern %1
    pass rdi, %2
    pass rsi, %3
    pass rdx, %4
    pass rcx, %5
    call %1 wrt ..plt
    test eax, eax
    jnz failed
%endmacro

; A bare label stands for its address, which must be taken relative to the code.
%macro pass 2
    %ifid %2
        lea %1, [%2]
    %else
        mov %1, %2
    %endif
%endmacro

section .data
%include "saxpy.inc"
report   db "%s: the last of y is %g", 10, 0
failure  db "the driver failed with error %d", 10, 0
align 4
factor   dd 2.5

section .bss
context  resq 1
module   resq 1
kernel   resq 1
device_x resq 1
device_y resq 1
values   resd COUNT
name     resb 100

section .text
main:
    push rbx
    lea rbx, [values]
    xor eax, eax
.fill:
    cvtsi2ss xmm0, eax
    movss [rbx + 4 * rax], xmm0
    inc eax
    cmp eax, COUNT
    jb .fill

    driver cuInit, 0
    driver cuDeviceGetName, name, 100, 0
    driver cuCtxCreate, context, 0, 0
    driver cuModuleLoadData, module, saxpy_image
    driver cuModuleGetFunction, kernel, [module], saxpy_saxpy_name

    ; These calls' addresses have 32 bits. The high halves of the two variables stay zero.
    driver cuMemAlloc, device_x, 4 * COUNT
    driver cuMemAlloc, device_y, 4 * COUNT
    driver cuMemcpyHtoD, [device_x], values, 4 * COUNT
    driver cuMemcpyHtoD, [device_y], values, 4 * COUNT

    driver cuParamSeti, [kernel], (saxpy_saxpy_at_n), (COUNT)
    movss xmm0, [factor]
    driver cuParamSetf, [kernel], (saxpy_saxpy_at_a)
    driver cuParamSetv, [kernel], (saxpy_saxpy_at_x), device_x, 8
    driver cuParamSetv, [kernel], (saxpy_saxpy_at_y), device_y, 8
    driver cuParamSetSize, [kernel], (saxpy_saxpy_size)
    driver cuFuncSetBlockShape, [kernel], (THREADS), 1, 1
    driver cuLaunchGrid, [kernel], (COUNT / THREADS), 1
    driver cuMemcpyDtoH, values, [device_y], 4 * COUNT
    driver cuCtxDetach, [context]

    lea rdi, [report]
    lea rsi, [name]
    cvtss2sd xmm0, [rbx + 4 * (COUNT - 1)]
    xor ebx, ebx
    jmp finish
failed:
    lea rdi, [failure]
    mov esi, eax
    mov ebx, 1
finish:
    extern printf
    mov eax, 1
    call printf wrt ..plt
    mov eax, ebx
    pop rbx
    ret

section .note.GNU-stack noalloc noexec nowrite progbits
