"""Children, threads and streams."""

from tests.corpus.program import Program

PROGRAMS = {
    "fork": Program(r"""
        #include <sys/wait.h>
        int twice(int n) { return 2 * n; }
        int in_child(void) { return twice(21); }
        int main(void) {
            int status;
            twice(1);
            if (fork() == 0) _exit(in_child());
            wait(&status);
            printf("child %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
            return twice(0);
        }
    """),
    "system": Program(r"""
        int main(void) {
            puts("before");
            int status = system("echo inside; exit 4");
            printf("after %d\n", WEXITSTATUS(status));
            return 0;
        }
    """),
    "popen": Program(r"""
        int main(void) {
            char line[16];
            FILE *child = popen("echo piped", "r");
            fputs(fgets(line, sizeof line, child), stdout);
            return pclose(child);
        }
    """),
    "exec": Program(r"""
        void replace(void) { execl("/bin/true", "true", (char *)0); }
        int main(void) { replace(); return 1; }
    """),
    "failed_exec": Program(
        r"""
        int main(void) { execl("/nonexistent/program", "program", (char *)0); return 6; }
        """,
        ("exit", 6),
    ),
    "threads": Program(
        r"""
        #include <pthread.h>
        int square(int n) { return n * n; }
        void *worker(void *result) { *(int *)result = square(7); return 0; }
        int main(void) {
            int mine = square(2), theirs;
            pthread_t thread;
            pthread_create(&thread, 0, worker, &theirs);
            mine += square(3);
            pthread_join(thread, 0);
            printf("%d %d\n", mine, theirs);
            return 0;
        }
        """,
        flags=("-pthread",),
    ),
    "busy_threads": Program(
        r"""
        #include <pthread.h>
        int square(int n) { return n * n; }
        void *worker(void *unused) { for (int i = 0; i < 9; i++) square(i); return 0; }
        int main(void) {
            pthread_t threads[8];
            for (int i = 0; i < 8; i++) { pthread_create(&threads[i], 0, worker, 0); square(i); }
            for (int i = 0; i < 8; i++) pthread_join(threads[i], 0);
            return 0;
        }
        """,
        flags=("-pthread",),
        repeatable=False,
    ),
    "spin_on_a_thread": Program(
        r"""
        #include <pthread.h>
        volatile int asked, answered;
        void *worker(void *unused) { while (!asked) {} answered = 1; return 0; }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, 0, worker, 0);
            asked = 1;
            while (!answered) {}
            return pthread_join(thread, 0);
        }
        """,
        flags=("-pthread",),
        repeatable=False,
    ),
    "crash_in_a_thread": Program(
        r"""
        #include <pthread.h>
        void *worker(void *nowhere) { *(int *)nowhere = 1; return 0; }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, 0, worker, 0);
            return pthread_join(thread, 0);
        }
        """,
        ("signal", "SIGSEGV"),
        flags=("-pthread",),
        repeatable=False,
    ),
    "exit_in_a_thread": Program(
        r"""
        #include <pthread.h>
        void *worker(void *unused) { exit(3); }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, 0, worker, 0);
            for (;;) {}
        }
        """,
        ("exit", 3),
        flags=("-pthread",),
        repeatable=False,
    ),
    "exec_in_a_thread": Program(
        r"""
        #include <pthread.h>
        void *worker(void *unused) { execl("/bin/true", "true", (char *)0); }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, 0, worker, 0);
            pause();
        }
        """,
        flags=("-pthread",),
        repeatable=False,
    ),
    "copy_input": Program(
        r"""
        int main(void) {
            char buffer[128];
            int count;
            while ((count = read(0, buffer, sizeof buffer)) > 0) write(1, buffer, count);
            return 0;
        }
        """,
        input=bytes(range(256)) + b"\r\n\x04\x03'\"\\\n",
    ),
    "prompt": Program(
        r"""
        int main(void) {
            int number = 0;
            puts("Your number?");
            scanf("%d", &number);
            printf("Twice that is %d\n", 2 * number);
            return 0;
        }
        """,
        input=b"617\n",
    ),
    "debugger_talk": Program(r"""
        int main(void) {
            puts("*stopped,reason=\"exited-normally\"\n1^done\n^error,msg=\"no\"\n(gdb) ");
            fputs("^exit\n~\"unfinished", stderr);
            getpid();
            return 0;
        }
    """),
    "flood_of_output": Program(r"""
        char text[200000];
        int main(void) {
            memset(text, 'x', sizeof text);
            fwrite(text, 1, sizeof text, stdout);
            fwrite(text, 1, sizeof text, stderr);
            return 0;
        }
    """),
}
