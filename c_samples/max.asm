; A hand-written call, with its arguments on the stack
; Watch MAX find 2 at rbp+16 and 1 at rbp+24, and main remove them afterwards.

global main

section .text
main:
    push 1
    push 2
    call MAX
    add rsp, 16             ; the clean-up
    ret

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
