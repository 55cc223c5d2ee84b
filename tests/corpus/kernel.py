"""Programs that could tell a tracer by its breakpoints or its system calls."""

from tests.corpus.program import Program

BUSY = "for (volatile int n = 0; n < 30; n++);"
"""Long enough for `auto` to change steppers."""

SYSTEM_CALL = r"""
    #include <sys/syscall.h>
    long ask(long number, long first, void *second, long third) {
    #ifdef __x86_64__
        asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    #else
        asm volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third) : "memory");
    #endif
        return number;
    }
"""

PROGRAMS = {
    "seccomp": Program(
        r"""
        #include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        #define ALLOW(n) BPF_JUMP(BPF_JMP | BPF_JEQ, n, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)
        struct sock_filter rules[] = {
            BPF_STMT(BPF_LD | BPF_ABS, 0), ALLOW(SYS_read), ALLOW(SYS_write), ALLOW(SYS_exit_group),
            BPF_STMT(BPF_RET, SECCOMP_RET_KILL),
        };
        int main(void) {
            char text[4];
            struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
        """
        + BUSY
        + "write(1, text, read(0, text, 4)); return 3; }",
        ("exit", 3),
        input=b"abc\n",
    ),
    "reads_its_code": Program(
        r"""
        #include <sys/mman.h>
        int add(int a, int b) { return a + b; }
        int main(void) {
            volatile int size = 24;
            int (*copy)(int, int) = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            add(1, 2);
            for (int n = 0; n < 8; n++) printf("%02x\n", ((unsigned char *)add)[n]);
            write(1, add, 8);
            memcpy(copy, add, size);
            return copy(3, 4);
        }
        """,
        ("exit", 7),
    ),
    "rewrites_its_code": Program(
        r"""
        #include <sys/mman.h>
        int answer(void) { return puts("old"); }
        int main(void) {
            volatile int size = 24;
            char code[24] = "\xb8\x2a\0\0\0\xc3";
            answer();
        """
        + BUSY
        + r"""
            mprotect((void *)((long)answer & -4096), 4096, 7);
            memcpy(answer, code, size);
            mprotect((void *)((long)answer & -4096), 4096, 5);
            printf("%d\n", answer());
            return memcmp(answer, code, size);
        }
        """
    ),
    "restarted_system_call": Program(
        SYSTEM_CALL
        + r"""
        int main(void) {
            int ends[2];
            char text[4];
            pipe(ends);
            if (!fork()) usleep(400000), _exit(0);
            if (!fork()) usleep(800000), write(ends[1], "abc", 3), _exit(0);
            return ask(SYS_read, ends[0], text, 4);
        }
        """,
        ("exit", 3),
        repeatable=False,
    ),
    "system_call_awaits_a_thread": Program(
        SYSTEM_CALL
        + r"""
        #include <pthread.h>
        int ends[2];
        void *later(void *unused) { usleep(300000); write(ends[1], "x", 1); }
        int main(void) {
            pthread_t other;
            char letter;
            pipe(ends);
            pthread_create(&other, 0, later, 0);
            return ask(SYS_read, ends[0], &letter, 1);
        }
        """,
        ("exit", 1),
        ("-pthread",),
        repeatable=False,
    ),
}
