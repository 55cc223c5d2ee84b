; The same call without its clean-up, and the crash
; Watch main's ret: rsp is 16 bytes lower than at entry, so it takes the 2
; for a return address and jumps to 0x2.

global main

section .text
main:
    push 1
    push 2
    call MAX
    ret                     ; the 1 and the 2 are still on the stack

MAX:
    push rbp
    mov rbp, rsp
    mov rax, [rbp+16]       ; 2, pushed last
    mov rcx, [rbp+24]       ; 1, pushed first
    cmp rax, rcx
    jge .done
    mov rax, rcx
.done:
    pop rbp
    ret

section .note.GNU-stack noalloc noexec nowrite progbits
