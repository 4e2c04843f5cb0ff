#ifndef CDAE_KERNEL_CHECKSUM_H
#define CDAE_KERNEL_CHECKSUM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What the POSIX command `cksum` prints for the file's first `size` bytes, so that a shell script can make a sum that
 * this checks. False if they cannot be read. */
bool checksum_of(int file, off_t size, uint32_t *sum);

#endif
