/* A model's equations as short formulas, in sections. docs/equations.md says what each holds. */
#ifndef CDAE_STUDY_SHEET_H
#define CDAE_STUDY_SHEET_H

#include "expr/print/simplify.h"
#include "expr/print/spell.h"
#include "model/model.h"
#include "solve/sim.h"
#include "study/robot/joint_space.h"

/* In the order in which they are shown. */
typedef enum {
  SECTION_SHIFTS,
  SECTION_LET,
  SECTION_T,
  SECTION_V,
  SECTION_L,
  SECTION_D,
  SECTION_Q,
  SECTION_OUTPUTS,
  SECTION_INPUTS,
  SECTION_RATES,
  SECTION_MOMENTUM,
  SECTION_MOMENTUM_RATE,
  SECTION_GRADIENT,
  SECTION_M,
  SECTION_B,
  SECTION_C,
  SECTION_G,
  SECTION_BIAS,
  SECTION_POSITION,
  SECTION_ROTATION,
  SECTION_J,
  SECTION_MOTION,
  SECTION_C_RATE,
  SECTION_R,
  SECTION_CORRECTION,
  SECTION_MASS,
  SECTION_DAMPING,
  SECTION_STIFFNESS,
  SECTION_FORCING,
  SECTION_IMBALANCE,
  SECTION_CONDITION, /* from here on, only JSON, the programs and C show a section as it is */
  SECTION_SIDE,
  SECTION_BOUNCE,
  SECTION_FRICTION,
  SECTION_LIMIT,
  SECTION_STATIC_LIMIT,
  SECTION_WHEN,
  SECTION_PERIOD,
  SECTION_SETS,
  SECTION_SET_BLOCK,
  SECTION_PARAMETERS,
  SECTION_DISCRETE,
  SECTION_NOISE,
  SECTIONS
} section_id;

typedef enum { ARRAY_SCALAR, ARRAY_VECTOR, ARRAY_MATRIX, ARRAY_SYMMETRIC, ARRAY_NAMED } array_kind;

typedef struct {
  const char *key;     /* in JSON, in the C API and in generated code */
  const char *caption; /* NULL where the section goes on from the one before */
  const char *latex;   /* the symbol; a # in it stands for the coordinate */
  array_kind kind;
} section_style;

extern const section_style section_styles[SECTIONS];

typedef struct {
  int row, column;
  formula value;
  formula left; /* in a section of named entries: what the value is equal to */
} sheet_entry;

/* A matrix holds only what is not zero, row by row; a symmetric one only its upper triangle. */
typedef struct {
  bool present;
  int rows, columns;
  LIST(sheet_entry) entries;
  long operations;
} section;

typedef struct {
  const char *name;
  node variable;
  formula symbol;
} sheet_symbol;

typedef LIST(sheet_symbol) symbol_list;

typedef struct {
  const char *form; /* or NULL */
  bool steps, linear;
  bool joint_space;
  const char *points; /* in joint space: a list, or NULL */
  long budget;        /* of the simplifier's work; 0 for the usual */
} sheet_options;

/* Kinds of variable that the sheet uses in its own way. */
#define VAR_OUTPUT VAR_HELD
#define VAR_SHIFT VAR_MODE
#define VAR_GAIN VAR_SETTING
#define VAR_SECOND_MULTIPLIER VAR_WORK
#define VAR_DERIVED VAR_FOUND

typedef struct sheet {
  pool *pool;
  const cdae_model *model;
  graph *graph;
  algebra *algebra;
  simplifier *simplifier;
  form form;                      /* FORM_COUNT if none was asked for */
  symbol_list symbols[VAR_KINDS]; /* in the order of the model's columns */
  section sections[SECTIONS];
  node_map
      definitions; /* of the parameters, the discrete values' starts, the inputs, and the rates of states and motions */
  const char *prefix; /* of the named parts, which no name of the model has */
  node_map shifts;    /* from a derivative of measured data to the shift that it is taken by */
  LIST(const char *) warnings;
  joint_space *joints; /* if the sheet is in joint space; the graph is then that one's */
} sheet;

sheet *sheet_new(pool *pool, const cdae_model *model, sheet_options options);

/* NO_FORMULA outside the section. */
formula sheet_value(const sheet *sheet, section_id id, int row, int column);

speller *sheet_speller(pool *pool, const sheet *sheet, dialect dialect);

/* The value of an entry. */
const char *sheet_spell(speller *speller, section_id id, const sheet_entry *entry);

/* Parts of sheet_new and sheet_speller. */
void sheet_make_symbols(sheet *sheet);
void sheet_add_symbol(sheet *sheet, variable_kind kind, int index, const char *name);
void sheet_add(sheet *sheet, section_id id, int row, int column, node value);
void sheet_add_formula(sheet *sheet, section_id id, sheet_entry entry);
void sheet_add_matrix(sheet *sheet, section_id id, int rows, int columns, const entry_list *entries);
void sheet_add_events(sheet *sheet);
void sheet_add_form(sheet *sheet);
void sheet_add_joint_space(sheet *sheet);
void sheet_add_linear(sheet *sheet);
void sheet_check_start(sheet *sheet, rewriter *start, const node *force);
void sheet_name_parts(sheet *sheet);
void sheet_count_operations(sheet *sheet);
formula sheet_look_up(simplifier *simplifier, node lookup);
void sheet_note_shift(sheet *sheet, formula f);
void sheet_spell_data(const speller *speller, text *out, formula call, const char *argument);

static inline int symbol_index(const sheet *sheet, variable_kind kind, int place) {
  return graph_at(sheet->graph, sheet->symbols[kind].items[place].variable).b;
}

#endif
