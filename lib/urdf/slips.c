/* The format lets a file hold anything besides its own words, and gives most of those a default. So a misspelt word, or
 * an element that is written twice, would change the robot in silence. */
#include "urdf/fields.h"

#include "base/text.h"

enum { MOST_WORDS = 8, MOST_SLIPS = 10 /* a longer list would bury the other warnings */ };

typedef const char *const word_list[MOST_WORDS];

/* What bears on the motion. `children` may each stand once. */
static const struct {
  const char *parent, *tag;
  word_list children, attributes;
} known[] = {{"robot", "link", {"inertial"}, {NULL}},
             {"link", "inertial", {"origin", "mass", "inertia"}, {NULL}},
             {"inertial", "origin", {NULL}, {"xyz", "rpy", "quat_xyzw"}},
             {"inertial", "inertia", {NULL}, {"ixx", "ixy", "ixz", "iyy", "iyz", "izz"}},
             {"robot", "joint", {"origin", "parent", "child", "axis", "limit", "dynamics", "mimic"}, {NULL}},
             {"joint", "origin", {NULL}, {"xyz", "rpy", "quat_xyzw"}},
             {"joint", "axis", {NULL}, {"xyz"}},
             {"joint", "limit", {NULL}, {"lower", "upper", "effort"}},
             {"joint", "dynamics", {NULL}, {"damping", "friction"}},
             {"joint", "mimic", {NULL}, {"multiplier", "offset"}}};

static bool is_among(word_list words, const char *word) {
  for (int i = 0; words[i]; i++)
    if (strcmp(words[i], word) == 0) return true;
  return false;
}

/* The word that was probably meant: one that is close, and that the element lacks. */
static const char *meant(const xml_element *element, word_list words, const char *written, bool is_tag) {
  if (is_among(words, written)) return NULL;
  suggestion near = {.wanted = written};
  for (int i = 0; words[i]; i++) suggest(&near, words[i]);
  if (!near.best) return NULL;
  return (is_tag ? xml_child(element, near.best) != NULL : xml_attribute(element, near.best) != NULL) ? NULL
                                                                                                      : near.best;
}

static void check(pool *pool, const xml_element *element, word_list children, word_list attributes, urdf_slips *slips) {
  for (int i = 0; element->attributes[i] && slips->count < MOST_SLIPS; i += 2) {
    const char *written = element->attributes[i], *word = meant(element, attributes, written, false);
    if (word)
      PUSH(
          pool, *slips,
          (urdf_slip){xml_attribute_place(element, written),
                      string_format(pool, "`%s` of <%s> is ignored; did you mean `%s`?", written, element->tag, word)});
  }
  for (const xml_element *each = element->first; each && slips->count < MOST_SLIPS; each = each->next) {
    const char *word = meant(element, children, each->tag, true);
    if (word)
      PUSH(pool, *slips,
           (urdf_slip){each->place, string_format(pool, "<%s> is ignored; did you mean <%s>?", each->tag, word)});
    else if (is_among(children, each->tag) && xml_child(element, each->tag) != each)
      PUSH(pool, *slips,
           (urdf_slip){each->place, string_format(pool, "this <%s> is ignored, since only the first of a <%s> counts",
                                                  each->tag, element->tag)});
  }
}

urdf_slips slips_find(pool *pool, const xml_document *document) {
  urdf_slips found = {0};
  for (int i = 1; i < document->count; i++) {
    const xml_element *each = document->items[i];
    for (int k = 0; k < COUNT_OF(known); k++)
      if (strcmp(each->tag, known[k].tag) == 0 && strcmp(each->parent->tag, known[k].parent) == 0 &&
          field_is_read(each))
        check(pool, each, known[k].children, known[k].attributes, &found);
  }
  return found;
}
