/* qemu-user lacks this system call, by which the checker reads its own process without a fault.
 * scripts/arm links this in its place. A write to a pipe fails for the same addresses. */
#include <fcntl.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PIECE_BYTES = 4096 };

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
ssize_t process_vm_readv(pid_t process, const struct iovec *into, unsigned long into_count,
                         const struct iovec *from, unsigned long from_count, unsigned long flags)
{
    int ends[2];
    if (process != getpid() || into_count != 1 || from_count != 1)
        return syscall(SYS_process_vm_readv, process, into, into_count, from, from_count, flags);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    size_t done = 0;
    while (done < from->iov_len) {
        uintptr_t next = (uintptr_t)from->iov_base + done;
        size_t size = MIN(from->iov_len - done, PIECE_BYTES - next % PIECE_BYTES);
        if (syscall(SYS_write, ends[1], next, size) < 0)
            break;
        done += read(ends[0], (char *)into->iov_base + done, size);
    }
    close(ends[0]);
    close(ends[1]);
    return done ? (ssize_t)done : -1;
}
