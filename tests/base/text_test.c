#include "base/names.h"
#include "base/place.h"
#include "base/text.h"
#include "support/scratch_pool.h"
#include <iconv.h>

TestSuite(text, .timeout = 60);

static const char *decoded_from(pool *pool, const char *encoding, const char *original) {
  char bytes[512];
  char *in = string_format(pool, "%s", original);
  char *out = bytes;
  size_t left = strlen(in);
  size_t room = sizeof bytes;
  iconv_t converter = iconv_open(encoding, "UTF-8");
  cr_assert_eq(iconv(converter, &in, &left, &out, &room), 0, "%s", encoding);
  iconv_close(converter);
  return text_decode(pool, "sample", bytes, out - bytes);
}

POOL_TEST(text, every_unicode_encoding_gives_the_same_text) {
  static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
  for (int i = 0; i < COUNT_OF(encodings); i++) {
    cr_expect_str_eq(decoded_from(pool, encodings[i], "\uFEFFθ′ = 𝑥\r\nb\rc\n"), "θ′ = 𝑥\nb\nc\n", "%s", encodings[i]);
    if (i < 3) cr_expect_str_eq(decoded_from(pool, encodings[i], "# θ 𝑥\r\n"), "# θ 𝑥\n", "%s", encodings[i]);
  }
}

POOL_TEST(text, other_bytes_are_windows_1252) {
  cr_expect_str_eq(decoded_from(pool, "CP1252", "x’ · é€ – ž"), "x’ · é€ – ž");
  cr_expect_str_eq(decoded_from(pool, "CP1252", "é’ + é’’"), "é’ + é’’");
  cr_expect_str_eq(text_decode(pool, "marked", "\uFEFF# \xB0", 6), "# °");
  cr_expect_str_eq(text_decode(pool, "overlong", "\xC0\xAF", 2), "À¯");
  cr_expect_str_eq(text_decode(pool, "cut", "a\xE2\x80", 3), "aâ€");
}

POOL_TEST(text, one_character_in_a_short_file_is_enough) {
  static const char *const encodings[] = {"UTF-8", "CP1252", "UTF-16LE", "UTF-16BE", "UTF-16", "UTF-32"};
  static const char *const characters[] = {"ö", "é", "µ", "°", "²", "·", "’", "–", "×", "\u00A0"};
  for (int i = 0; i < COUNT_OF(encodings); i++)
    for (int k = 0; k < COUNT_OF(characters); k++) {
      const char *table = string_format(pool, "t,%s\n0,1\n", characters[k]);
      cr_expect_str_eq(decoded_from(pool, encodings[i], table), table, "%s in %s", characters[k], encodings[i]);
    }
}

POOL_TEST(text, an_undefined_code_spoils_only_itself) {
  cr_expect_str_eq(text_decode(pool, "unassigned", "a\x81z", 3), "a\uFFFDz");
  cr_expect_str_eq(text_decode(pool, "half a pair", "a\0\0\xD8z\0", 6), "a\uFFFDz");
  cr_expect_str_eq(text_decode(pool, "too high", "\0\0\xFE\xFF\0\x11\0\0\0\0\0z", 12), "\uFFFDz");
  cr_expect_str_eq(text_decode(pool, "cut", "a\0z", 3), "a");
}

POOL_TEST(text, a_long_text_is_converted_whole) {
  enum { COUNT = 50000 };
  const char *decoded = text_decode(pool, "long", memset(NEW(pool, char, COUNT), 0x80, COUNT), COUNT);
  cr_assert_eq(strlen(decoded), 3UL * COUNT);
  for (long i = 0; i < COUNT; i++) ASSERT_QUIETLY(memcmp(decoded + 3 * i, "€", 3) == 0, "at %ld", i);
}

POOL_TEST(text, any_bytes_decode_to_text_that_decodes_to_itself) {
  uint64_t seed = 3;
  for (int i = 0; i < 5000; i++) {
    char bytes[12] = "a";
    for (int k = 1; k < COUNT_OF(bytes); k++) bytes[k] = (char)(1 + random_below(&seed, 255));
    const char *once = text_decode(pool, "random", bytes, COUNT_OF(bytes));
    ASSERT_QUIETLY(strcmp(text_decode(pool, "again", once, (long)strlen(once)), once) == 0, "%s", once);
  }
}

static void decode_zip(pool *pool, void *unused) {
  (void)unused;
  text_decode(pool, "book.xlsx", "PK\3\4\0\0", 6);
}

Test(text, a_binary_file_is_refused_by_name) {
  cdae_error error;
  cr_assert_eq(pool_run(decode_zip, NULL, &error), CDAE_ERROR_FILE);
  EXPECT_CONTAINS(error.message, "book.xlsx is not a text file");
}

POOL_TEST(text, a_long_list_is_cut) {
  text three = {.pool = pool};
  text many = {.pool = pool};
  for (int i = 0; i < 3; i++) text_add_listed(&three, "x", i, 3);
  for (int i = 0; i < 11; i++) text_add_listed(&many, "x", i, 11);
  cr_expect_str_eq(three.items, "x, x and x");
  cr_expect_str_eq(many.items, "x, x, x, x, x, x, x, x and 3 more");
  cr_expect_eq(strlen(string_format(pool, "%5000d", 1)), 5000);
}

Test(text, a_cut_text_ends_on_a_whole_character) {
  char four[4];
  format_into(four, sizeof four, "%s", "a′b");
  cr_expect_str_eq(four, "a");
}

POOL_TEST(text, names_keep_their_numbers_as_the_table_grows) {
  names set = {.pool = pool};
  for (int pass = 0; pass < 2; pass++) {
    for (int i = 0; i < 3000; i++) {
      const char *name = string_format(pool, "n%d", i);
      int length = (int)strlen(name);
      ASSERT_QUIETLY(names_find(&set, name, length) == (pass ? i : -1) && names_add(&set, name, length) == i, "%s",
                     name);
    }
  }
  cr_expect_eq(names_find(&set, "n12x", 3), 12);
}

static const char *nearest(const char *wanted) {
  static const char *const known[] = {"length", "mass", "Mass2", "L", "theta"};
  suggestion near = {.wanted = wanted};
  for (int i = 0; i < COUNT_OF(known); i++) suggest(&near, known[i]);
  return near.best ? near.best : "nothing";
}

Test(text, suggestions_are_near_misses_only) {
  cr_expect_str_eq(nearest("lenght"), "length");
  cr_expect_str_eq(nearest("mas"), "mass");
  cr_expect_str_eq(nearest("mass2"), "Mass2");
  cr_expect_str_eq(nearest("l"), "L");
  cr_expect_str_eq(nearest("k"), "nothing");
  cr_expect_str_eq(nearest("gravity"), "nothing");
}

static void fail_at_mark(pool *pool, void *text) {
  source file = {.name = "a.cdae", .text = text, .folder = ""};
  fail_at(pool_trap(pool), CDAE_ERROR_MODEL, (place){&file, (int)strcspn(text, "?")}, "cause\nfix");
}

POOL_TEST(text, a_caret_counts_characters_even_far_along_a_line) {
  cdae_error error;
  pool_run(fail_at_mark, "one\nθ\t= ?\nthree", &error);
  cr_expect(error.line == 2 && error.column == 5);
  cr_expect_str_eq(error.message, "cause\n    θ = ?\n        ^\nfix");
  pool_run(fail_at_mark, string_format(pool, "%5000s%5000s", "?", ""), &error);
  cr_expect_eq(error.column, 5000);
  const char *shown = strchr(error.message, '\n');
  cr_expect_eq(strcspn(shown, "?"), strcspn(strchr(shown + 1, '\n'), "^"));
}
