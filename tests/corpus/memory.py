"""Unusual and damaged stacks."""

from tests.corpus.program import Program

PROGRAMS = {
    "alloca": Program(r"""
        #include <alloca.h>
        void leaf(void) { SHOW_RETURN_SLOT(); }
        void grow(int size) {
            char *block = alloca(size);
            REPORT("block", block);
            memset(block, 'x', size);
            leaf();
        }
        int main(void) { grow(200); getpid(); return 0; }
    """),
    "rep_stos": Program(r"""
        void fill(void) {
            char letters[40], *to = letters;
            unsigned long count = sizeof letters;
            __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"('z') : "memory");
        }
        int main(void) { fill(); return 0; }
    """),
    "pushf": Program(r"""
        int main(void) {
            unsigned long flags;
            for (int i = 0; i < 2; i++) {
                __asm__ volatile("pushf; pop %0; push %0; popf" : "=r"(flags));
                getpid();
            }
            return flags >> 8 & 1;  /* the trap flag */
        }
    """),
    "large_buffer": Program(r"""
        int main(void) {
            char block[100000];
            for (int i = 0; i < 4; i++) {
                memset(block, i & 1, sizeof block - i);
                block[50000] = 9;
                malloc(1 << 20);  /* changes the memory map, which takes a turn of gdb's */
                memset(block + 50000, i & 1, i + 1);
                write(1, block + 50000, 1);
            }
            return 0;
        }
    """),
    "code_on_the_stack": Program(
        r"""
        int main(void) {
            unsigned char code[] = {0xb8, 42, 0, 0, 0, 0xc3};  /* mov eax, 42; ret */
            SHOW(code);
            return ((int (*)(void))code)();
        }
        """,
        ("exit", 42),
        flags=("-z", "execstack"),
    ),
    "stack_exhaustion": Program(
        r"""
        #include <sys/resource.h>
        void down(void) { char ballast[16384]; ballast[0] = 1; down(); }
        int main(void) {
            struct rlimit small = {131072, 131072};
            setrlimit(RLIMIT_STACK, &small);
            down();
        }
        """,
        ("signal", "SIGSEGV"),
    ),
    "smashed_return": Program(
        r"""
        void victim(void) {
            char buffer[16];
            REPORT("returns_to", __builtin_return_address(0));
            read(0, buffer, (char *)__builtin_dwarf_cfa() - buffer);
            getpid();
        }
        void caller(void) { victim(); }
        int main(void) { caller(); return 0; }
        """,
        ("signal", "SIGSEGV"),
        input=b"A" * 64,
    ),
    "smashed_frame_pointer": Program(
        r"""
        void victim(void) { *(unsigned long *)__builtin_frame_address(0) = 0x41414140; }
        void caller(void) { volatile int local = 1; victim(); }
        int main(void) { caller(); return 0; }
        """,
        ("signal", "SIGSEGV"),
    ),
    "leave_into_data": Program(
        r"""
        unsigned long elsewhere[4];
        void victim(void) { *(void **)__builtin_frame_address(0) = elsewhere; }
        void caller(void) { volatile int local = 1; victim(); }
        int main(void) { caller(); return 0; }
        """,
        ("signal", "SIGSEGV"),
    ),
    "chain_of_returns": Program(
        r"""
        void first(void) { getpid(); }
        void second(void) { getpid(); }
        void last(void) { getpid(); _exit(9); }
        void victim(void) {
            void **slots = (void **)__builtin_frame_address(0) + 1;
            slots[0] = first, slots[1] = second, slots[2] = getppid, slots[3] = last;
        }
        int main(void) { victim(); }
        """,
        ("exit", 9),
    ),
    "end_of_a_mapping": Program(r"""
        #include <sys/mman.h>
        int main(void) {
            char *page = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            munmap(page + 4096, 4096);
            char word[] = "edge";
            strcpy(page + 4091, word);
            char *text = page + 4091, *beyond = page + 4096;
            getpid();
            return 0;
        }
    """),
}
