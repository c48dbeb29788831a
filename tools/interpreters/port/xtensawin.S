// The program's entry and its system calls, and thunks between two calling conventions.
//
// An ESP32's machine code calls with register windows. Debian's only Xtensa compiler is for the
// ESP8266, which has none: its C calls with call0. So all C runs in one window and all loaded code
// in the next, eight registers on. When loaded code calls C, its registers are put in a record on
// the stack, and its window is left. Windows thus never nest, and are never spilled.

// The assembler does not know the windowed instructions.
#define ENTRY .byte 0x36, 0x01, 0x00     // entry a1, 0
#define RETW .byte 0x90, 0x00, 0x00
#define CALLX8_A8 .byte 0xe0, 0x08, 0x00

// A record holds a0 to a8, at the places where loaded code expects them in a jmp_buf.
#define C_STACK 36    // then C's stack pointer, as it was when C called the loaded code
#define RECORD 40
#define FUNCTION 40   // on the stack, the C function to call follows
#define FRAME 48

#define CONSTANTS 3   // None, False and True begin MicroPython's table, and functions follow
#define SETJMP 49     // the last that compiled Python calls

.macro store base, offset, registers:vararg
    .set at, \offset
    .irp register, \registers
    s32i \register, \base, at
    .set at, at + 4
    .endr
.endm

.macro load base, offset, registers:vararg
    .set at, \offset
    .irp register, \registers
    l32i \register, \base, at
    .set at, at + 4
    .endr
.endm

.macro function name
    .literal_position
    .align 4
\name:
.endm

    .global _start, trap, setjmp, longjmp, call_windowed, windowed_target, windowed_fun_table
    .lcomm windowed_target, 4
    .text

function _start
    mov a2, a1
    call0 start

function trap
    mov a8, a7
    mov a7, a3
    mov a3, a4
    mov a4, a5
    mov a5, a6
    mov a6, a7
    syscall
    ret

// The ESP8266 cannot divide, but the emulated processor can: a2 = a2 / a3, or the remainder.
.macro division name, opcode
    .global \name
function \name
    .byte 0x30, 0x22, \opcode
    ret
.endm

    division __udivsi3, 0xc2
    division __divsi3, 0xd2
    division __umodsi3, 0xe2

function setjmp
    store a2, RECORD, a0, a1, a12, a13, a14, a15
    movi a2, 0
    ret

// Returns from setjmp with a3 at the buffer, which `resume` takes for a record.
function longjmp
    load a2, RECORD, a0, a1, a12, a13, a14, a15
    mov a4, a2
    mov a2, a3
    mov a3, a4
    ret

// C calls windowed_target, with four arguments.
function call_windowed
    addi a1, a1, -32
    store a1, 0, a0, a12, a13, a14, a15
    mov a10, a2
    mov a11, a3
    mov a12, a4
    mov a13, a5
    movi a8, windowed_target
    l32i a8, a8, 0
    CALLX8_A8
    mov a2, a10
    load a1, 0, a0, a12, a13, a14, a15
    addi a1, a1, 32
    ret

// Loaded code has called a thunk, which put the address of a C function's address in a9. No
// `entry` has turned the window, so the arguments are in a10 to a15 and a8 leads back.
function call_c
    l32i a9, a9, 0
    addi a1, a1, -FRAME
    s32i a9, a1, FUNCTION
    addi a9, a1, FRAME
    store a1, 0, a0, a9, a2, a3, a4, a5, a6, a7, a8
    mov a2, a10
    mov a3, a11
    mov a4, a12
    mov a5, a13
    mov a6, a14
    mov a7, a15
    movi a0, 1f + 0x80000000   // as if call8 had come from there
    RETW
1:  s32i a1, a9, C_STACK
    mov a1, a9
    mov a2, a10
    mov a3, a11
    mov a4, a12
    mov a5, a13
    mov a6, a14
    mov a7, a15
    l32i a8, a1, FUNCTION
    callx0 a8
    mov a3, a1
resume:   // with the result in a2 and the record at a3
    mov a10, a2
    mov a11, a3
    l32i a1, a3, C_STACK
    movi a8, reenter
    CALLX8_A8

function reenter
    ENTRY
    mov a10, a2
    mov a9, a3
    load a9, 0, a0, a1, a2, a3, a4, a5, a6, a7, a8
    slli a8, a8, 2   // the top two bits hold the size of the call's window
    srli a8, a8, 2
    jx a8

// The record on the stack will not outlast this call, so longjmp must find a copy.
function windowed_setjmp
    .irp at, 0, 4, 8, 12, 16, 20, 24, 28, 32, C_STACK
    l32i a3, a1, \at
    s32i a3, a2, \at
    .endr
    movi a3, resume
    s32i a3, a2, RECORD
    movi a2, 0
    ret

.macro thunk slot
function thunk\@
    movi a9, \slot
    j call_c
    .pushsection .rodata
    .word thunk\@
    .popsection
.endm

    .pushsection .rodata
    .align 4
setjmp_slot:
    .word windowed_setjmp
windowed_fun_table:
    .word 6, 14, 30   // None, False and True, as objects
    .popsection

    .set index, CONSTANTS
    .rept SETJMP - CONSTANTS
    thunk mp_fun_table+4*index
    .set index, index + 1
    .endr
    thunk setjmp_slot
