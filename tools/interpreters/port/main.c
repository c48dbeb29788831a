// The part of the unix port's command line that the tests use:
//
//     micropython -c PROGRAM
//     MICROPYPATH=FOLDERS micropython -X heapsize=BYTES -m MODULE ARGUMENTS...

#include <string.h>
#include <unistd.h>

#include "extmod/vfs.h"
#include "extmod/vfs_posix.h"
#include "py/builtin.h"
#include "py/compile.h"
#include "py/gc.h"
#include "py/runtime.h"
#include "py/stackctrl.h"
#include "shared/runtime/gchelper.h"

static const char RUN_MODULE[] =
    "import sys\n"
    "sys.path[:] = sys.argv.pop().split(':')\n"
    "__import__(sys.argv[0], None, None, False)\n";  // False makes it __main__

static char heap[16 << 20];

static void print_error(void *unused, const char *text, size_t size) { write(2, text, size); }
static const mp_print_t standard_error = {NULL, print_error};

static const char *after(const char *prefix, char **texts) {
    for (; *texts; texts++) {
        if (!strncmp(*texts, prefix, strlen(prefix))) {
            return *texts + strlen(prefix);
        }
    }
    return "";
}

static size_t heap_size(char **argv) {
    size_t size = 0;
    for (const char *digit = after("heapsize=", argv); *digit; digit++) {
        size = 10 * size + *digit - '0';
    }
    return size && size < sizeof(heap) ? size : sizeof(heap);
}

static void append_argument(const char *text) {
    mp_obj_list_append(mp_sys_argv, mp_obj_new_str_from_cstr(text));
}

static void run(int argc, char **argv) {
    mp_obj_t mount[] = {mp_call_function_0(MP_OBJ_FROM_PTR(&mp_type_vfs_posix)),
                        MP_OBJ_NEW_QSTR(MP_QSTR__slash_)};
    mp_vfs_mount(2, mount, (mp_map_t *)&mp_const_empty_map);
    MP_STATE_VM(vfs_cur) = MP_STATE_VM(vfs_mount_table);

    const char *program = argv[2];
    if (strcmp(argv[1], "-c")) {
        program = RUN_MODULE;
        for (int i = 4; i < argc; i++) {
            append_argument(argv[i]);
        }
        append_argument(after("MICROPYPATH=", argv + argc + 1));  // the environment follows
    }
    mp_lexer_t *lexer = mp_lexer_new_from_str_len(MP_QSTR__lt_stdin_gt_, program, strlen(program), 0);
    mp_parse_compile_execute(lexer, MP_PARSE_FILE_INPUT, mp_globals_get(), mp_locals_get());
}

// `stack` holds the number of arguments, the arguments and the environment.
void start(char **stack) {
    int argc = (int)stack[0];
    if (argc < 3) {
        _exit(2);
    }
    mp_stack_set_top(stack);
    mp_stack_set_limit(1 << 20);
    gc_init(heap, heap + heap_size(stack + 1));
    mp_init();
    nlr_buf_t nlr;
    if (nlr_push(&nlr)) {
        mp_obj_print_exception(&standard_error, MP_OBJ_FROM_PTR(nlr.ret_val));
        _exit(1);
    }
    run(argc, stack + 1);
    _exit(0);
}

void gc_collect(void) {
    gc_collect_start();
    gc_helper_collect_regs_and_stack();
    gc_collect_end();
}

void nlr_jump_fail(void *exception) {
    mp_printf(&standard_error, "uncaught NLR\n");
    _exit(1);
}

#ifdef __xtensa__
extern const void *windowed_target;
void call_windowed(void);

// Every address is called at once, but for a generator's start, which machine code jumps to.
void *callable(const void *code, const char *caller) {
    if (!strcmp(caller, "mp_obj_fun_native_get_generator_start")) {
        return (void *)code;
    }
    windowed_target = code;
    return call_windowed;
}
#endif
