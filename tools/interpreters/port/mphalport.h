#include <errno.h>

#define mp_hal_ticks_cpu mp_hal_ticks_us

// No signal has a handler here, so no system call is interrupted.
#define MP_HAL_RETRY_SYSCALL(result, call, raise) \
    if ((result = call) == -1) { \
        int err = errno; \
        raise; \
    }
