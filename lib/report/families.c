#include "report/families.h"

#include "base/names.h"

enum { SHOWN_AT_FIRST = 4, MOST_SHOWN = 12 };

const char *families_name_of(pool *pool, const char *name) {
  char *made = NEW(pool, char, (long)strlen(name) + 1), *end = made;
  for (bool inside = false; *name; name++) {
    inside |= *name == '[';
    if (!inside) *end++ = *name;
    inside &= *name != ']';
  }
  return made;
}

static bool is_in(const cdae_model *model, int slot, cdae_group group) {
  return slot >= cdae_model_first(model, group) &&
         slot < cdae_model_first(model, group) + cdae_model_count(model, group);
}

/* Marks the next family of a group as shown, and returns whether there was one. `poses` chooses between the bodies'
 * .pos and .quat and all others, since the joints' angles usually tell more and are shown first. */
static bool show_next(const cdae_model *model, family_list families, cdae_group group, bool poses) {
  for (int i = 0; i < families.count; i++) {
    family *each = &families.items[i];
    bool is_pose = strstr(each->name, ".pos") || strstr(each->name, ".quat");
    if (!each->shown && is_pose == poses && is_in(model, each->slots.items[0], group)) return each->shown = true;
  }
  return false;
}

static void choose(const cdae_model *model, family_list families, favour favour) {
  static const cdae_group turns[] = {CDAE_COORDINATES, CDAE_OUTPUTS, CDAE_INPUTS, CDAE_STATES};
  int shown = 0;
  for (; favour == FAVOUR_ALL && shown < families.count && shown < MOST_SHOWN; shown++)
    families.items[shown].shown = true;
  while (favour == FAVOUR_INPUTS && shown < SHOWN_AT_FIRST && show_next(model, families, CDAE_INPUTS, false)) shown++;
  for (int turn = 0; turn < SHOWN_AT_FIRST * COUNT_OF(turns) && shown < SHOWN_AT_FIRST; turn++)
    shown += show_next(model, families, turns[turn % COUNT_OF(turns)], false);
  while (shown < 2 && show_next(model, families, CDAE_COORDINATES, true)) shown++;
  if (shown < 2) show_next(model, families, CDAE_RATES, false);
}

family_list families_of(pool *pool, const cdae_model *model, int_list slots, favour favour) {
  family_list families = {0};
  RESERVE(pool, families, 1);
  names known = {.pool = pool};
  for (int i = 1; i < slots.count; i++) {
    const char *name = families_name_of(pool, cdae_model_name(model, slots.items[i]));
    int at = names_add(&known, name, (int)strlen(name));
    if (at == families.count) PUSH(pool, families, (family){.name = name});
    PUSH(pool, families.items[at].slots, slots.items[i]);
  }
  choose(model, families, favour);
  return families;
}

static long count_within(const family_list *families, int each) {
  long count = 0;
  for (int i = 0; i < families->count; i++)
    count += families->items[i].slots.count < each ? families->items[i].slots.count : each;
  return count;
}

int_list families_trim(pool *pool, family_list *families, int most) {
  enum { FEWEST_OF_A_FAMILY = 3 };
  int each = most, room = most;
  while (each > FEWEST_OF_A_FAMILY && count_within(families, each) > most) each--;
  for (int pass = 0; pass < 2; pass++) {
    for (int i = 0; i < families->count; i++) {
      family *at = &families->items[i];
      if (at->shown != (pass == 0)) continue;
      int whole = at->slots.count;
      if (at->slots.count > each) at->slots.count = each;
      if (at->slots.count > room) at->slots.count = 0;
      at->left_out = whole - at->slots.count;
      room -= at->slots.count;
    }
  }
  int_list slots = {0};
  PUSH(pool, slots, 0);
  for (int i = 0; i < families->count; i++)
    for (int k = 0; k < families->items[i].slots.count; k++) PUSH(pool, slots, families->items[i].slots.items[k]);
  return slots;
}
