/* Tokens to statements, whose expressions are programs for a stack machine. */
#ifndef CDAE_LANG_SYNTAX_H
#define CDAE_LANG_SYNTAX_H

#include "lang/token.h"

typedef enum {
  DO_NUMBER,
  DO_STRING,
  DO_NAME,
  DO_ARGUMENT, /* a function's own argument, by its position */
  DO_CALL,
  DO_CALL_MEMBER, /* x.f(a), where x lies below the arguments */
  DO_KEYWORD,     /* names the argument on top: `mass = 1` */
  DO_THEN,        /* after the condition of `if`; `count` instructions give the first branch */
  DO_ELSE,        /* after its first branch; `count` instructions give the second */
  DO_LIST,
  DO_INDEX,
  DO_SLICE,
  DO_MEMBER,
  DO_PRIME, /* `count` is 1 if `*` follows */
  DO_NEGATE,
  DO_NOT,
  DO_OR, /* from here on, two operands */
  DO_AND,
  DO_LESS,
  DO_AT_MOST,
  DO_GREATER,
  DO_AT_LEAST,
  DO_ADD,
  DO_SUBTRACT,
  DO_MULTIPLY,
  DO_DIVIDE,
  DO_POWER
} action;

typedef struct {
  action action;
  int name, count;
  double number;
  place place;
  bool bound; /* in a function's body: the name means `symbol` (NULL if predefined), as it did at the definition */
  const struct symbol *symbol;
} instruction;

typedef struct {
  const instruction *code;
  int length; /* 0 where the statement has no such expression */
  place place;
} expression;

typedef enum {
  SAY_CONST,
  SAY_PARAM,
  SAY_COORD,
  SAY_INPUT,
  SAY_STATE,
  SAY_DISCRETE,
  SAY_MOTION,
  SAY_LET,
  SAY_OUTPUT,
  SAY_CONSTRAINT,
  SAY_START,
  SAY_RATE,
  SAY_KINETIC,
  SAY_POTENTIAL,
  SAY_DISSIPATION,
  SAY_FORCE,
  SAY_FRICTION,
  SAY_SET,
  SAY_WHEN,
  SAY_FOR,
  SAY_END,
  SAY_DURATION,
  SAY_STOP,
  SAY_REQUIRE,
  SAY_GRAVITY,
  SAY_BODY,
  SAY_JOINT,
  SAY_DRAW,
  SAY_OVERRIDE,
  SAY_INCLUDE,
  SAY_PART,
  SAY_USE
} statement_kind;

enum { NO_NAME = -1, MOST_SUBSCRIPTS = 4 };

typedef struct {
  statement_kind kind;
  place place; /* of its name, else of its keyword */
  int name, subscript_count;
  expression subscripts[MOST_SUBSCRIPTS]; /* sizes, or the indices of a family's member */
  bool is_function, is_guess;
  const token *first;
  int_list arguments;        /* of a function or a part */
  LIST(expression) defaults; /* of a part's arguments */
  expression left;           /* A of A = B, F of `force F on X`, a loop's first bound */
  expression value;          /* the main expression; for a body, a call of its name */
  expression low, high, period;
  int side; /* of a constraint: 1 for `>=`, -1 for `<=`; `left` is then both sides */
  expression bounce, condition, static_limit;
  int partner; /* the statement at the other end of a block */
} statement;

typedef LIST(statement) statement_list;

typedef struct {
  pool *pool;
  names *names;
  const source *source;
  const token *first, *at;
  LIST(instruction) code; /* of the expression being read */
  LIST(struct pending) pending;
} parser;

parser parser_start(pool *pool, names *names, const source *source);
bool parser_sees_word(const parser *parser, const char *word);
_Noreturn void parser_refuse(const parser *parser, const token *token, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void parser_expected(const parser *parser, const char *what); /* after a complete expression or name */

expression parse_expression(parser *parser);
expression parse_arguments(parser *parser, int name); /* from `(` to `)`, as a call of `name` */
statement parse_statement(parser *parser);            /* one line, without its partner */

/* A block may end in a later text. `open` lists the statements that still wait for their `end`. */
void parse_statements(parser *parser, statement_list *out, int_list *open);
void refuse_open_blocks(pool *pool, const statement_list *statements, const int_list *open);

/* A whole text with no keyword. SAY_START reads NAME = EXPR or NAME ~ EXPR, and `name` is then its first word.
 * SAY_CONSTRAINT reads A = B, and SAY_OUTPUT reads one expression, as `left`. */
statement parse_alone(parser *parser, statement_kind kind);

#endif
