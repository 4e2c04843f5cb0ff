/* The reading half of text.h. */
#include "base/text.h"

#include <errno.h>
#include <stdbool.h>

/* The length of the valid UTF-8 sequence at `at`, or 0. */
static int sequence_length(const unsigned char *at, long left) {
  if (at[0] < 0x80) return 1;
  int length = at[0] < 0xC2 ? 0 : at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : at[0] < 0xF5 ? 4 : 0;
  if (length == 0 || length > left) return 0;
  for (int i = 1; i < length; i++)
    if ((at[i] & 0xC0) != 0x80) return 0;
  bool overlong = (at[0] == 0xE0 && at[1] < 0xA0) || (at[0] == 0xF0 && at[1] < 0x90);
  bool outside = (at[0] == 0xED && at[1] > 0x9F) || (at[0] == 0xF4 && at[1] > 0x8F);
  return overlong || outside ? 0 : length;
}

int text_character(const char *at, int *length) {
  const unsigned char *bytes = (const unsigned char *)at;
  *length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
  int code = *length == 1 ? bytes[0] : bytes[0] & (0x7F >> *length);
  for (int i = 1; i < *length; i++) code = code << 6 | (bytes[i] & 0x3F);
  return code;
}

static void add_character(text *out, int code) {
  char bytes[4];
  int length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (int i = length - 1; i > 0; i--, code >>= 6) bytes[i] = (char)(0x80 | (code & 0x3F));
  bytes[0] = (char)(length == 1 ? code : (0xF00 >> length & 0xFF) | code);
  text_bytes(out, bytes, length);
}

static void from_utf16(text *out, const unsigned char *bytes, long count, int high) {
  for (long i = 0; i + 1 < count; i += 2) {
    int code = bytes[i + high] << 8 | bytes[i + 1 - high];
    int next = i + 3 < count ? bytes[i + 2 + high] << 8 | bytes[i + 3 - high] : 0;
    if ((code & 0xFC00) == 0xD800 && (next & 0xFC00) == 0xDC00) {
      code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF));
      i += 2;
    }
    add_character(out, (code & ~0x7FF) == 0xD800 ? 0xFFFD : code);
  }
}

static void from_utf32(text *out, const unsigned char *bytes, long count, bool little) {
  for (long i = 0; i + 3 < count; i += 4) {
    long code = 0;
    for (int k = 0; k < 4; k++) code = code << 8 | bytes[i + (little ? 3 - k : k)];
    add_character(out, code > 0x10FFFF || (code & ~0x7FF) == 0xD800 ? 0xFFFD : (int)code);
  }
}

/* In Windows-1252, é’’ happens to be valid UTF-8, so the whole text has a say. */
static bool is_mostly_utf8(const unsigned char *bytes, long count) {
  long balance = 0;
  for (long i = 0; i < count;) {
    int length = sequence_length(bytes + i, count - i);
    balance += (length > 1) - (length == 0);
    i += length ? length : 1;
  }
  return balance >= 0;
}

/* A byte that is not UTF-8 is taken as Windows-1252, which also covers Latin-1. */
static void from_bytes(text *out, const unsigned char *bytes, long count) {
  static const int windows[32] = {0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                  0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD,
                                  0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                  0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};
  bool utf8 = (count >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0) || is_mostly_utf8(bytes, count);
  for (long from = 0, i = 0; from < count; from = ++i) {
    for (int length = 0; i < count && (length = utf8 ? sequence_length(bytes + i, count - i) : bytes[i] < 0x80);)
      i += length;
    text_bytes(out, (const char *)bytes + from, i - from);
    if (i < count) add_character(out, bytes[i] < 0xA0 ? windows[bytes[i] - 0x80] : bytes[i]);
  }
}

char *text_decode(pool *pool, const char *name, const char *bytes, long count) {
  const unsigned char *raw = (const unsigned char *)bytes;
  text out = {.pool = pool};
  text_add(&out, "");
  bool little = count >= 2 && ((raw[0] == 0xFF && raw[1] == 0xFE) || (raw[0] && !raw[1]));
  bool big = count >= 2 && ((raw[0] == 0xFE && raw[1] == 0xFF) || (!raw[0] && raw[1]));
  if (count >= 4 && (memcmp(raw, "\xFF\xFE\0\0", 4) == 0 || memcmp(raw, "\0\0\xFE\xFF", 4) == 0))
    from_utf32(&out, raw, count, little);
  else if (little || big)
    from_utf16(&out, raw, count, little);
  else
    from_bytes(&out, raw, count);
  if ((int)strlen(out.items) != out.count)
    fail(pool_trap(pool), CDAE_ERROR_FILE, "%s is not a text file; save it as plain text, in UTF-8", name);

  const char *from = out.items;
  char *to = out.items;
  while (strncmp(from, "\xEF\xBB\xBF", 3) == 0) from += 3;
  for (; *from; from++) {
    if (*from != '\r')
      *to++ = *from;
    else if (from[1] != '\n')
      *to++ = '\n';
  }
  *to = '\0';
  return out.items;
}

static _Noreturn void unreadable(pool *pool, const char *name) {
  char reason[128];
  int code = errno;
  fail(pool_trap(pool), code == ENOMEM ? CDAE_ERROR_MEMORY : CDAE_ERROR_FILE, "cannot read %s: %s", name,
       strerror_r(code, reason, sizeof reason));
}

char *text_read_stream(pool *owner, const char *name, FILE *stream, long limit) {
  pool *scratch = pool_child(owner);
  text raw = {.pool = scratch};
  char block[16384];
  for (size_t got = 0; (got = fread(block, 1, sizeof block, stream)) > 0;) {
    text_bytes(&raw, block, (long)got);
    if (raw.count > limit)
      fail(pool_trap(owner), CDAE_ERROR_LIMIT, "%s is larger than the limit of %ld MB", name, limit >> 20);
  }
  if (ferror(stream)) unreadable(owner, name);
  char *decoded = text_decode(owner, name, text_string(&raw), raw.count);
  pool_free(scratch);
  return decoded;
}

static void close_stream(void *stream) { (void)fclose(stream); }

char *text_read_file(pool *owner, const char *path, long limit) {
  pool *open = pool_child(owner);
  FILE *stream = fopen(path, "rbe");
  if (!stream) unreadable(owner, path);
  pool_defer(open, close_stream, stream);
  char *decoded = text_read_stream(owner, path, stream, limit);
  pool_free(open);
  return decoded;
}
