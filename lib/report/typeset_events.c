/* The laws of the contacts, and the `when` blocks, as lines for people. */
#include "report/equations.h"
#include "study/sheet/sheet.h"

typedef struct {
  pool *pool;
  const sheet *sheet;
  speller *speller;
  bool latex;
  typeset_list *lines;
  int most, count; /* lines under the present caption */
} writer;

static void add_line(writer *self, const char *caption, const char *line) {
  if (self->count < self->most) PUSH(self->pool, *self->lines, (typeset_line){self->count ? NULL : caption, line});
  self->count++;
}

static void end_group(writer *self) {
  if (self->count > self->most)
    PUSH(self->pool, *self->lines, (typeset_line){equations_rest(self->pool, self->count - self->most), NULL});
  self->count = 0;
}

static formula value_at(const writer *self, section_id id, int row) { return sheet_value(self->sheet, id, row, 0); }

static const char *spelled(writer *self, section_id id, int row) {
  return spell(self->speller, value_at(self, id, row), false);
}

static const char *condition_at(writer *self, section_id id, int row) {
  const algebra *algebra = self->sheet->algebra;
  formula truth = value_at(self, id, row);
  return spell(self->speller, formula_calls(algebra, truth, CALL_IF) ? part_at(algebra, truth, 0).of : truth, false);
}

static const char *row_name(const writer *self, int row) {
  return string_format(self->pool, self->latex ? "\\mathbf{C}_{%d}" : "C[%d]", row + 1);
}

static const char *multiplier(writer *self, int row) {
  return spell(self->speller, self->sheet->symbols[VAR_MULTIPLIER].items[row].symbol, false);
}

static const char *while_clause(writer *self, int row) {
  if (value_at(self, SECTION_CONDITION, row) == FORMULA_ONE) return "";
  return string_format(self->pool,
                       self->latex ? "\\quad\\text{while } %s,\\quad\\text{else } %s = 0" : " while %s, else %s = 0",
                       condition_at(self, SECTION_CONDITION, row), multiplier(self, row));
}

static void add_conditional(writer *self, int row) {
  if (value_at(self, SECTION_SIDE, row) != FORMULA_ZERO || value_at(self, SECTION_CONDITION, row) == FORMULA_ONE)
    return;
  add_line(self, "Constraints that hold at times",
           string_format(self->pool, "%s = 0%s", row_name(self, row), while_clause(self, row)));
}

static void add_one_sided(writer *self, int row) {
  static const char *const signs[2][2] = {{"<=", ">="}, {"\\le", "\\ge"}};
  formula side = value_at(self, SECTION_SIDE, row);
  if (side == FORMULA_ZERO) return;
  const char *sign = signs[self->latex][side == FORMULA_ONE], *gap = row_name(self, row),
             *force = multiplier(self, row);
  const char *law = string_format(
      self->pool, self->latex ? "%s %s 0,\\quad %s %s 0,\\quad %s\\,%s = 0" : "%s %s 0, %s %s 0, %s*%s = 0", gap, sign,
      force, sign, force, gap);
  add_line(self,
           "One-sided constraints. By Newton's law, an impact turns the speed of approach round, times the bounce",
           string_format(self->pool, self->latex ? "%s,\\quad\\text{bounce} = %s%s" : "%s, bounce = %s%s", law,
                         spelled(self, SECTION_BOUNCE, row), while_clause(self, row)));
}

/* The rows of one friction follow each other, so its law is written at the first. */
static void add_friction(writer *self, int row) {
  formula number = value_at(self, SECTION_FRICTION, row);
  if (number == FORMULA_ZERO || value_at(self, SECTION_FRICTION, row - 1) == number) return;
  text forces = {.pool = self->pool}, slips = {.pool = self->pool};
  int count = 0;
  for (; value_at(self, SECTION_FRICTION, row + count) == number; count++) {
    text_format(&forces, "%s%s", count ? ", " : "", multiplier(self, row + count));
    text_format(&slips, "%s%s", count ? ", " : "", row_name(self, row + count));
  }
  const char *force = count > 1 ? string_format(self->pool, "[%s]", forces.items) : forces.items;
  const char *slip = count > 1 ? string_format(self->pool, "[%s]", slips.items) : slips.items;
  const char *limit = spelled(self, SECTION_LIMIT, row), *holding = spelled(self, SECTION_STATIC_LIMIT, row);
  if (strpbrk(limit, "+-")) limit = string_format(self->pool, "(%s)", limit);
  const char *size = string_format(self->pool,
                                   self->latex ? "\\lvert %s\\rvert"
                                   : count > 1 ? "norm(%s)"
                                               : "abs(%s)",
                                   force);
  const char *direction =
      count == 1 ? string_format(self->pool, self->latex ? "\\operatorname{sign}(%s)" : "sign(%s)", slip)
                 : string_format(self->pool, self->latex ? "%s/\\lvert %s\\rvert" : "%s/norm(%s)", slip, slip);
  add_line(self, "Friction. Its rows of C are the rate of slip, and its multipliers are the force",
           string_format(self->pool,
                         self->latex ? "%s \\le %s\\quad\\text{while } %s = 0,\\quad\\text{else } %s = -%s\\,%s"
                                     : "%s <= %s while %s = 0, else %s = -%s*%s",
                         size, holding, slip, force, limit, direction));
}

/* In plain text, a block is written as in a model. */
static void add_whens(writer *self) {
  static const char caption[] = "Events. All sets at one instant see the values from before it";
  const mechanism *mechanism = self->sheet->model->mechanism;
  for (int i = 0; i < self->sheet->sections[SECTION_WHEN].rows; i++) {
    const when_block *each = &mechanism->whens.items[i];
    bool is_clock = each->period != NODE_ZERO;
    add_line(self, caption,
             string_format(self->pool, self->latex ? "\\text{when %s}%s" : "when %s%s", is_clock ? "every " : "",
                           is_clock ? spelled(self, SECTION_PERIOD, i) : condition_at(self, SECTION_WHEN, i)));
    for (int k = each->first; k < each->first + each->count; k++) {
      const char *target = spell(self->speller, self->sheet->sections[SECTION_SETS].entries.items[k].left, false);
      add_line(self, caption,
               string_format(self->pool, self->latex ? "\\quad\\text{set } %s = %s" : "  set %s = %s", target,
                             spelled(self, SECTION_SETS, k)));
    }
    if (!self->latex) add_line(self, caption, "end");
  }
  end_group(self);
}

void equations_add_laws(pool *pool, typeset_list *lines, const sheet *sheet, speller *speller, int most) {
  static void (*const laws[])(writer *, int) = {add_conditional, add_one_sided, add_friction};
  writer self = {pool, sheet, speller, speller->dialect == DIALECT_LATEX, lines, most, 0};
  for (int law = 0; law < COUNT_OF(laws); law++) {
    for (int row = 0; row < sheet->sections[SECTION_SIDE].rows; row++) laws[law](&self, row);
    end_group(&self);
  }
  add_whens(&self);
  if (sheet->joints && model_has_events(sheet->model))
    add_line(&self,
             "This holds between events, and the forces include those of one-sided constraints and friction. The "
             "equations that are not in joint space show their laws",
             NULL);
}
