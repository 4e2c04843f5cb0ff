/* Reads files and turns their bytes into UTF-8: the second half of text.h. */
#include "base/text.h"

#include <errno.h>
#include <iconv.h>
#include <utf8proc.h>

enum { BLOCK_BYTES = 16384 }; /* read or converted at a time, on the stack */

int text_character(const char *at, int *length) {
  utf8proc_int32_t code = (unsigned char)*at;
  *length = code < 0x80 ? 1 : (int)utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &code);
  if (*length > 0) return code;
  *length = 1;
  return 0xFFFD;
}

void text_add_character(text *text, int code) {
  utf8proc_uint8_t bytes[4];
  text_bytes(text, (const char *)bytes, utf8proc_encode_char(code, bytes));
}

/* Unicode's compatibility mapping, for these letters alone. Applied to all, it would also merge names that differ on
 * the page, such as a bold r and a plain one, or x₁ and x1. */
int text_plain_letter(int code) {
  enum { MICRO = 0xB5, ITALIC_H = 0x210E, OHM = 0x2126 };
  enum { ITALIC_A = 0x1D434, ITALIC_SMALL_Z = 0x1D467, ITALIC_ALPHA = 0x1D6E2, ITALIC_SMALL_OMEGA = 0x1D714 };
  bool italic = code == ITALIC_H || (code >= ITALIC_A && code <= ITALIC_SMALL_Z) ||
                (code >= ITALIC_ALPHA && code <= ITALIC_SMALL_OMEGA);
  if (!italic && code != MICRO && code != OHM) return code;
  utf8proc_int32_t plain = code;
  return utf8proc_decompose_char(code, &plain, 1, UTF8PROC_COMPAT | UTF8PROC_DECOMPOSE, NULL) == 1 ? plain : code;
}

static bool is_utf8(const char *bytes, long count) {
  utf8proc_int32_t code = 0;
  for (long i = 0, length = 0; i < count; i += length) {
    length =
        (unsigned char)bytes[i] < 0x80 ? 1 : utf8proc_iterate((const utf8proc_uint8_t *)bytes + i, count - i, &code);
    if (length < 0) return false;
  }
  return true;
}

/* Names the encoding by the fixed rule in docs/language.md; NULL for UTF-8. The libraries that detect encodings go by
 * the statistics of prose, and misread many short models and tables: see bench/plumbing.sh. */
static const char *encoding_of(const char *bytes, long count) {
  if (count >= 4 && memcmp(bytes, "\xFF\xFE\0\0", 4) == 0) return "UTF-32LE";
  if (count >= 4 && memcmp(bytes, "\0\0\xFE\xFF", 4) == 0) return "UTF-32BE";
  if (count >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || (bytes[0] && !bytes[1]))) return "UTF-16LE";
  if (count >= 2 && (memcmp(bytes, "\xFE\xFF", 2) == 0 || (!bytes[0] && bytes[1]))) return "UTF-16BE";
  return is_utf8(bytes, count) ? NULL : "CP1252";
}

static void close_converter(void *converter) { iconv_close(converter); }

/* Adds the bytes as UTF-8. A code that the encoding does not define becomes U+FFFD, so that it does no harm in a
 * comment or in a column that is not read. */
static void convert(text *out, const char *name, const char *encoding, const char *bytes, size_t left) {
  pool *open = pool_child(out->pool);
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1)
    fail(pool_trap(open), errno == ENOMEM ? CDAE_ERROR_MEMORY : CDAE_ERROR_FILE,
         "cannot convert %s from %s; save it in UTF-8", name, encoding);
  pool_defer(open, close_converter, converter);
  size_t unit = strstr(encoding, "32") ? 4 : strstr(encoding, "16") ? 2 : 1;
  for (char *from = (char *)bytes; left >= unit;) {
    char block[BLOCK_BYTES], *to = block;
    size_t room = sizeof block;
    bool undefined = iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno != E2BIG;
    text_bytes(out, block, to - block);
    if (!undefined || left < unit) continue;
    text_add(out, "\uFFFD");
    from += unit;
    left -= unit;
  }
  pool_free(open);
}

char *text_decode(pool *pool, const char *name, const char *bytes, long count) {
  static const char mark[] = "\uFEFF"; /* the byte order mark, in UTF-8 */
  enum { MARK_BYTES = sizeof mark - 1 };
  for (; count >= MARK_BYTES && memcmp(bytes, mark, MARK_BYTES) == 0; count -= MARK_BYTES) bytes += MARK_BYTES;
  const char *encoding = encoding_of(bytes, count);
  text out = {.pool = pool};
  text_bytes(&out, bytes, encoding ? 0 : count);
  if (encoding) convert(&out, name, encoding, bytes, (size_t)count);
  if ((int)strlen(out.items) != out.count)
    fail(pool_trap(pool), CDAE_ERROR_FILE, "%s is not a text file; save it as plain text, in UTF-8", name);

  const char *from = out.items;
  char *to = out.items;
  while (strncmp(from, mark, MARK_BYTES) == 0) from += MARK_BYTES;
  for (; *from; from++) { /* \r\n and a lone \r both become \n */
    if (*from != '\r')
      *to++ = *from;
    else if (from[1] != '\n')
      *to++ = '\n';
  }
  *to = '\0';
  return out.items;
}

static _Noreturn void unreadable(pool *pool, const char *name) {
  int code = errno;
  fail(pool_trap(pool), code == ENOMEM ? CDAE_ERROR_MEMORY : CDAE_ERROR_FILE, "cannot read %s: %s", name,
       strerror(code)); /* safe among threads in glibc and musl, whose strerror_r differ */
}

char *text_read_stream(pool *owner, const char *name, FILE *stream, long limit) {
  pool *scratch = pool_child(owner);
  text raw = {.pool = scratch};
  char block[BLOCK_BYTES];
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
