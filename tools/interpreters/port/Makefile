# MicroPython as a static Linux program for processors that no package of it serves. It is built
# from ports/bare in MicroPython's source, given ARCH, CROSS_COMPILE and LIBC_HEADERS.

include ../../py/mkenv.mk
.DEFAULT_GOAL := $(BUILD)/micropython
include $(TOP)/py/py.mk

CFLAGS_rv32imc = -march=rv32imac -mabi=ilp32
CFLAGS_xtensawin = -mlongcalls -mtext-section-literals
CFLAGS += $(CFLAGS_$(ARCH)) -I. -I$(TOP) -I$(BUILD) -isystem $(LIBC_HEADERS)
CFLAGS += -std=gnu99 -ffreestanding -ffunction-sections -fdata-sections -DNDEBUG -O1
CSUPEROPT =

SRC_C = main.c linux.c arithmetic.c
SRC_C += $(addprefix shared/, libc/string0.c libc/printf.c runtime/gchelper_generic.c)
SRC_C += $(addprefix extmod/, modbinascii.c modjson.c modos.c modtime.c moductypes.c)
SRC_C += $(addprefix extmod/, vfs.c vfs_posix.c vfs_posix_file.c vfs_reader.c)
SRC_QSTR += $(SRC_C)
SRC_LIB = $(addprefix lib/libm/, math.c fmodf.c nearbyintf.c ef_sqrt.c) lib/uzlib/crc32.c

OBJ = $(PY_CORE_O) $(addprefix $(BUILD)/, $(SRC_C:.c=.o) $(SRC_LIB:.c=.o) $(ARCH).o)

# Machine code that is loaded gets the runtime's functions behind thunks: see xtensawin.S.
ifeq ($(ARCH), xtensawin)
$(BUILD)/py/persistentcode.o: CFLAGS += -Dmp_fun_table=windowed_fun_table
endif

$(BUILD)/micropython: $(OBJ)
	$(CC) $(CFLAGS_$(ARCH)) -nostdlib -static -Wl,--gc-sections -o $@ $^ -lgcc

include $(TOP)/py/mkrules.mk
