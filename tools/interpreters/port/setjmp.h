// For Xtensa: see xtensawin.S. Compiled machine code reserves 17 words.

typedef int jmp_buf[17];

int setjmp(jmp_buf buffer) __attribute__((returns_twice));
void longjmp(jmp_buf buffer, int value) __attribute__((noreturn));
