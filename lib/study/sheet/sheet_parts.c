/* Names for the parts of long formulas, and the count of operations. */
#include "study/sheet/sheet.h"

/* In operations. A formula up to LONG is written in full, whatever it repeats. */
enum { LONG = 300, WIDEST = 120, WORTH_A_NAME = 8 };
enum { DEEPEST = 24 }; /* MATLAB allows 32 open brackets */

static int_list walk_sections(sheet *sheet, pool *scratch, section_id from, section_id to, bool only_long) {
  node_map seen = {.pool = scratch};
  int_list order = {0};
  for (section_id id = from; id < to; id++) {
    const section *section = &sheet->sections[id];
    for (int i = 0; i < section->entries.count; i++) {
      formula_record whole = formula_at(sheet->algebra, section->entries.items[i].value);
      if (!only_long || whole.size > LONG || whole.depth > DEEPEST)
        formula_walk(sheet->algebra, section->entries.items[i].value, &seen, &order);
    }
  }
  return order;
}

/* The operations of a formula when its named parts count as symbols. */
static long width_of(const algebra *algebra, formula f, const long *widths, const bool *named) {
  long width = formula_own_size(algebra, f);
  for (int i = 0; i < formula_at(algebra, f).count; i++)
    if (!named[part_at(algebra, f, i).of]) width += widths[part_at(algebra, f, i).of];
  return width;
}

/* Within the long formulas, a part is named if it is used twice, or if it makes another too wide or too deep. */
void sheet_name_parts(sheet *sheet) {
  const algebra *algebra = sheet->algebra;
  pool *scratch = pool_child(sheet->pool);
  int_list order = walk_sections(sheet, scratch, SECTION_T, SECTIONS, true);
  int *depths = NEW(scratch, int, algebra->records.count);
  int *uses = NEW(scratch, int, algebra->records.count);
  long *widths = NEW(scratch, long, algebra->records.count);
  bool *named = NEW(scratch, bool, algebra->records.count);
  for (int k = 0; k < order.count; k++)
    for (int i = 0; i < formula_at(algebra, order.items[k]).count; i++) uses[part_at(algebra, order.items[k], i).of]++;
  for (int k = 0; k < order.count; k++) {
    formula f = order.items[k];
    bool too_wide = width_of(algebra, f, widths, named) > WIDEST;
    for (int i = 0; too_wide && i < formula_at(algebra, f).count; i++)
      if (widths[part_at(algebra, f, i).of] >= 2 * WORTH_A_NAME) named[part_at(algebra, f, i).of] = true;
    widths[f] = width_of(algebra, f, widths, named);
    for (int i = 0; i < formula_at(algebra, f).count; i++) {
      formula inner = part_at(algebra, f, i).of;
      if (!named[inner] && depths[inner] >= depths[f]) depths[f] = depths[inner] + 1;
    }
    named[f] = depths[f] >= DEEPEST || (widths[f] > 1 && (uses[f] - 1) * widths[f] >= WORTH_A_NAME);
  }
  for (int k = 0; k < order.count; k++) {
    formula f = order.items[k];
    if (named[f]) sheet_add_formula(sheet, SECTION_LET, (sheet_entry){sheet->sections[SECTION_LET].rows, 0, f, f});
  }
  order = walk_sections(sheet, scratch, SECTION_T, SECTIONS, false);
  for (int k = 0; k < order.count; k++) sheet_note_shift(sheet, order.items[k]);
  pool_free(scratch);
}

/* Counts the operations of M, b, C and G as they are printed. A named part counts once in each section that uses it. */
void sheet_count_operations(sheet *sheet) {
  const algebra *algebra = sheet->algebra;
  pool *scratch = pool_child(sheet->pool);
  long *widths = NEW(scratch, long, algebra->records.count);
  bool *named = NEW(scratch, bool, algebra->records.count);
  const section *parts = &sheet->sections[SECTION_LET];
  for (int i = 0; i < parts->entries.count; i++) named[parts->entries.items[i].value] = true;
  for (section_id id = SECTION_M; id <= SECTION_G; id++) {
    section *section = &sheet->sections[id];
    int_list order = walk_sections(sheet, scratch, id, id + 1, false);
    for (int k = 0; k < order.count; k++) {
      widths[order.items[k]] = width_of(algebra, order.items[k], widths, named);
      if (named[order.items[k]]) section->operations += widths[order.items[k]];
    }
    for (int i = 0; i < section->entries.count; i++)
      if (!named[section->entries.items[i].value]) section->operations += widths[section->entries.items[i].value];
  }
  pool_free(scratch);
}
