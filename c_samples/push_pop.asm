; Push 1, 2, 3 and pop them
; Watch each push lower rsp by 8. A pop raises rsp and leaves memory as it was.

global main

section .text
main:
    push 1
    push 2
    push 3
    pop rax                 ; 3: last in, first out
    pop rcx                 ; 2
    pop rdx                 ; 1
    mov rax, 0
    ret

section .note.GNU-stack noalloc noexec nowrite progbits
