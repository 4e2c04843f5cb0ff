/* CRC-32 with the high bit first, over the bytes and then their count. Every start checks its kernels, so it takes
 * eight bytes at a time, by Kounavis and Berry's slicing. */
#include "kernel/checksum.h"

#include <unistd.h>

/* of[k][b] is the CRC of the byte b followed by k zeros. */
typedef struct {
  uint32_t of[8][256];
} tables;

static uint32_t add_byte(const tables *t, uint32_t crc, unsigned char byte) {
  return crc << 8 ^ t->of[0][crc >> 24 ^ byte];
}

static void fill(tables *t) {
  const uint32_t polynomial = 0x04C11DB7;
  t->of[0][0] = 0;
  for (uint32_t b = 1; b < 256; b++)
    t->of[0][b] = t->of[0][b / 2] << 1 ^ (t->of[0][b / 2] >> 31 ^ (b & 1)) * polynomial;
  for (int k = 1; k < 8; k++)
    for (int b = 0; b < 256; b++) t->of[k][b] = add_byte(t, t->of[k - 1][b], 0);
}

static uint32_t add_bytes(const tables *t, uint32_t crc, const unsigned char *at, size_t count) {
  for (; count >= 8; count -= 8, at += 8)
    crc = t->of[7][at[0] ^ crc >> 24] ^ t->of[6][at[1] ^ (crc >> 16 & 0xFF)] ^ t->of[5][at[2] ^ (crc >> 8 & 0xFF)] ^
          t->of[4][at[3] ^ (crc & 0xFF)] ^ t->of[3][at[4]] ^ t->of[2][at[5]] ^ t->of[1][at[6]] ^ t->of[0][at[7]];
  for (; count > 0; count--) crc = add_byte(t, crc, *at++);
  return crc;
}

bool checksum_of(int file, off_t size, uint32_t *sum) {
  tables t;
  fill(&t);
  uint32_t crc = 0;
  unsigned char block[8192];
  for (off_t at = 0; at < size; at += (off_t)sizeof block) {
    size_t wanted = size - at < (off_t)sizeof block ? (size_t)(size - at) : sizeof block;
    if (pread(file, block, wanted, at) != (ssize_t)wanted) return false;
    crc = add_bytes(&t, crc, block, wanted);
  }
  for (off_t left = size; left > 0; left >>= 8) crc = add_byte(&t, crc, (unsigned char)left);
  *sum = ~crc;
  return true;
}
