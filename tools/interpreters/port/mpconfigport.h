// What the core needs of a board's MicroPython: 32-bit words, single floats and its machine code.

#include <alloca.h>
#include <stddef.h>
#include <stdint.h>

typedef intptr_t mp_int_t;
typedef uintptr_t mp_uint_t;
typedef long mp_off_t;

#define MICROPY_CONFIG_ROM_LEVEL (MICROPY_CONFIG_ROM_LEVEL_EXTRA_FEATURES)
#define MICROPY_LONGINT_IMPL (MICROPY_LONGINT_IMPL_MPZ)
#define MICROPY_FLOAT_IMPL (MICROPY_FLOAT_IMPL_FLOAT)
#define MICROPY_ENABLE_GC (1)
#define MICROPY_PERSISTENT_CODE_LOAD (1)
#define MICROPY_MODULE_OVERRIDE_MAIN_IMPORT (1)
#define MICROPY_VFS (1)
#define MICROPY_VFS_POSIX (1)
#define MICROPY_READER_VFS (1)
#define MICROPY_PY_BINASCII_CRC32 (1)
#define MICROPY_PY_SYS_PLATFORM "linux"

#define MICROPY_ENABLE_SCHEDULER (0)
#define MICROPY_HELPER_REPL (0)
#define MICROPY_KBD_EXCEPTION (0)
#define MICROPY_PY_BUILTINS_COMPLEX (0)
#define MICROPY_PY_BUILTINS_HELP (0)
#define MICROPY_PY_BUILTINS_INPUT (0)
#define MICROPY_PY_CMATH (0)
#define MICROPY_PY_DEFLATE (1)  // binascii.crc32 depends on it
#define MICROPY_PY_MATH (0)
#define MICROPY_PY_OS_STATVFS (0)
#define MICROPY_PY_SELECT (0)
#define MICROPY_PY_SYS_STDIO_BUFFER (0)

#define MP_SSIZE_MAX INTPTR_MAX
#define MP_STATE_PORT MP_STATE_VM

// As on an ESP32, machine code is copied out of the collector's heap and never freed.
void *commit_code(const void *code, size_t size);
#define MP_PLAT_COMMIT_EXEC(code, size, relocations) commit_code(code, size)

#ifdef __xtensa__
#define MICROPY_EMIT_XTENSAWIN (1)
#define MICROPY_NLR_SETJMP (1)
#define MICROPY_GCREGS_SETJMP (1)
void *callable(const void *code, const char *caller);
#define MICROPY_MAKE_POINTER_CALLABLE(code) callable(code, __func__)
#else
#define MICROPY_EMIT_RV32 (1)
#endif
